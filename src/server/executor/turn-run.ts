import type { ITask, StreamEvent } from "@workglow/task-graph";
import {
  globalServiceRegistry,
  HUMAN_CONNECTOR,
  type IHumanConnector,
  ServiceRegistry,
  type ServiceToken,
} from "@workglow/util";
import type { ContextMemory } from "../../util/context-memory.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import type { Logger } from "../../util/logger.ts";
import { CallerError } from "./caller-error.ts";
import { lendToNodes } from "./memory.ts";
import { forEachNode, isModelAgent } from "./nodes.ts";
import { writerOf } from "./ports/outputs.ts";
import type { Instance } from "./runnable.ts";

/** The code of a turn that an `AgentTask` ended at its round limit. */
export const MAX_ROUNDS = "max_rounds";

type Stop = (reason: CallerError) => void;

/** The host's services, but with no person to ask: an approval is never the caller's to give. */
class TurnRegistry extends ServiceRegistry {
  readonly #stop: Stop;

  constructor(stop: Stop) {
    super(globalServiceRegistry.container);
    this.#stop = stop;
  }

  override has<T>(token: ServiceToken<T>): boolean {
    return token.id === HUMAN_CONNECTOR.id || super.has(token);
  }

  override get<T>(token: ServiceToken<T>): T {
    return token.id === HUMAN_CONNECTOR.id ? (this.#nobody() as T) : super.get(token);
  }

  #nobody(): IHumanConnector {
    const hosts = super.has(HUMAN_CONNECTOR) ? super.get(HUMAN_CONNECTOR) : undefined;
    return {
      send: async (request, signal) => {
        const { requestId, expectsResponse } = request;
        if (!expectsResponse)
          return hosts?.send(request, signal) ?? { requestId, action: "accept", content: undefined, done: true };
        const reason = new CallerError(
          "This needs a person's answer or approval, and none can be asked here (needs_person).",
          "needs_person",
        );
        // Throwing is not enough: a model would be told of a failed tool, and carry on.
        this.#stop(reason);
        throw reason;
      },
    };
  }
}

function stopAtRoundLimit(agent: ITask, stop: Stop): void {
  agent.on("complete", () => {
    if (agent.runOutputData.stopReason !== "max_rounds") return;
    const message =
      "The agent reached its limit of rounds before it had an answer (max_rounds). A new message in this context continues it.";
    stop(new CallerError(message, MAX_ROUNDS));
  });
}

/** Hears an answer's text as it is written. */
export interface TextListener {
  append(text: string): void;
  /** This is the whole text so far. */
  replace(text: string): void;
}

/** Passes on what is streamed to one of the result's ports. What other nodes stream stays inside. */
export function listenToText({ resultNodes }: Instance, port: string, listener: TextListener): void {
  const [node, ...others] = resultNodes;
  const writer = node && others.length === 0 ? writerOf({ node, port }) : undefined;
  if (typeof writer?.node.executeStream !== "function") return;
  writer.node.on("stream_chunk", (event: StreamEvent) => {
    if (event.type === "text-delta" && event.port === writer.port) listener.append(event.textDelta);
    const whole = event.type === "snapshot" && isJsonObject(event.data) ? event.data[writer.port] : undefined;
    if (typeof whole === "string") listener.replace(whole);
  });
}

/** Runs an instance as one turn of a context. */
export function runTurn(
  instance: Instance,
  signal: AbortSignal,
  memory: ContextMemory,
  logger: Logger,
): Promise<JsonObject> {
  return new Promise((resolve, reject) => {
    const stop: Stop = (reason) => {
      reject(reason);
      instance.abort();
    };
    lendToNodes(instance.nodes, memory);
    forEachNode(instance.nodes, (node) => {
      if (isModelAgent(node)) stopAtRoundLimit(node, stop);
      if ("contextMemory" in node && "logger" in node) node.logger = logger;
    });
    instance.run(signal, new TurnRegistry(stop)).then(resolve, reject);
  });
}
