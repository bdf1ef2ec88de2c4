import { createGraphFromGraphJSON } from "@workglow/task-graph";
import * as fc from "fast-check";
import { lastValueFrom } from "rxjs";
import { describe, expect, test } from "vitest";
import { loadTasks } from "../../src/cli/load-tasks.ts";
import { loadGraph } from "../../src/run/index.ts";
import { changeBoundaryPort } from "../../src/studio/editor/boundary.ts";
import { asDrawn, asSaved } from "../../src/studio/editor/drawn.ts";
import { addNode, remove, updateNode, withField } from "../../src/studio/editor/edit.ts";
import { wrapInForEach } from "../../src/studio/editor/for-each.ts";
import { changeAt } from "../../src/studio/editor/nesting.ts";
import { labelOf, portsOfGraph } from "../../src/studio/editor/ports.ts";
import { boundaryNode, starterOf } from "../../src/studio/editor/starters.ts";
import { TEMPLATES } from "../../src/studio/editor/templates.ts";
import { connect, type End, refuseWire } from "../../src/studio/editor/wiring.ts";
import { movable, moveInto, refuseMove, wrap } from "../../src/studio/editor/wrap.ts";
import { findNode, type Graph, wireId } from "../../src/studio/graph/graph.ts";
import { shapeOf } from "../../src/studio/server/catalog.ts";
import type { Json } from "../support/http-agent.ts";
import { startRawServer, toolOf } from "../support/mcp-servers.ts";
import { startScriptedModel, transcriptOf } from "../support/scripted-model.ts";
import { agentNode, graphOf } from "../support/studio.ts";
import { downUrl, startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";

await loadTasks();
const { keep, setEnv } = useTeardown();

const end = (text: string): End => ({ node: text.split(".")[0] ?? "", port: text.split(".")[1] });
const portsOf = (graph: Graph) => portsOfGraph(graph, shapeOf);
const refusal = (graph: Graph, from: string, to: string) => refuseWire(graph, portsOf(graph), end(from), end(to));

function wired(graph: Graph, ...wires: string[]): Graph {
  return wires.reduce((before, wire) => {
    const [from = "", to = ""] = wire.split(" > ");
    expect(refusal(before, from, to)).toBeUndefined();
    return connect(before, portsOf(before), end(from), end(to));
  }, graph);
}

async function resultOf(graph: Graph): Promise<Json> {
  const outcome: Json = await lastValueFrom(loadGraph(asSaved(graph), { source: "The graph" }).run({}));
  if (outcome.type !== "completed") throw outcome.error;
  return outcome.output;
}

const starter = (id: string, type: string, defaults?: Json): Json => ({
  id,
  ...starterOf(type),
  ...(defaults && { defaults }),
});
const OUT = { id: "out", type: "OutputTask" };

describe("containers", () => {
  test("a Loop offers a port that tells whether its rounds ran out", async () => {
    const graph = graphOf([starter("loop", "WhileTask"), OUT]);
    expect(portsOf(graph).get("loop")?.outputs.ports).toMatchObject([
      { name: "count" },
      { name: "reachedLimit", schema: { type: "boolean" } },
    ]);
    expect(await resultOf(wired(graph, "loop.reachedLimit > out"))).toEqual({ reachedLimit: false });
  });

  test.each([
    ["MapTask", { item: [1, "a"] }, { result: [1, "a"] }],
    ["GraphAsTask", { value: "a" }, { result: "a" }],
    ["WhileTask", {}, { count: 3 }],
    ["ConditionalTask", { value: false }, { value_else: false }],
  ])("a new %s runs as it is", async (type, values, result) => {
    expect(await resultOf(graphOf([starter("new", type, values)]))).toEqual(result);
  });

  const SUMS = graphOf(
    [
      boundaryNode("InputTask", { a: { type: "number" } }, { a: 3 }),
      { id: "p", type: "ScalarAddTask", defaults: { a: 10, b: 20 } },
      { id: "q", type: "ScalarMultiplyTask", defaults: { b: 7 } },
      { id: "r", type: "ScalarSubtractTask" },
      { id: "s", type: "ScalarSumTask" },
      { id: "idle", type: "ScalarAbsTask" },
      OUT,
    ],
    ...["input.a > q.a", "p.result > r.a", "q.result > r.b", "r.result > s.values", "input.a > s.values"],
    ...["q.result > idle.value", "s.result > out.sum", "q.result > out.product"],
  );

  test("whatever is wrapped in groups or moved into them, the graph gives the same result", async () => {
    const step = fc.tuple(fc.subarray([0, 1, 2, 3, 4, 5, 6], { minLength: 1, maxLength: 4 }), fc.boolean());
    let changes = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
      let graph: Graph = SUMS;
      for (const [at, [picked, movesIn]] of steps.entries()) {
        const ids = movable(graph, new Set(picked.map((index) => String(graph.tasks[index]?.id))));
        const group = movesIn ? graph.tasks.find((node) => node.subgraph && !ids.has(String(node.id))) : undefined;
        if (refuseMove(graph, ids, group)) continue;
        changes++;
        graph = group
          ? moveInto(graph, portsOf(graph), ids, String(group.id))
          : wrap(graph, portsOf(graph), ids, "GraphAsTask", `g${at}`);
      }
      expect(await resultOf(graph)).toEqual({ sum: 12, product: 21 });
    });
    await fc.assert(property, { seed: 7, numRuns: 80 });
    expect(changes).toBeGreaterThan(50);
  });

  test("a wrap that would make a cycle, or cut a way off from its If, is refused", () => {
    expect(refuseMove(SUMS, new Set(["q", "s"]))).toMatch(/in between/);
    const branching = graphOf([starter("if", "ConditionalTask"), OUT], "if.value_1 > out.yes");
    expect(refuseMove(branching, new Set(["if"]))).toMatch(/A way of an If/);
  });

  test.each(["result", "start"])("a wrapped Loop feeds each round's result to the next, from %s", async (port) => {
    const input = boundaryNode("InputTask", { [port]: { type: "number" } }, { [port]: 1 });
    const graph = graphOf(
      [input, { id: "twice", type: "ScalarMultiplyTask", defaults: { b: 2 } }, OUT],
      `input.${port} > twice.a`,
      "twice.result > out.n",
    );
    expect(await resultOf(wrap(graph, portsOf(graph), new Set(["twice"]), "WhileTask", "loop"))).toEqual({ n: 8 });
  });

  describe("a wrap in For each runs as it lands", () => {
    const TEXT = { text: { type: "string" } };
    const [upper, trim] = [starter("upper", "StringUpperCaseTask"), starter("trim", "StringTrimTask")];
    const [input, output] = [boundaryNode("InputTask", TEXT, { text: "a" }), boundaryNode("OutputTask", TEXT)];
    const wrapped = (graph: Graph): Graph =>
      wrapInForEach(graph, portsOf(graph), new Set(["upper"]), "each", { isOutermost: true, spent: new Set() });
    const withTwo = (graph: Graph): Graph =>
      updateNode(graph, "input", (node) => withField(node, "defaults", "text", ["a", "b"]));

    test("the Input's and Output's ports become lists", async () => {
      const graph = wrapped(graphOf([input, upper, output], "input.text > upper.text", "upper.text > output.text"));
      expect(await resultOf(graph)).toEqual({ text: ["A"] });
      expect(await resultOf(withTwo(graph))).toEqual({ text: ["A", "B"] });
    });

    test("a text port gets the results joined", async () => {
      const graph = wrapped(graphOf([input, upper, trim], "input.text > upper.text", "upper.text > trim.text"));
      expect(await resultOf(withTwo(graph))).toEqual({ text: "A\n\nB" });
    });

    test("a value on the node becomes the first item", async () => {
      const graph = wrapped(graphOf([{ ...upper, defaults: { text: "a" } }, output], "upper.text > output.text"));
      expect(findNode(graph, "each")?.defaults).toEqual({ item: ["a"] });
      expect(await resultOf(graph)).toEqual({ text: ["A"] });
    });

    test("a port that feeds another node too keeps its type", () => {
      const graph = graphOf([input, upper, trim], "input.text > upper.text", "input.text > trim.text");
      expect(findNode(wrapped(graph), "input")).toEqual(input);
    });
  });

  test("nodes with no wires out run when they are wrapped", async () => {
    const graph = graphOf([{ id: "trim", type: "StringTrimTask", defaults: { text: " a " } }]);
    for (const type of ["GraphAsTask", "WhileTask"])
      expect(await resultOf(wrap(graph, portsOf(graph), new Set(["trim"]), type, "new"))).toEqual({ text: "a" });
  });

  test("a port that is renamed inside keeps its wires and its value outside", async () => {
    const graph = graphOf([starter("each", "MapTask", { item: ["a"] }), OUT], "each.result > out.all");
    const renamed = changeAt(graph, ["each"], (inner) =>
      changeBoundaryPort(inner, "input", "item", { name: "city", schema: {}, required: false }),
    );
    const twice = changeAt(renamed, ["each"], (inner) =>
      changeBoundaryPort(inner, "output", "result", { name: "town", schema: {}, required: false }),
    );
    expect(await resultOf(twice)).toEqual({ all: ["a"] });
  });
});

