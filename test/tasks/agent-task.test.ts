import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { AgentTask, ModelError, registerA2ATasks } from "@workglow/a2a/tasks";
import type { ContextMemory } from "@workglow/a2a/util";
import {
  createGraphFromGraphJSON,
  Dataflow,
  registerBaseTasks,
  TaskAbortedError,
  TaskGraph,
  WhileTask,
  Workflow,
} from "@workglow/task-graph";
import { registerCommonTasks } from "@workglow/tasks";
import { describe, expect, test } from "vitest";
import { type Script, startScriptedModel, transcriptOf } from "../support/scripted-model.ts";
import { page, scriptedPeer } from "../support/scripted-peer.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep, setEnv } = useTeardown();
const start = (script: Script) => keep(startScriptedModel(script));
const ping = { name: "ping", execute: () => "pong" };

function deltasOf(task: AgentTask, onDelta?: () => void): string[] {
  const deltas: string[] = [];
  task.on("stream_chunk", (event) => {
    if (event.type !== "text-delta") return;
    deltas.push(event.textDelta);
    onDelta?.();
  });
  return deltas;
}

function memoryOf(entries = new Map<string, unknown[]>()): ContextMemory {
  return {
    read: async (key) => entries.get(key) ?? [],
    append: async (key, entry) => void entries.set(key, [...(entries.get(key) ?? []), entry]),
    replace: async (key, entry) => void entries.set(key, [entry]),
  };
}

describe("a turn", () => {
  test("streams text before the model has finished", async () => {
    const { promise: seen, resolve } = Promise.withResolvers<void>();
    async function* text() {
      yield "Hel";
      await seen;
      yield "lo";
    }
    const { model } = await start([{ text: text() }]);
    const task = new AgentTask({ defaults: { model, prompt: "hi" } });
    const deltas = deltasOf(task, resolve);
    expect(await task.run()).toMatchObject({ text: "Hello", rounds: 1, stopReason: "answered" });
    expect(deltas).toEqual(["Hel", "lo"]);
  });

  test("sends the system prompt and the limits", async () => {
    const llm = await start(["ok"]);
    await new AgentTask().run({
      model: llm.model,
      prompt: "hi",
      systemPrompt: "Be brief.",
      temperature: 0,
      maxTokens: 9,
    });
    expect(transcriptOf(llm.requests[0])).toEqual(["system: Be brief.", "user: hi"]);
    expect(llm.requests[0]).toMatchObject({ model: "scripted", temperature: 0, max_tokens: 9 });
  });

  test("keeps what is said between tool calls, and the deltas add up to it", async () => {
    const { model } = await start([{ text: "Checking.", toolCalls: [{ name: "ping" }] }, "It is up."]);
    const task = new AgentTask({ defaults: { model, prompt: "up?", tools: [ping] } });
    const deltas = deltasOf(task);
    expect(await task.run()).toMatchObject({ text: "Checking.\n\nIt is up.", rounds: 2 });
    expect(deltas.join("")).toBe("Checking.\n\nIt is up.");
  });

  test("stops after eight rounds, or after maxRounds", async () => {
    const llm = await start([{ toolCalls: [{ name: "ping" }] }]);
    const input = { model: llm.model, prompt: "go", tools: [ping] };
    expect(await new AgentTask().run(input)).toMatchObject({ rounds: 8, stopReason: "max_rounds" });
    expect(await new AgentTask().run({ ...input, maxRounds: 2 })).toMatchObject({
      rounds: 2,
      stopReason: "max_rounds",
    });
    expect(llm.requests).toHaveLength(10);
  });

  test("an answer in the last round is an answer", async () => {
    const { model } = await start([{ toolCalls: [{ name: "ping" }] }, "done"]);
    const output = await new AgentTask().run({ model, prompt: "go", tools: [ping], maxRounds: 2 });
    expect(output.stopReason).toBe("answered");
  });

  test("a reply cut off in a tool call says so, and its messages can be sent again", async () => {
    const { model } = await start([{ text: "Let me", toolCalls: [{ name: "ping" }], finishReason: "length" }, "fine"]);
    const first = await new AgentTask().run({ model, prompt: "go", tools: [ping] });
    expect(first.stopReason).toBe("max_tokens");
    expect((await new AgentTask().run({ model, prompt: "on", messages: first.messages })).text).toBe("fine");
  });

  test("outputSchema gives a checked object", async () => {
    const llm = await start(['{"celsius":31}', '{"celsius":"hot"}', "It is hot."]);
    const outputSchema = { type: "object", properties: { celsius: { type: "number" } }, required: ["celsius"] };
    const task = new AgentTask({ defaults: { model: llm.model, prompt: "Chennai?", outputSchema } });
    expect((await task.run()).object).toEqual({ celsius: 31 });
    expect(llm.requests[0]?.response_format?.json_schema?.schema).toEqual(outputSchema);
    await expect(task.run()).rejects.toThrow(/does not fit outputSchema.*celsius/);
    await expect(task.run()).rejects.toThrow(/does not fit outputSchema/);
  });
});

