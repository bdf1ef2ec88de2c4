import { A2AAgentTask, registerA2ATasks } from "@workglow/a2a/tasks";
import {
  createGraphFromGraphJSON,
  Dataflow,
  GraphAsTask,
  registerBaseTasks,
  Task,
  TaskAbortedError,
  TaskGraph,
  TaskRegistry,
  WhileTask,
  Workflow,
  WorkflowError,
} from "@workglow/task-graph";
import { InputTask, OutputTask } from "@workglow/tasks";
import { Container, HUMAN_CONNECTOR, ServiceRegistry } from "@workglow/util";
import { describe, expect, test } from "vitest";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import { until } from "../support/http-agent.ts";
import {
  agentSays,
  answer,
  appends,
  asks,
  becomes,
  CARD_PATH,
  completed,
  completes,
  events,
  OPENED,
  page,
  refuse,
  taskIn,
  writes,
} from "../support/scripted-peer.ts";

const { peer } = usePeers();
const on = { SendMessage: completes("ok") };
const idsOf = (agent) => agent.messages().map(({ contextId, taskId }) => [contextId, taskId]);
const NONE = [undefined, undefined];

/** Takes a stream, and gives what it was streamed beside the port's final value. */
class Listener extends Task {
  static type = "Listener";
  static inputSchema = () => ({ type: "object", properties: { text: { type: "string", "x-stream": "append" } } });
  static outputSchema = () => ({ type: "object", properties: { log: { type: "string", "x-stream": "append" } } });
  async *executeStream({ text }, { inputStreams }) {
    const deltas = [];
    for await (const event of inputStreams?.get("text") ?? [])
      if (event.type === "text-delta") deltas.push(event.textDelta);
    yield { type: "finish", data: { text, deltas } };
  }
}

function graphOf(node, next = new Listener()) {
  const graph = new TaskGraph();
  graph.addTasks([node, next]);
  graph.addDataflow(new Dataflow(node.id, "text", next.id, "text"));
  return graph;
}

function person(...answers) {
  const questions = [];
  const registry = new ServiceRegistry(new Container());
  registry.registerInstance(HUMAN_CONNECTOR, {
    async send({ requestId, message }) {
      const answer = answers[questions.push(message) - 1];
      return { requestId, action: answer ? "accept" : "decline", content: answer && { answer }, done: true };
    },
  });
  return { questions, registry };
}

describe("conversations", () => {
  test("continue from a contextId or a whole reply, and start afresh from neither", async () => {
    const agent = await peer({ on });
    const node = nodeFor(agent.origin);
    const reply = await node.run();
    await node.run({ contextId: reply.contextId });
    await node.run({ ...reply, prompt: "more" });
    await node.run();
    await node.run({ contextId: null });
    expect(idsOf(agent)).toEqual([NONE, ["context-1", undefined], ["context-1", undefined], NONE, NONE]);
  });

  test("on a reused node keep the agent, and nothing else of the last run", async () => {
    const agent = await peer({ on });
    const node = new A2AAgentTask();
    await node.run({ agentUrl: agent.origin, prompt: "first", data: { n: 1 } });
    await node.run({ text: "second" });
    expect(agent.messages()[1].parts).toEqual([{ text: "second" }]);
  });

  test("do not send an agent's data and files back with a new prompt, unless they were changed", async () => {
    const agent = await peer({ on: { SendMessage: completes("ok", { data: { n: 1 } }, { raw: "aGk=" }) } });
    const reply = await nodeFor(agent.origin).run();
    for (const changes of [{ prompt: "next" }, { prompt: "other", data: { n: 2 } }, { prompt: "other" }]) {
      await nodeFor(agent.origin, {}, { ...reply, ...changes }).run();
    }
    expect(
      agent
        .messages()
        .slice(1)
        .map(({ parts }) => parts.map(({ text, data, raw }) => text ?? data ?? raw)),
    ).toEqual([["next"], ["other", { n: 2 }], ["other", { n: 1 }, "aGk="]]);
  });

  test.each([{ text: "stop" }, { data: { stop: true } }])("send %j to a task that is still running", async (news) => {
    const agent = await peer({ on });
    await nodeFor(agent.origin, {}, news).run({ taskId: "task-1", taskState: "TASK_STATE_WORKING" });
    expect(agent.messages().map(({ parts }) => parts)).toMatchObject([[news]]);
  });

  test("answer a question on its own task", async () => {
    const agent = await peer({ on: { SendMessage: [asks("Where?"), completes("Sunny")] } });
    const node = nodeFor(agent.origin);
    expect((await node.run({ ...(await node.run()), prompt: "Oslo" })).text).toBe("Sunny");
    expect(idsOf(agent)[1]).toEqual(["context-1", "task-1"]);
  });

  test.each([
    [-32004, "Not supported"],
    [-32602, "Task task-1 is in terminal state: completed"],
    [-32600, "Task task-1 cannot be modified"],
    [-32001, "Task not found"],
  ])("go on in the context where a finished task is refused with %d", async (code, words) => {
    const agent = await peer({
      on: { SendMessage: [refuse(code, words), completes("ok")], GetTask: answer(completed("old")) },
    });
    expect((await nodeFor(agent.origin).run({ contextId: "context-1", taskId: "task-1" })).text).toBe("ok");
    expect(idsOf(agent)).toEqual([
      ["context-1", "task-1"],
      ["context-1", undefined],
    ]);
  });

  test("do not leave a waiting task over a refusal of something else", async () => {
    const agent = await peer({
      on: { SendMessage: refuse(-32602, "Not a city"), GetTask: answer(taskIn("INPUT_REQUIRED")) },
    });
    expect((await failureOf(nodeFor(agent.origin).run({ contextId: "context-1", taskId: "task-1" }))).reason).toBe(
      "Not a city",
    );
    expect(agent.messages()).toHaveLength(1);
  });

  test("carry on through the rounds of a WhileTask", async () => {
    const agent = await peer({ on });
    await new Workflow()
      .while({ condition: () => true, maxIterations: 3 })
      .a2aAgent({ agentUrl: agent.origin, prompt: "go" })
      .endWhile()
      .run();
    expect(idsOf(agent)).toEqual([NONE, ["context-1", undefined], ["context-1", undefined]]);
  });
});

