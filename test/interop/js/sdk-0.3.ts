// The agent that calling-suite.ts describes, and a client, on @a2a-js/sdk 0.3.
import type { AgentCard, Message, Part, TaskState } from "a2a-sdk-0.3";
import { ClientFactory, JsonRpcTransportFactory } from "a2a-sdk-0.3/client";
import {
  type AgentExecutor,
  DefaultRequestHandler,
  type ExecutionEventBus,
  InMemoryTaskStore,
} from "a2a-sdk-0.3/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "a2a-sdk-0.3/server/express";
import type { Client } from "../serving-suite.ts";
import { fetchWith, type Mount } from "./express-peer.ts";

function saying(text: string): Message {
  return { kind: "message", messageId: crypto.randomUUID(), role: "agent", parts: [{ kind: "text", text }] };
}

function mirrored(part: Part): Part {
  if (part.kind === "data") return { kind: "data", data: { seen: part.data } };
  if (part.kind !== "file" || !("bytes" in part.file)) return part;
  return {
    ...part,
    file: { ...part.file, bytes: Buffer.from(part.file.bytes, "base64").reverse().toString("base64") },
  };
}

function updaterOf(bus: ExecutionEventBus, ids: { taskId: string; contextId: string }) {
  return {
    status(state: TaskState, text?: string): void {
      const status = { state, message: text ? saying(text) : undefined };
      bus.publish({ kind: "status-update", ...ids, status, final: state !== "working" });
    },
    artifact(parts: Part[], append = false): void {
      bus.publish({ kind: "artifact-update", ...ids, artifact: { artifactId: "text", parts }, append });
    },
  };
}

const cancels = new Map<string, () => void>();

const desk: AgentExecutor = {
  async execute({ taskId, contextId, userMessage, task: earlier }, bus) {
    const [first] = userMessage.parts;
    const text = first?.kind === "text" ? first.text : "";
    if (text === "bare") return bus.publish({ ...saying("no task"), contextId });
    if (!earlier) bus.publish({ kind: "task", id: taskId, contextId, status: { state: "submitted" } });
    const task = updaterOf(bus, { taskId, contextId });
    task.status("working", "thinking");
    if (text === "ask") return task.status("input-required", "Which city?");
    if (text === "fail") return task.status("failed", "out of coffee");
    if (text === "hang") {
      await new Promise<void>((resolve) => cancels.set(taskId, resolve));
      return task.status("canceled");
    }
    if (text === "mirror") {
      task.artifact(userMessage.parts.map(mirrored));
    } else {
      task.artifact([{ kind: "text", text: earlier ? "answer: " : "echo: " }]);
      task.artifact([{ kind: "text", text }], true);
    }
    task.status("completed");
  },
  cancelTask: async (taskId) => cancels.get(taskId)?.(),
};

export const mount: Mount = (url, preferredTransport, streaming) => {
  const card: AgentCard = {
    name: "Desk",
    description: "Does as it is told.",
    version: "1.0.0",
    protocolVersion: "0.3.0",
    url,
    preferredTransport,
    capabilities: { streaming },
    defaultInputModes: ["text/plain"],
    defaultOutputModes: ["text/plain"],
    skills: [],
  };
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), desk);
  const handler = preferredTransport === "JSONRPC" ? jsonRpcHandler : restHandler;
  return {
    card: agentCardHandler({ agentCardProvider: requestHandler }),
    endpoint: handler({ requestHandler, userBuilder: UserBuilder.noAuthentication }),
  };
};

export const client: Client = async ({ url, headers, streaming, method, params }) => {
  const transports = [new JsonRpcTransportFactory({ fetchImpl: fetchWith(headers) })];
  const agent = await new ClientFactory({ transports }).createFromUrl(url);
  if (method === "get") return [await agent.getTask(params)];
  if (method === "cancel") return [await agent.cancelTask(params)];
  return streaming ? Array.fromAsync(agent.sendMessageStream(params)) : [await agent.sendMessage(params)];
};