describe("a conversation", () => {
  test("goes on through messages, and a run given none starts afresh", async () => {
    const llm = await start(["one", "two", "three"]);
    const task = new AgentTask();
    const { messages } = await task.run({ model: llm.model, prompt: "1" });
    await task.run({ prompt: "2", messages });
    await task.run({ prompt: "3" });
    expect(transcriptOf(llm.requests[1])).toEqual(["user: 1", "assistant: one", "user: 2"]);
    expect(transcriptOf(llm.requests[2])).toEqual(["user: 3"]);
  });

  test("contextMemory replays finished and max_rounds turns, and not failed ones", async () => {
    const refusal = { error: { status: 400, message: "no" } };
    const llm = await start(["one", refusal, { toolCalls: [{ name: "ping" }] }, "four"]);
    const contextMemory = memoryOf();
    const messages = [{ role: "user" as const, content: "preamble" }];
    const turn = (prompt: string) =>
      Object.assign(new AgentTask(), { contextMemory }).run({
        model: llm.model,
        prompt,
        messages,
        tools: [ping],
        maxRounds: 1,
      });
    await turn("1");
    await expect(turn("2")).rejects.toThrow("no");
    await turn("3");
    await turn("4");
    expect(transcriptOf(llm.requests[3])).toEqual([
      "user: preamble",
      "user: 1",
      "assistant: one",
      "user: 3",
      "assistant: ping({})",
      "tool: pong",
      "user: 4",
    ]);
  });
});

describe("in a graph", () => {
  test("a loop that feeds messages back does not double what contextMemory replays", async () => {
    const llm = await start(["a", "b", "c"]);
    const loop = new WhileTask({ condition: () => true, maxIterations: 3 });
    const task = new AgentTask({ defaults: { model: llm.model, prompt: "more" } });
    loop.subGraph.addTask(Object.assign(task, { contextMemory: memoryOf() }));
    await loop.run();
    expect(transcriptOf(llm.requests[2])).toEqual([
      "user: more",
      "assistant: a",
      "user: more",
      "assistant: b",
      "user: more",
    ]);
  });

  test("a saved workflow runs as it did before it was saved", async () => {
    const llm = await start(["ok"]);
    setEnv({ MODEL_KEY: "sk-1" });
    registerBaseTasks();
    registerCommonTasks();
    registerA2ATasks();
    const model = { ...llm.model, apiKey: "${MODEL_KEY}" };
    const input = {
      model,
      prompt: "hi",
      tools: ["DelayTask"],
      messages: [{ role: "user" as const, content: "first" }],
    };
    const saved = JSON.stringify(new Workflow().addTask(AgentTask, input).toJSON());
    const [leaf] = await createGraphFromGraphJSON(JSON.parse(saved)).run({ prompt: "again" });
    expect(leaf?.data).toMatchObject({ text: "ok" });
    expect(transcriptOf(llm.requests[0])).toEqual(["user: first", "user: again"]);
    expect(llm.requests[0]?.tools?.map((tool) => tool.function.name)).toEqual(["DelayTask"]);
  });
});

