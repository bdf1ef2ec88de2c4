// An agent on the official SDK's Express server, whose every turn a test decides.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";

/** A message as it was on the wire. */
export interface Heard {
  text: string;
  data: unknown;
  skill: string | undefined;
  contextId: string | undefined;
  taskId: string | undefined;
  authorization: string | undefined;
}

export interface Said {
  /** The artifact of a completed task, one chunk for each item; else the status message. */
  text?: string | string[];
  data?: object;
  /** Such as `INPUT_REQUIRED`. `WORKING` goes on until it is canceled. */
  state?: string;
  /** Answers with a message, and opens no task. */
  bare?: boolean;
}

export interface TalkingPeer {
  url: string;
  heard: Heard[];
  cardReads: number;
  /** Resolves when a task is canceled. */
  canceled: Promise<void>;
  close(): Promise<void>;
}

type Answer = (text: string) => Said | string | Promise<Said | string>;

/** `card` is laid over a card named Weather Desk, with the one skill `forecast`. By default the agent echoes. */
export async function startTalkingPeer(
  card: object = {},
  answer: Answer = (text) => `re: ${text}`,
): Promise<TalkingPeer> {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const cardJson = {
    name: "Weather Desk",
    description: "Knows the weather.",
    version: "1.0.0",
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming: true },
    skills: [{ id: "forecast", name: "Forecast", description: "Tells the forecast for a city.", tags: ["rain"] }],
    ...card,
  };
  const canceled = Promise.withResolvers<void>();
  const close = async (): Promise<void> => {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  };
  const peer: TalkingPeer = { url, heard: [], cardReads: 0, canceled: canceled.promise, close };

  app.get("/.well-known/agent-card.json", (_, response) => {
    peer.cardReads++;
    // Ports are reused from test to test, and a cached card would be another test's.
    response.set("cache-control", "no-store").json(cardJson);
  });
  app.use("/rpc", express.json(), (request, _, next) => {
    const { parts, contextId, taskId, metadata } = request.body.params.message ?? {};
    const { text = "", data } = Object.assign({}, ...(parts ?? []));
    const { authorization } = request.headers;
    if (parts) peer.heard.push({ text, data, skill: metadata?.skillId, contextId, taskId, authorization });
    next();
  });
  const executor = executorOf(answer, canceled.resolve);
  const requestHandler = new DefaultRequestHandler(AgentCard.fromJSON(cardJson), new InMemoryTaskStore(), executor);
  app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  return peer;
}

function executorOf(answer: Answer, onCancel: () => void): AgentExecutor {
  const contexts = new Map<string, string>();
  const working = new Map<string, () => void>();
  const messageOf = (text: unknown, contextId?: string) => ({
    messageId: crypto.randomUUID(),
    role: "ROLE_AGENT",
    contextId,
    parts: [{ text }],
  });
  const statusOf = (taskId: string, state: string, text?: unknown) => {
    const status = { state: `TASK_STATE_${state}`, message: text ? messageOf(text) : undefined };
    return AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId: contexts.get(taskId), status }));
  };
  return {
    async execute({ userMessage, taskId, contextId }, bus) {
      contexts.set(taskId, contextId);
      const reply = await answer(
        userMessage.parts.map(({ content }) => (content?.$case === "text" ? content.value : "")).join(""),
      );
      const {
        text = [],
        data,
        state = "COMPLETED",
        bare,
      } = typeof reply === "string" ? ({ text: reply } as Said) : reply;
      if (bare) return bus.publish(AgentEvent.message(Message.fromJSON(messageOf(text, contextId))));
      bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_WORKING" } })));
      if (state !== "COMPLETED" && state !== "WORKING") return bus.publish(statusOf(taskId, state, text));
      const parts = [...[text].flat().map((chunk) => ({ text: chunk })), ...(data ? [{ data }] : [])];
      for (const [index, part] of parts.entries()) {
        const update = { taskId, contextId, append: index > 0, artifact: { artifactId: "answer", parts: [part] } };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      }
      if (state === "WORKING") await new Promise<void>((resolve) => working.set(taskId, resolve));
      else bus.publish(statusOf(taskId, state));
    },
    async cancelTask(taskId, bus) {
      bus.publish(statusOf(taskId, "CANCELED"));
      working.get(taskId)?.();
      onCancel();
    },
  };
}

/** The URL of an agent that is down: one that we started, and stopped. */
export async function downUrl(): Promise<string> {
  const peer = await startTalkingPeer();
  await peer.close();
  return peer.url;
}