describe("ways", () => {
  const input = boundaryNode("InputTask", { n: { type: "number" } }, { n: 0 });
  const branching = graphOf(
    [input, starter("if", "ConditionalTask"), starter("trim", "StringTrimTask"), OUT],
    "input.n > if.value",
  );

  test("an If's ports are labelled by their way, and typed by what comes in", () => {
    expect(portsOf(branching).get("if")?.outputs.ports.map(labelOf)).toEqual(["true value", "false value"]);
    expect(portsOf(branching).get("if")?.outputs.ports[0]?.schema).toEqual({ type: "number" });
  });

  test("a number goes to a text port as its digits", async () => {
    expect(await resultOf(wired(branching, "if.value_else > trim.text", "trim.text > out"))).toEqual({ text: "0" });
  });

  test("wires from different ways share a port, while a wire that may be live beside them replaces them", async () => {
    const merged = wired(remove(branching, new Set(["trim"])), "if.value_else > out", "if.value_1 > out.value");
    expect(await resultOf(merged)).toEqual({ value: 0 });
    expect(merged.dataflows).toHaveLength(3);
    expect(wired(merged, "input.n > out.value").dataflows).toHaveLength(2);
  });

  test("an error wire gives a text port the message", async () => {
    const graph = graphOf([agentNode("desk", await downUrl(), "hi"), starter("upper", "StringUpperCaseTask"), OUT]);
    const { text } = await resultOf(
      wired(graph, "desk.text > out", "desk.[error] > upper.text", "upper.text > out.text"),
    );
    expect(text).toMatch(/^[^a-z]*127\.0\.0\.1[^a-z]*$/);
  });
});