describe("the model", () => {
  test("a name is served at OPENAI_BASE_URL, and OPENAI_API_KEY goes nowhere else", async () => {
    const [home, other] = [await start(["ok"]), await start(["ok"])];
    setEnv({ OPENAI_BASE_URL: home.baseUrl, OPENAI_API_KEY: "sk-home" });
    await new AgentTask().run({ model: "small", prompt: "hi" });
    await new AgentTask().run({ model: other.model, prompt: "hi" });
    expect(home.requests[0]).toMatchObject({ model: "small", headers: { authorization: "Bearer sk-home" } });
    expect(other.requests[0]?.headers.authorization).toBeUndefined();
  });

  test("with no server set, the error says what to set", async () => {
    setEnv({ OPENAI_BASE_URL: undefined, OPENAI_API_KEY: undefined });
    await expect(new AgentTask().run({ model: "small", prompt: "hi" })).rejects.toThrow(/Set OPENAI_BASE_URL/);
  });

  test("a misspelled field or a URL with no scheme is named", async () => {
    const run = (model: object) => new AgentTask().run({ model: model as never, prompt: "hi" });
    await expect(run({ name: "m", baseURL: "http://127.0.0.1:1" })).rejects.toThrow(/Did you mean "baseUrl"/);
    await expect(run({ name: "m", baseUrl: "localhost:11434" })).rejects.toThrow(/baseUrl is not a URL/);
  });

  test("may be any AI SDK model", async () => {
    const { baseUrl } = await start(["ok"]);
    const model = createOpenAICompatible({ name: "own", baseURL: baseUrl }).chatModel("m");
    expect((await new AgentTask({ defaults: { model, prompt: "hi" } }).run()).text).toBe("ok");
  });

  test("its refusal is a typed error that does not hold the key", async () => {
    const { model } = await start([{ error: { status: 401, message: "Incorrect API key: sk-secret" } }]);
    const error = await new AgentTask().run({ model: { ...model, apiKey: "sk-secret" }, prompt: "hi" }).catch((e) => e);
    expect(error).toBeInstanceOf(ModelError);
    expect(error.status).toBe(401);
    expect(error.message).toMatch(/HTTP 401: Incorrect API key: \*\*\*$/);
  });

  test.each([
    ["error", {}],
    ["abort", {}],
    ["eos", { tool_calls: [{ index: 0, id: "1", type: "function", function: { name: "ping", arguments: "{}" } }] }],
  ])("that breaks off with the finish reason %s has not answered", async (reason, calls) => {
    const chunk = { choices: [{ index: 0, delta: { content: "Half", ...calls }, finish_reason: reason }] };
    const reply = page(200, `data: ${JSON.stringify(chunk)}\n\n`, { "content-type": "text/event-stream" });
    const { origin } = await keep(scriptedPeer({ on: { "/chat/completions": reply } }));
    const run = new AgentTask().run({ model: { name: "m", baseUrl: origin }, prompt: "hi", tools: [ping] });
    await expect(run).rejects.toThrow(`broke off, with the finish reason "${reason}"`);
  });

  test("keeps the query of its URL, and shows no key from it", async () => {
    const quote = (heard) => page(401, JSON.stringify({ error: { message: `No access to ${heard.path}` } }))(heard);
    const { origin } = await keep(scriptedPeer({ on: { "/v1/chat/completions": quote } }));
    const model = { name: "m", baseUrl: `${origin}/v1?api-version=7&key=sk-1` };
    const run = new AgentTask().run({ model, prompt: "hi" });
    await expect(run).rejects.toThrow("No access to /v1/chat/completions?api-version=7&key=***");
  });

  test("a passing fault is tried again", async () => {
    const { model } = await start([{ error: { status: 503, message: "Loading model" } }, "ok"]);
    expect(await new AgentTask().run({ model, prompt: "hi" })).toMatchObject({ text: "ok", rounds: 1 });
  });
});

