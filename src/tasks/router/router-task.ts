import type {
  IExecuteContext,
  StreamEvent,
  TaskConfig,
  TaskGraphItemJson,
  TaskGraphJsonOptions,
} from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { isFailedState, shortState } from "../../tools/tool.ts";
import type { ContextMemory, RemembersContext } from "../../util/context-memory.ts";
import { RemoteTaskError } from "../../util/errors/index.ts";
import type { Logger } from "../../util/logger.ts";
import { assertEnvIsHosts, assertSavable, isSet } from "../agent/host-settings.ts";
import { StreamingTask } from "../streaming-task.ts";
import type { TextWriter } from "../text-stream.ts";
import { type A2ARouterTaskInput, type A2ARouterTaskOutput, routerInputSchema, routerOutputSchema } from "./ports.ts";
import { type RouterHost, runRoutedTurn } from "./routed-turn.ts";
import { newSession, type RouterSession } from "./session.ts";

const SETTING_PORTS = ["agents", "model", "routerModel", "tools"];
const SESSION_KEY = "session";

/**
 * Hands a prompt to the agent whose card fits it, or else to a local model. With no model, it routes by the words in
 * the cards. One run's `session` continues the conversation in the next.
 *
 * @example
 * const { agent, text } = await new A2ARouterTask({
 *   defaults: { agents: ["https://fx.example", "https://news.example"], model: "llama3.2", prompt: "Any news?" },
 * }).run();
 */
export class A2ARouterTask
  extends StreamingTask<A2ARouterTaskInput, A2ARouterTaskOutput, TaskConfig<A2ARouterTaskInput>>
  implements RemembersContext
{
  static override type = "A2ARouterTask";
  static override category = "A2A";
  static override title = "A2A Router";
  static override description = "Hands a prompt to the A2A agent that fits it, or else to a local model";

  static override inputSchema(): DataPortSchema {
    return routerInputSchema;
  }

  static override outputSchema(): DataPortSchema {
    return routerOutputSchema;
  }

  /** With this set, the session is kept there. */
  contextMemory: ContextMemory | undefined;
  /** Hears of agents that are left out. */
  logger: Logger = console;

  protected override readonly lastingPorts = [...SETTING_PORTS, "systemPrompt", "maxRounds"];

  executeStream(input: A2ARouterTaskInput, context: IExecuteContext): AsyncIterable<StreamEvent<A2ARouterTaskOutput>> {
    return this.streamText(context, (text, own) => this.#answer(input, text, own));
  }

  /** Workglow would put `{}` on each object port, which is not the same as leaving it unset. */
  override getDefaultInputsFromStaticInputDefinitions(): Partial<A2ARouterTaskInput> {
    return {};
  }

  override toJSON(options?: TaskGraphJsonOptions): TaskGraphItemJson {
    assertSavable(this, SETTING_PORTS);
    return super.toJSON(options);
  }

  async #answer(input: A2ARouterTaskInput, writer: TextWriter, context: IExecuteContext): Promise<A2ARouterTaskOutput> {
    assertEnvIsHosts(this, SETTING_PORTS);
    const [kept] = ((await this.contextMemory?.read(SESSION_KEY)) ?? []) as RouterSession[];
    const session = { ...newSession(), ...structuredClone([input.session, kept].find(isSet)) };
    try {
      const answer = await runRoutedTurn(input, { prompt: input.prompt, session }, this.#host(writer, context));
      const { route, text, reply, stopReason } = answer;
      if (reply && isFailedState(shortState(reply.taskState))) throw new RemoteTaskError(reply);
      const { taskState = "TASK_STATE_COMPLETED", data = {}, files = [] } = reply ?? {};
      const routing = { agent: route.to?.name ?? "", routedBy: route.by, reason: route.reason };
      return { text, ...routing, stopReason, taskState, data, files, session };
    } finally {
      await this.contextMemory?.replace(SESSION_KEY, session);
    }
  }

  #host(writer: TextWriter, { signal, registry, updateProgress }: IExecuteContext): RouterHost {
    const onProgress = (message: string): void => void updateProgress(undefined, message);
    return {
      signal,
      registry,
      logger: this.logger,
      memory: this.contextMemory,
      onProgress,
      onNotice: (notice) => this.logger.warn(notice),
      onRoute: (route) => onProgress(route.reason),
      onText: (delta) => writer.append(delta),
      onReplace: (text) => writer.replace(text),
    };
  }
}