describe("tools", () => {
  const model = (defaults: Json = {}): Json => ({
    id: "model",
    type: "AgentTask",
    defaults: { prompt: "Go.", ...defaults },
  });

  test("an MCP node gives the model its one tool, and is called only by the model", async () => {
    const shop = await keep(startRawServer({ "tools/list": () => ({ tools: [toolOf("pay"), toolOf("refund")] }) }));
    const llm = await keep(
      startScriptedModel(({ tools = [] }, index) =>
        index ? "Paid." : { toolCalls: tools.map((tool) => tool.function) },
      ),
    );
    const tool = { id: "pay", type: "McpToolTask", config: { mcp: shop.url, tool: "pay" } };
    const graph = wired(graphOf([model({ model: llm.model }), tool]), "pay.[tool] > model.tools");
    expect((await resultOf(graph)).text).toBe("Paid.");
    expect(shop.got("tools/call").map(({ params }) => params?.name)).toEqual(["pay"]);
  });

  test("the file has a plain entry, whose hand-made changes the canvas keeps", () => {
    const headers = { Authorization: "Bearer ${DESK}" };
    const nodes = [model({ tools: ["DelayTask"] }), agentNode("desk", "https://a.example", undefined, { headers })];
    const saved: Json = asSaved(wired(graphOf(nodes), "desk.[tool] > model.tools"));
    expect(createGraphFromGraphJSON(saved).getTasks()).toHaveLength(1);
    expect(saved.tasks[0].defaults.tools).toEqual(["DelayTask", { agent: "https://a.example", headers }]);
    Object.assign(saved.tasks[0].defaults.tools[1], { timeout: 5, requiresApproval: true });
    const drawn = asDrawn(saved);
    expect(asSaved(drawn)).toEqual(saved);
    const unwired = asSaved(remove(drawn, new Set(drawn.dataflows.map(wireId))));
    expect(findNode(unwired, "model")?.defaults?.tools).toEqual(["DelayTask"]);
    expect(findNode(unwired, "desk")?.config).toMatchObject({ headers, timeout: 5 });
  });

  test("a node that has a value or a wire which the model would ignore is refused", () => {
    const graph = graphOf([model(), { ...agentNode("desk", ""), defaults: { data: { limit: 5 } } }, OUT]);
    expect(refusal(graph, "desk.[tool]", "model.tools")).toMatch(/would not use this node's data/);
    expect(refusal(wired(graph, "desk.text > out"), "desk.[tool]", "model.tools")).toMatch(/a step or a tool/);
    expect(refusal(graph, "desk.[tool]", "model.prompt")).toMatch(/tools port/);
  });
});

test("a note is no task, at any depth", async () => {
  const note = { id: "note", type: "StickyNote", config: { text: "Why" } };
  const graph = graphOf([starter("group", "GraphAsTask", { value: 1 })]);
  const noted: Json = [[], ["group"]].reduce(
    (whole, path) => changeAt(whole, path, (each) => addNode(each, note)),
    graph,
  );
  expect(noted.tasks[0].subgraph.stickyNotes).toEqual([{ id: "note", text: "Why" }]);
  expect(createGraphFromGraphJSON(noted).getTasks()).toHaveLength(1);
  expect(await resultOf(noted)).toEqual({ result: 1 });
});

test("the templates that need agents and a model run once they have them", async () => {
  const currency = await keep(startTalkingPeer({ name: "Currency" }, () => "Yen."));
  const news = await keep(startTalkingPeer({ name: "News" }, () => "Sun."));
  const call = (name: string) => ({ name, args: { task: "?" } });
  const llm = await keep(
    startScriptedModel(({ tools = [] }, index) =>
      index ? "Both." : { toolCalls: tools.map((tool) => call(tool.function.name)) },
    ),
  );
  setEnv({ CURRENCY_URL: currency.url, NEWS_URL: news.url, MODEL: "scripted", OPENAI_BASE_URL: llm.baseUrl });
  const needy = TEMPLATES.filter(({ needs }) => needs);
  expect(await Promise.all(needy.map(({ graph }) => resultOf(graph)))).toEqual([
    { text: "Yen.\n\nSun." },
    { text: "Both." },
  ]);
  expect(transcriptOf(llm.requests[1]).join()).toMatch(/Yen\..*Sun\./s);
});