describe("a question with onInputRequired: ask", () => {
  const SendMessage = [asks("Where?"), asks("When?"), completes("Sunny")];
  const asking = (agent) =>
    nodeFor(agent.origin, { onInputRequired: "ask" }, { prompt: "Weather", data: { unit: "C" } });

  test("goes to a person, whose answer alone goes back on the same task", async () => {
    const [agent, { registry, questions }] = [await peer({ on: { SendMessage } }), person("Oslo", "Today")];
    expect((await asking(agent).run({}, { registry })).text).toBe("Sunny");
    expect(questions).toEqual(["Where?", "When?"]);
    expect(agent.messages()[1]).toMatchObject({ taskId: "task-1", parts: [{ text: "Oslo" }] });
  });

  test("reaches the run's connector from inside a loop", async () => {
    const [agent, { registry, questions }] = [await peer({ on: { SendMessage } }), person("Oslo", "Today")];
    const loop = new WhileTask({ condition: () => false, maxIterations: 1 });
    loop.subGraph.addTask(asking(agent));
    expect((await loop.run({}, { registry })).text).toBe("Sunny");
    expect(questions).toHaveLength(2);
  });

  test("comes out on the ports where the person declines", async () => {
    const reply = await asking(await peer({ on: { SendMessage } })).run({}, { registry: person().registry });
    expect(reply).toMatchObject({ text: "Where?", taskState: "TASK_STATE_INPUT_REQUIRED" });
  });

  test("ends at an abort, and cancels the task, though the connector takes no notice", async () => {
    const [agent, { registry }] = [await peer({ on: { SendMessage } }), person()];
    const node = asking(agent);
    registry.get(HUMAN_CONNECTOR).send = () => new Promise(() => node.abort());
    expect((await failureOf(node.run({}, { registry }))).name).toBe(TaskAbortedError.type);
    expect(agent.to("CancelTask")).toHaveLength(1);
  });

  test("with nobody to ask fails, and cancels the task", async () => {
    const agent = await peer({ on: { SendMessage } });
    expect((await failureOf(asking(agent).run())).message).toMatch(/HUMAN_CONNECTOR.*Where\?/);
    expect(agent.to("CancelTask")).toHaveLength(1);
  });
});

