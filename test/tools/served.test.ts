import { startA2AHttpServer } from "@workglow/a2a/server";
import { RemoteAgent, registerA2ATasks } from "@workglow/a2a/tasks";
import { conversationTool } from "@workglow/a2a/tools";
import { expect, test } from "vitest";
import { startScriptedModel } from "../support/scripted-model.ts";
import { startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";
import { startTenant } from "../support/uipath-tenant.ts";

const { keep, setEnv } = useTeardown();

async function serve(runs: object, warnings: string[] = []): Promise<RemoteAgent> {
  const descriptor = { id: "front", name: "Front", description: "Passes things on.", ...runs };
  const logger = { ...console, debug() {}, info() {}, warn: (message: string) => void warnings.push(message) };
  const { cardUrl } = await keep(startA2AHttpServer({ port: 0, token: null, descriptor, logger }));
  return new RemoteAgent({ url: cardUrl });
}

/** Serves an agent whose model makes the tool call that its caller spells out, and answers with the result. */
async function serveTools(tools: unknown[], warnings?: string[]) {
  const { model } = await keep(
    startScriptedModel(({ messages }) => {
      const { role, content } = messages.at(-1) ?? {};
      return role === "tool" ? String(content) : { toolCalls: [JSON.parse(String(content).slice("call ".length))] };
    }),
  );
  const front = await serve({ agentInput: { model, tools } }, warnings);
  return (name: string, args: object, contextId?: string) =>
    front.send({ text: `call ${JSON.stringify({ name, args })}`, contextId });
}

test("each kind of tool works from an agent file, and one of an unknown type is skipped with a warning", async () => {
  const [desk, news] = [await keep(startTalkingPeer()), await keep(startTalkingPeer({ name: "News" }))];
  setEnv((await keep(startTenant())).env);
  const warnings: string[] = [];
  const call = await serveTools(
    [
      { type: "hologram" },
      { agent: desk.url },
      { agents: { news: { url: news.url } } },
      { type: "conversation", name: "desk", agent: desk.url },
      { type: "uipath", name: "help", processName: "Help Desk" },
    ],
    warnings,
  );
  expect((await call("weather-desk_forecast", { task: "a" })).text).toBe("re: a");
  expect((await call("news_forecast", { task: "b" })).text).toBe("re: b");
  expect((await call("desk", { message: "c" })).text).toContain('"re: c"');
  expect((await call("help", { message: "d" })).text).toContain('"re: d"');
  expect(warnings.filter((warning) => warning.includes('"hologram"'))).toHaveLength(1);
});

test.each<[string, (url: string) => unknown]>([
  ["written as JSON", (agent) => ({ type: "conversation", name: "desk", agent })],
  ["made once in code", (url) => conversationTool(url, { name: "desk" })],
])("two callers never share a conversation of a tool %s", async (_, tool) => {
  const desk = await keep(startTalkingPeer());
  const call = await serveTools([tool(desk.url)]);
  const first = await call("desk", { message: "mine" });
  const { conversation_id } = JSON.parse(first.text);
  const second = await call("desk", { message: "theirs" });
  const borrowed = await call("desk", { message: "let me in", conversation_id }, second.contextId);
  await call("desk", { message: "mine again" }, first.contextId);
  expect(JSON.parse(borrowed.text).error).toBe("invalid_arguments");
  expect(desk.heard.map(({ contextId }) => contextId)).toEqual([undefined, undefined, conversation_id]);
});

test("two callers never share a conversation of a sub-agent's tool", async () => {
  registerA2ATasks();
  const desk = await keep(startTalkingPeer());
  const ask = { toolCalls: [{ name: "desk", args: { message: "hi" } }] };
  const { model } = await keep(startScriptedModel(({ messages }) => (messages.at(-1)?.role === "tool" ? "ok" : ask)));
  const tools = [conversationTool(desk.url, { name: "desk" })];
  const call = await serveTools([{ type: "AgentTask", name: "sub", defaults: { model, tools } }]);
  const { contextId } = await call("sub", { prompt: "mine" });
  await call("sub", { prompt: "theirs" });
  await call("sub", { prompt: "mine again" }, contextId);
  expect(desk.heard.map((heard) => Boolean(heard.contextId))).toEqual([false, false, true]);
});

test("a stateless tool continues only the ids that it gave to this caller", async () => {
  const desk = await keep(startTalkingPeer());
  const call = await serveTools([{ type: "conversation", name: "desk", agent: desk.url, stateless: true }]);
  const { text, contextId } = await call("desk", { message: "a" });
  const { conversation_id } = JSON.parse(text);
  await call("desk", { message: "b" }, contextId);
  await call("desk", { message: "c", conversation_id }, contextId);
  expect((await call("desk", { message: "d", conversation_id })).text).toContain("invalid_arguments");
  expect(desk.heard.map((heard) => heard.contextId)).toEqual([undefined, undefined, conversation_id]);
});

test("a served router keeps each caller's downstream context", async () => {
  const desk = await keep(startTalkingPeer());
  const front = await serve({ task: { type: "A2ARouterTask", defaults: { agents: [desk.url] } } });
  const first = await front.send({ text: "rain" });
  await front.send({ text: "rain" });
  await front.send({ text: "rain", contextId: first.contextId });
  expect(desk.heard.map(({ contextId }) => Boolean(contextId))).toEqual([false, false, true]);
  expect(first.text).toBe("re: rain");
  expect(JSON.stringify(first)).not.toContain(desk.url);
});