describe("secrets", () => {
  test("${NAME} expands in the key and never in the prompt, and is saved as written", async () => {
    const llm = await start(["ok"]);
    setEnv({ MODEL_KEY: "sk-1" });
    const task = new AgentTask({
      defaults: { model: { ...llm.model, apiKey: "${MODEL_KEY}" }, prompt: "${MODEL_KEY}" },
    });
    await task.run();
    expect(llm.requests[0]?.headers.authorization).toBe("Bearer sk-1");
    expect(transcriptOf(llm.requests[0])).toEqual(["user: ${MODEL_KEY}"]);
    expect(JSON.stringify(task.toJSON())).toContain('"apiKey":"${MODEL_KEY}"');
  });

  test("a graph's input cannot read the environment", async () => {
    const llm = await start(["ok"]);
    setEnv({ MODEL_KEY: "sk-1" });
    const graph = new TaskGraph();
    graph.addTask(new AgentTask({ defaults: { model: llm.model, prompt: "hi" } }));
    const error = await graph.run({ model: { ...llm.model, apiKey: "${MODEL_KEY}" } }).catch((e) => e);
    expect(error.message).toContain("only in the node's defaults");
    expect(llm.requests).toHaveLength(0);
  });

  test.each([
    ["a header", (url) => ({ agent: url, headers: { inputSchema: "${MODEL_KEY}" } })],
    ["an agent", (url) => ({ agents: { cachedCard: { url, headers: { key: "${MODEL_KEY}" } } } })],
  ])("a graph's input cannot read the environment through %s with a schema's name", async (_, toolAt) => {
    const [llm, peer] = [await start(["ok"]), await keep(scriptedPeer({}))];
    setEnv({ MODEL_KEY: "sk-1" });
    const graph = new TaskGraph();
    graph.addTask(new AgentTask({ defaults: { model: llm.model, prompt: "hi" } }));
    const error = await graph.run({ tools: [toolAt(peer.origin)] }).catch((e) => e);
    expect(error.message).toContain("only in the node's defaults");
    expect(peer.heard).toHaveLength(0);
  });

  test.each([
    ["model.apiKey", { model: { name: "m", apiKey: "sk-1" } }],
    ["model.baseUrl", { model: { name: "m", baseUrl: "http://me:sk-1@127.0.0.1/v1" } }],
    ["tools[0].headers.Authorization", { tools: [{ agent: "http://a", headers: { Authorization: "Bearer sk-1" } }] }],
    [
      "tools[0].agents.a.headers.x.key",
      { tools: [{ agents: { a: { url: "http://a", headers: { "x.key": "sk-1" } } } }] },
    ],
    ["tools[0].execute", { tools: [ping] }],
  ])("saving is refused for %s", (path, defaults) => {
    const save = () => new AgentTask({ defaults }).toJSON();
    expect(save).toThrow(path);
    expect(save).not.toThrow("sk-1");
  });
});

describe("stopping", () => {
  test("an abort hangs up on the model", async () => {
    const llm = await start([{ text: "par", end: "hang" }]);
    const task = new AgentTask({ defaults: { model: llm.model, prompt: "hi" } });
    deltasOf(task, () => task.abort());
    await expect(task.run()).rejects.toBeInstanceOf(TaskAbortedError);
    await llm.requests[0]?.hungUp;
  });

  test("an abort reaches a tool, and does not wait for one that ignores it", async () => {
    const { model } = await start([{ toolCalls: [{ name: "stuck" }] }]);
    const task = new AgentTask();
    let signal: AbortSignal | undefined;
    const execute = (_: unknown, context?: { signal?: AbortSignal }) => {
      signal = context?.signal;
      task.abort();
      return new Promise(() => {});
    };
    await expect(task.run({ model, prompt: "go", tools: [{ name: "stuck", execute }] })).rejects.toBeInstanceOf(
      TaskAbortedError,
    );
    expect(signal?.aborted).toBe(true);
  });

  test("a stream cut short fails the graph, and the next node does not run on half an answer", async () => {
    const llm = await start([{ text: "half", end: "cut" }]);
    const graph = new TaskGraph();
    graph.addTask(new AgentTask({ id: "a", defaults: { model: llm.model, prompt: "hi" } }));
    graph.addTask(new AgentTask({ id: "b", defaults: { model: llm.model } }));
    graph.addDataflow(new Dataflow("a", "text", "b", "prompt"));
    expect((await graph.run().catch((e) => e)).message).toContain("ended without a finish reason");
    expect(llm.requests).toHaveLength(1);
  });
});