describe("in a graph", () => {
  test("text streams while the agent is still writing, and working updates are progress", async () => {
    const seen = Promise.withResolvers();
    const steps = [
      OPENED,
      becomes("WORKING", agentSays("Looking")),
      writes("a", "o"),
      () => seen.promise,
      appends("a", "k"),
      becomes("COMPLETED"),
    ];
    const node = nodeFor((await peer({ on: { SendStreamingMessage: events(steps) } })).origin);
    const progress = [];
    node.on("progress", (_, message) => message && progress.push(message));
    const graph = graphOf(node);
    graph.subscribeToTaskStreaming({ onStreamChunk: seen.resolve });
    expect((await graph.run())[0].data).toEqual({ text: "ok", deltas: ["o", "k"] });
    expect(progress).toEqual(["Looking"]);
  });

  test("a replaced draft reaches no node downstream", async () => {
    let seen = Promise.withResolvers();
    const steps = [
      OPENED,
      writes("a", "dra"),
      appends("a", "ft"),
      () => seen.promise,
      writes("a", "final"),
      becomes("COMPLETED"),
    ];
    const { origin } = await peer({ on: { SendStreamingMessage: events(steps) } });
    const graph = graphOf(nodeFor(origin));
    graph.subscribeToTaskStreaming({ onStreamChunk: () => seen.resolve() });
    const { text, deltas } = (await graph.run())[0].data;
    expect([text, deltas.join("")]).toEqual(["final", "final"]);

    seen = Promise.withResolvers();
    const workflow = new Workflow().a2aAgent({ agentUrl: origin, prompt: "go" }).output();
    workflow.graph.subscribeToTaskStreaming({ onStreamChunk: () => seen.resolve() });
    expect((await workflow.run()).text).toBe("final");
  });

  test("a failure mid-stream fails the graph", async () => {
    const SendStreamingMessage = events([OPENED, writes("a", "half"), becomes("FAILED", agentSays("quota"))]);
    const error = await failureOf(graphOf(nodeFor((await peer({ on: { SendStreamingMessage } })).origin)).run());
    expect(error.reason).toBe("quota");
  });

  const containers = [
    ["group", () => new GraphAsTask()],
    ["loop", () => new WhileTask({ condition: () => false, maxIterations: 1 })],
  ];

  test.each(containers)("a failure mid-stream inside a %s fails the graph, and nothing else", async (_, make) => {
    const SendStreamingMessage = events([OPENED, writes("a", "half"), becomes("FAILED", agentSays("quota"))]);
    const container = make();
    container.subGraph.addTask(nodeFor((await peer({ on: { SendStreamingMessage } })).origin));
    // A rejection left unhandled fails the test too.
    expect((await failureOf(graphOf(container).run())).reason).toBe("quota");
  });

  test.each(containers)("an abort mid-stream inside a %s ends the graph and cancels the task", async (_, make) => {
    const agent = await peer({ on: { SendStreamingMessage: events([OPENED, writes("a", "half")], "stay") } });
    const [container, node, stop] = [make(), nodeFor(agent.origin), new AbortController()];
    container.subGraph.addTask(node);
    node.once("stream_chunk", () => setTimeout(() => stop.abort()));
    const error = await failureOf(graphOf(container).run({}, { parentSignal: stop.signal }));
    expect(error.name).toBe(TaskAbortedError.type);
    await until(() => agent.to("CancelTask").length === 1);
  });

  test("an abort mid-stream closes the request and cancels the remote task", async () => {
    const agent = await peer({ on: { SendStreamingMessage: events([OPENED, writes("a", "half")], "stay") } });
    const graph = graphOf(nodeFor(agent.origin, { timeout: 60_000 }));
    const stop = new AbortController();
    graph.subscribeToTaskStreaming({ onStreamChunk: () => setTimeout(() => stop.abort()) });
    const error = await failureOf(graph.run({}, { parentSignal: stop.signal }));
    expect(error.name).toBe(TaskAbortedError.type);
    expect(agent.to("CancelTask")).toHaveLength(1);
    await until(() => agent.to("SendStreamingMessage")[0].closed);
  });

  test("the builder passes text to another agent, but not the first one's ids", async () => {
    const [first, second] = [await peer({ on: { SendMessage: asks("Where?") } }), await peer({ on })];
    await new Workflow().a2aAgent({ agentUrl: first.origin, prompt: "go" }).a2aAgent({ agentUrl: second.origin }).run();
    expect(second.messages()[0].parts).toEqual([{ text: "Where?" }]);
    expect(idsOf(second)).toEqual([NONE]);
  });

  const ONCE = { condition: () => false, maxIterations: 1 };
  test.each([
    ["into a loop", (from, to) => new Workflow().a2aAgent(from).while(ONCE).a2aAgent(to).endWhile()],
    ["out of a loop", (from, to) => new Workflow().while(ONCE).a2aAgent(from).endWhile().a2aAgent(to)],
    ["into a group", (from, to) => new Workflow().a2aAgent(from).group().a2aAgent(to).endGroup()],
  ])("one agent's ids do not follow its text %s", async (_, build) => {
    const [first, second] = [await peer({ on }), await peer({ on })];
    await build({ agentUrl: first.origin, prompt: "go" }, { agentUrl: second.origin }).run();
    expect(second.messages()[0].parts).toEqual([{ text: "ok" }]);
    expect(idsOf(second)).toEqual([NONE]);
  });

  const [A, B] = [{ base64: "AAAA" }, { base64: "BBBB" }];
  test.each([
    ["no files", undefined, ["a", "b"]],
    ["the same files", [A], ["a AAAA", "b AAAA"]],
    ["files of its own", [[A], [B]], ["a AAAA", "b BBBB"]],
  ])("a map sends each prompt, with %s", async (_, files, heard) => {
    const agent = await peer({ on });
    const workflow = new Workflow().map({ maxIterations: 5 }).a2aAgent({ agentUrl: agent.origin }).endMap();
    expect((await workflow.run({ prompt: ["a", "b"], files })).text).toEqual(["ok", "ok"]);
    const said = agent.messages().map(({ parts }) => parts.map(({ text, raw }) => text ?? raw).join(" "));
    expect(said.sort()).toEqual(heard);
  });

  test("the builder keeps the conversation with one agent, under any of its URLs", async () => {
    const agent = await peer({ on });
    await new Workflow()
      .a2aAgent({ agentUrl: agent.origin, prompt: "go" })
      .a2aAgent({ agentUrl: agent.origin + CARD_PATH })
      .run();
    expect(idsOf(agent)).toEqual([NONE, ["context-1", undefined]]);
  });

  test("the builder throws where it would drop the node", () => {
    expect(() => new Workflow().a2aAgent({ agentUrl: "https://a.example" }).a2aAgent({})).toThrow(WorkflowError);
  });

  test("a saved workflow loads and runs, and takes a contextId", async () => {
    registerBaseTasks();
    registerA2ATasks();
    for (const type of [InputTask, OutputTask]) TaskRegistry.registerTask(type);
    const agent = await peer({ on });
    const saved = JSON.stringify(new Workflow().a2aAgent({ agentUrl: agent.origin }, { timeout: 9000 }).toJSON());
    const [{ data }] = await createGraphFromGraphJSON(JSON.parse(saved)).run({ prompt: "hi", contextId: "mine" });
    expect(data).toMatchObject({ text: "ok", taskState: "TASK_STATE_COMPLETED" });
    expect(idsOf(agent)).toEqual([["mine", undefined]]);
  });

  test("it is never cached, whatever its config says", () => {
    expect(nodeFor("https://a.example", { cacheable: true }).cacheable).toBe(false);
  });
});

