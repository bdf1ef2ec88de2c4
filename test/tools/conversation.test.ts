import { SpanStatusCode, trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { AgentTask } from "@workglow/a2a/tasks";
import { agent, type ConversationToolOptions, conversationTool, uipathAgentTool } from "@workglow/a2a/tools";
import { describe, expect, test } from "vitest";
import { conversationLocks } from "../../src/tools/conversation/keyed-lock.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { agentSays, answer, artifactOf, asks, scriptedPeer, taskIn } from "../support/scripted-peer.ts";
import { downUrl, type Said, startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";
import { startTenant } from "../support/uipath-tenant.ts";

const { keep, setEnv } = useTeardown();
const NO_IDS = { contextId: undefined, taskId: undefined };

const ANSWERS: Record<string, Said> = {
  ask: { state: "INPUT_REQUIRED", text: "Which city?" },
  fail: { state: "FAILED", text: "No such city" },
  bare: { bare: true, text: "Hello" },
};

/** A tool for a peer whose contexts outlive their tasks. */
async function ordinary(options: ConversationToolOptions = {}, reply?: Parameters<typeof startTalkingPeer>[1]) {
  const peer = await keep(startTalkingPeer({ capabilities: {} }, reply ?? ((text) => ANSWERS[text] ?? `re: ${text}`)));
  return { peer, tool: conversationTool(agent(peer.url), { name: "desk", ...options }) };
}

/** A tool for a peer whose conversation is its task. */
async function taskBound(options: ConversationToolOptions = {}) {
  const tenant = await keep(startTenant());
  setEnv(tenant.env);
  return { tenant, tool: uipathAgentTool({ ...options, name: "desk", processName: "Help Desk" }) };
}

describe("which conversation a message goes to", () => {
  test("with neither argument, the current one, in a new task once the last has ended", async () => {
    const { tool, peer } = await ordinary();
    const first = await tool.execute({ message: "one" });
    expect(first).toEqual({ agent_response: "re: one", conversation_id: expect.any(String), task_state: "completed" });
    await tool.execute({ message: "two", conversation_id: null, new_conversation: null });
    await tool.execute({ message: "three", conversation_id: "" });
    const id = first.conversation_id as string;
    expect(peer.heard).toMatchObject([NO_IDS, { contextId: id, taskId: undefined }, { contextId: id }]);
    expect(tool.state).toEqual({
      current: id,
      conversations: { [id]: { task_id: null, state: "open", last_used: 3 } },
    });
  });

  test("new_conversation sends no ids, and an explicit id goes back to its waiting task", async () => {
    const { tool, peer } = await ordinary();
    const asked = await tool.execute({ message: "ask" });
    expect(asked).toMatchObject({ agent_response: "Which city?", task_state: "input_required" });
    const taskId = tool.state.conversations[asked.conversation_id as string]?.task_id;
    const other = await tool.execute({ message: "other", new_conversation: true });
    expect(tool.state.current).toBe(other.conversation_id);
    await tool.execute({ message: "Pune", conversation_id: asked.conversation_id, new_conversation: false });
    expect(taskId).toEqual(expect.any(String));
    expect(peer.heard.slice(1)).toMatchObject([NO_IDS, { contextId: asked.conversation_id, taskId }]);
    expect(tool.state.current).toBe(asked.conversation_id);
  });

  test("an unknown id is sent, and becomes current only where there is none", async () => {
    const { tool, peer } = await ordinary();
    await tool.execute({ message: "a", conversation_id: "constructor" });
    await tool.execute({ message: "b", conversation_id: "__proto__" });
    expect(peer.heard.map(({ contextId }) => contextId)).toEqual(["constructor", "__proto__"]);
    expect(tool.state.current).toBe("constructor");
    expect(Object.keys(tool.state.conversations)).toEqual(["constructor", "__proto__"]);
  });

  test.each([
    { message: "hi", conversation_id: "a", new_conversation: true },
    {},
    null,
    { message: "hi", new_conversation: "yes" },
  ])("%j is invalid, and nothing is sent", async (args) => {
    const { tool, peer } = await ordinary();
    expect(await tool.execute(args as never)).toMatchObject({
      error: "invalid_arguments",
      message: expect.any(String),
    });
    expect(peer.heard).toEqual([]);
  });

  test("an answer under another id comes with a note, and that id goes on", async () => {
    const { tool } = await taskBound();
    await tool.execute({ message: "hi" });
    expect(await tool.execute({ message: "move" })).toMatchObject({
      conversation_id: "talk-2",
      note: expect.stringContaining("talk-1"),
    });
    expect(tool.state.current).toBe("talk-2");
  });

  test("a new conversation that gets no id still leaves the old one", async () => {
    const SendMessage = [asks("Which city?"), answer({ message: agentSays("Hello") })];
    const peer = await keep(scriptedPeer({ on: { SendMessage } }));
    const tool = conversationTool(peer.origin);
    await tool.execute({ message: "a" });
    await tool.execute({ message: "b", new_conversation: true });
    await tool.execute({ message: "c" });
    expect(peer.messages().map(({ taskId }) => Boolean(taskId))).toEqual([false, false, false]);
    expect(tool.state).toMatchObject({ current: null, conversations: { "context-1": { state: "open" } } });
  });

  test("a stateless tool stores nothing, and continues only what is named", async () => {
    const { tool, peer } = await ordinary({ stateless: true, state: { context_id: "old" } });
    const { conversation_id } = await tool.execute({ message: "a" });
    await tool.execute({ message: "b" });
    await tool.execute({ message: "c", conversation_id });
    expect(peer.heard).toMatchObject([NO_IDS, NO_IDS, { contextId: conversation_id }]);
    expect(tool.state).toEqual({ current: null, conversations: {} });
  });
});

describe("when a conversation closes", () => {
  test("not on a bare message, nor on an ordinary peer's failed task", async () => {
    const { tool } = await ordinary();
    const { conversation_id, ...bare } = await tool.execute({ message: "bare" });
    expect(bare).toEqual({ agent_response: "Hello", task_state: "input_required" });
    expect(await tool.execute({ message: "fail" })).toEqual({
      agent_response: "No such city",
      conversation_id,
      task_state: "failed",
    });
    expect(tool.state.current).toBe(conversation_id);
  });

  test("not when an ordinary peer's task ended meanwhile: the message goes to a new one", async () => {
    const { tool, peer } = await ordinary();
    const { conversation_id } = await tool.execute({ message: "ask" });
    const stale = conversationTool(peer.url, { state: tool.state });
    await tool.execute({ message: "Pune" });
    expect(await stale.execute({ message: "Goa" })).toEqual({
      agent_response: "re: Goa",
      conversation_id,
      task_state: "completed",
    });
  });

  test("when its task ends, where it is its task; then it is refused without a call", async () => {
    const { tool, tenant } = await taskBound();
    await tool.execute({ message: "hi" });
    expect(await tool.execute({ message: "bye" })).toMatchObject({ task_state: "completed" });
    expect(tool.state).toEqual({
      current: null,
      conversations: { "talk-1": { task_id: "talk-1", state: "closed", last_used: 2 } },
    });
    expect(await tool.execute({ message: "more", conversation_id: "talk-1" })).toEqual({
      error: "conversation_closed",
      conversation_id: "talk-1",
      message: expect.stringContaining("new_conversation=true"),
    });
    await tool.execute({ message: "again" });
    expect(tenant.sent()).toEqual([NO_IDS, { contextId: "talk-1", taskId: "talk-1" }, NO_IDS]);
  });

  test("on the refusal of a finished task, and on no other error", async () => {
    const { tool, tenant } = await taskBound();
    await tool.execute({ message: "hi" });
    const before = tool.state;
    expect(await tool.execute({ message: "break" })).toMatchObject({
      error: "request_failed",
      conversation_id: "talk-1",
    });
    expect(tool.state).toEqual(before);
    tenant.finish("talk-1");
    expect(await tool.execute({ message: "hi" })).toMatchObject({ error: "conversation_closed" });
    expect(tool.state).toMatchObject({ current: null, conversations: { "talk-1": { state: "closed" } } });
  });

  test("not when the peer has forgotten the task, though the model is shown the way out", async () => {
    const { tool } = await ordinary({ state: { context_id: "c", task_id: "gone" } });
    expect(await tool.execute({ message: "hi" })).toMatchObject({
      error: "request_failed",
      message: expect.stringContaining("new_conversation=true"),
    });
    expect(tool.state.current).toBe("c");
  });

  test("on that refusal for an id that the tool had not seen", async () => {
    const { tool, tenant } = await taskBound();
    tenant.finish("old");
    expect(await tool.execute({ message: "hi", conversation_id: "old" })).toMatchObject({
      error: "conversation_closed",
    });
  });
});

describe("the state", () => {
  test("survives JSON, and the older form is migrated", async () => {
    const { tool, tenant } = await taskBound({ state: { task_id: "old", context_id: "old" } });
    expect(tool.state).toEqual({
      current: "old",
      conversations: { old: { task_id: "old", state: "open", last_used: 1 } },
    });
    const state = JSON.parse(JSON.stringify(tool.state));
    await uipathAgentTool({ name: "desk", processName: "Help Desk", state }).execute({ message: "hi" });
    expect(tenant.sent()).toEqual([{ contextId: "old", taskId: "old" }]);
    expect(conversationTool("http://a", { state: { task_id: null, context_id: null } }).state.current).toBeNull();
    expect(() => conversationTool("http://a", { state: { conversations: [] } })).toThrow("not a saved tool.state");
  });

  test("holds 20, evicting closed ones first, then the least recently used", async () => {
    const { tool } = await taskBound();
    const open = (message = "hi") => tool.execute({ message, new_conversation: true });
    for (let count = 1; count <= 20; count++) await open(count === 10 ? "bye" : "hi");
    await tool.execute({ message: "hi", conversation_id: "talk-1" });
    await open();
    const evicted = () =>
      Array.from({ length: 21 }, (_, i) => `talk-${i + 1}`).filter((id) => !tool.state.conversations[id]);
    expect(evicted()).toEqual(["talk-10"]);
    await open();
    expect(evicted()).toEqual(["talk-2", "talk-10"]);
    await open("bye");
    expect(evicted()).toEqual(["talk-2", "talk-10"]);
  });

  test("follows the calls that a model makes in AgentTask", async () => {
    const { tool } = await ordinary();
    const args = { message: "hi", conversation_id: null, new_conversation: null };
    const llm = await keep(startScriptedModel([{ toolCalls: [{ name: "desk", args }] }, "done"]));
    await new AgentTask({ defaults: { model: llm.model, prompt: "go", tools: [tool] } }).run();
    expect(llm.requests[0]?.tools?.[0]?.function.description).toContain("new_conversation=true");
    expect(JSON.parse(llm.requests[1]?.messages.at(-1)?.content ?? "")).toEqual({
      agent_response: "re: hi",
      conversation_id: tool.state.current,
      task_state: "completed",
    });
  });
});

describe("calls at the same time", () => {
  test("take turns within a conversation, from its very first message", async () => {
    let active = 0;
    const { tool, peer } = await ordinary({}, async () => {
      const overlap = active++;
      await new Promise((resolve) => setTimeout(resolve, 20));
      active--;
      return String(overlap);
    });
    const results = await Promise.all(["a", "b", "c"].map((message) => tool.execute({ message })));
    expect(results).toMatchObject(Array(3).fill({ agent_response: "0", conversation_id: tool.state.current }));
    expect(peer.heard.map(({ text }) => text)).toEqual(["a", "b", "c"]);
  });

  test("run side by side across conversations, and leave no locks behind", async () => {
    const all = Promise.withResolvers<string>();
    let arrived = 0;
    const { tool } = await ordinary({}, () => {
      if (++arrived === 4) all.resolve("together");
      return all.promise;
    });
    const calls = [
      { conversation_id: "x" },
      { conversation_id: "y" },
      { new_conversation: true },
      { new_conversation: true },
    ];
    await Promise.all(calls.map((args) => tool.execute({ message: "hi", ...args })));
    expect(Object.keys(tool.state.conversations)).toHaveLength(4);
    await conversationTool(await downUrl()).execute({ message: "hi", conversation_id: "invented" });
    expect(conversationLocks.size).toBe(0);
  });

  test("one that is aborted while it waits ends at once, is never sent, and lets nobody jump the queue", async () => {
    const held = Promise.withResolvers<string>();
    const { tool, peer } = await ordinary({}, () => held.promise);
    const stop = new AbortController();
    const say = (message: string, signal?: AbortSignal) => tool.execute({ message, conversation_id: "x" }, { signal });
    const [first, second, third] = [say("a"), say("b", stop.signal), say("c")];
    stop.abort();
    expect(await second).toMatchObject({ error: "request_failed", conversation_id: "x" });
    await (await ordinary()).tool.execute({ message: "time for a round trip" });
    expect(peer.heard.map(({ text }) => text)).not.toContain("c");
    held.resolve("done");
    await Promise.all([first, third]);
    expect(peer.heard.filter(({ contextId }) => contextId === "x").map(({ text }) => text)).toEqual(["a", "c"]);
    expect(conversationLocks.size).toBe(0);
  });

  test("one that waited while its conversation closed starts another", async () => {
    const { tool } = await taskBound();
    await tool.execute({ message: "hi" });
    const results = await Promise.all([tool.execute({ message: "bye" }), tool.execute({ message: "hi" })]);
    expect(results.map(({ conversation_id }) => conversation_id)).toEqual(["talk-1", "talk-2"]);
  });
});

test("each call is a span with the conversation's id, marked on failure", async () => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  await keep({ close: () => trace.disable() });
  const { tool } = await taskBound();
  await tool.execute({ message: "hi" });
  await tool.execute({ message: "break" });
  const spans = exporter.getFinishedSpans().filter(({ name }) => name === "execute_tool desk");
  expect(spans.map(({ attributes, status }) => [attributes["gen_ai.conversation.id"], status.code])).toEqual([
    ["talk-1", SpanStatusCode.UNSET],
    ["talk-1", SpanStatusCode.ERROR],
  ]);
});

test("approval is each tool's own", () => {
  const desk = agent("http://a");
  const tools = [conversationTool(desk, { requiresApproval: true }), conversationTool(desk)];
  expect(tools.map(({ requiresApproval }) => requiresApproval)).toEqual([true, false]);
});

test("a task that fails after part of an answer gives its reason too", async () => {
  const task = taskIn("FAILED", { artifacts: [artifactOf("a", "It will")] }, agentSays("Out of quota"));
  const { origin } = await keep(scriptedPeer({ on: { SendMessage: answer({ task }) } }));
  expect(await conversationTool(origin).execute({ message: "Rain?" })).toMatchObject({
    agent_response: "It will\nOut of quota",
    task_state: "failed",
  });
});