describe("bad input", () => {
  test.each([
    [{}, /nothing to send/],
    [{ prompt: 5 }, /"prompt".*string, not number/],
    [{ files: [{ name: "a" }] }, /files\[0\]/],
    [{ files: [{ base64: "data:text/plain;base64,aGk=" }] }, /plain base64/],
    [{ agentUrl: undefined, prompt: "hi" }, /needs an agentUrl/],
  ])("%j is named, and nothing is sent", async (input, words) => {
    const agent = await peer({ on });
    expect((await failureOf(nodeFor(agent.origin, {}, input).run())).message).toMatch(words);
    expect(agent.messages()).toEqual([]);
  });

  test("a second run while one is streaming is refused", async () => {
    const node = nodeFor(
      (await peer({ on: { SendStreamingMessage: events([OPENED, writes("a", "o")], "stay") } })).origin,
    );
    const first = failureOf(node.run());
    await node.waitOn("stream_chunk");
    expect((await failureOf(node.run())).message).toMatch(/already running/);
    node.abort();
    await first;
  });
});

test.each([
  ["a timeout", answer(taskIn("WORKING"))],
  ["losing touch", page(403, "")],
])("waiting for a task that was left after %s does not send the saved prompt again", async (_, GetTask) => {
  const agent = await peer({ on: { SendMessage: answer(OPENED), GetTask } });
  const node = nodeFor(agent.origin, { timeout: 1000, onTimeout: "leave" });
  const { taskId } = await node.run().catch((error) => error);
  agent.script.on = { ...agent.script.on, GetTask: answer(completed("done")) };
  expect((await node.run({ taskId })).text).toBe("done");
  expect(agent.messages()).toHaveLength(1);
});
