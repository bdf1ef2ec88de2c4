import { createGraphFromGraphJSON } from "@workglow/task-graph";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadTasks } from "../../src/cli/load-tasks.ts";
import { agentUrlIn } from "../../src/studio/editor/agent-node.ts";
import { changeBoundaryPort, refusePortName, removeBoundaryPort } from "../../src/studio/editor/boundary.ts";
import { extract, insert, remove } from "../../src/studio/editor/edit.ts";
import { readField, textOfValue } from "../../src/studio/editor/field-text.ts";
import { record, redo, startHistory, undo } from "../../src/studio/editor/history.ts";
import { layOut, placeNewNodes } from "../../src/studio/editor/layout.ts";
import { portsOfGraph } from "../../src/studio/editor/ports.ts";
import { outcomeOf } from "../../src/studio/editor/values.ts";
import { connect, type End, faultOfWire, refuseWire } from "../../src/studio/editor/wiring.ts";
import { type Graph, positionOf } from "../../src/studio/graph/graph.ts";
import { shapeOf } from "../../src/studio/server/catalog.ts";
import { graphOf } from "../support/studio.ts";

await loadTasks();

const NODES = [
  { id: "in", type: "InputTask" },
  { id: "upper", type: "StringUpperCaseTask" },
  { id: "trim", type: "StringTrimTask" },
  { id: "add", type: "ScalarAddTask" },
  { id: "regex", type: "RegexTask" },
  { id: "regex2", type: "RegexTask" },
  { id: "join", type: "StringJoinTask" },
  { id: "out", type: "OutputTask" },
];

const end = (text: string): End => ({ node: text.split(".")[0] ?? "", port: text.split(".")[1] });
const portsOf = (graph: Graph) => portsOfGraph(graph, shapeOf);
const refusal = (graph: Graph, from: string, to: string) => refuseWire(graph, portsOf(graph), end(from), end(to));
const wired = (graph: Graph, from: string, to: string) => connect(graph, portsOf(graph), end(from), end(to));
const wiresOf = (graph: Graph) =>
  graph.dataflows.map(
    (wire) => `${wire.sourceTaskId}.${wire.sourceTaskPortId} > ${wire.targetTaskId}.${wire.targetTaskPortId}`,
  );

describe("wires", () => {
  test("a wire between types that do not fit is refused, with both types", () => {
    expect(refusal(graphOf(NODES), "upper.text", "add.a")).toBe("text gives string, but a takes number.");
    expect(refusal(graphOf(NODES), "upper.text", "trim.text")).toBeUndefined();
  });

  test("a wire cannot close a loop, however long", () => {
    const graph = graphOf(NODES, "upper.text > trim.text", "trim.text > regex.value", "regex.matches > join.texts");
    expect(refusal(graph, "join.text", "upper.text")).toMatch(/loop/);
    expect(refusal(graph, "upper.text", "upper.text")).toMatch(/itself/);
  });

  test("a new wire takes the place of the old one, except at an array, which gathers them", () => {
    const replaced = wired(graphOf(NODES, "upper.text > trim.text"), "join.text", "trim.text");
    expect(wiresOf(replaced)).toEqual(["join.text > trim.text"]);
    const gathered = wired(graphOf(NODES, "regex.matches > join.texts"), "regex2.matches", "join.texts");
    expect(wiresOf(gathered)).toEqual(["regex.matches > join.texts", "regex2.matches > join.texts"]);
    expect(wired(gathered, "regex2.matches", "join.texts")).toBe(gathered);
  });

  test("a wire to “new port” names and types the port after its other end", () => {
    const graph = wired(wired(wired(graphOf(NODES), "in", "add.a"), "upper.text", "out"), "trim.text", "out");
    expect(wiresOf(graph)).toEqual(["in.a > add.a", "upper.text > out.text", "trim.text > out.text_2"]);
    expect(graph.tasks[0]?.config?.outputSchema).toMatchObject({
      properties: { a: { type: "number" } },
      required: ["a"],
    });
    expect(refusal(graph, "in", "out")).toMatch(/named port/);
  });

  test("a wire to a port that the node does not have says so", () => {
    const graph = graphOf(NODES, "upper.text > trim.gone", "upper.* > join.*");
    expect(graph.dataflows.map((wire) => faultOfWire(wire, portsOf(graph)))).toEqual([
      "The node has no port named gone.",
      undefined,
    ]);
  });

  test("a node of an unknown type has the ports that its wires name", () => {
    const graph = graphOf([...NODES, { id: "odd", type: "Odd" }], "upper.text > odd.words", "odd.count > add.a");
    const ports = portsOf(graph).get("odd");
    expect([ports?.inputs.ports[0]?.name, ports?.outputs.ports[0]?.name]).toEqual(["words", "count"]);
    expect(graph.dataflows.map((wire) => faultOfWire(wire, portsOf(graph)))).toEqual([undefined, undefined]);
  });
});

describe("an input node's ports", () => {
  const graph = wired(graphOf([{ ...NODES[0], defaults: { a: 2 } }, ...NODES.slice(1)]), "in", "add.a");

  test("a renamed port keeps its wires and its value", () => {
    const renamed = changeBoundaryPort(graph, "in", "a", { name: "price", schema: { type: "number" }, required: true });
    expect(wiresOf(renamed)).toEqual(["in.price > add.a"]);
    expect(renamed.tasks[0]?.defaults).toEqual({ price: 2 });
  });

  test("a port of another type loses its value, and its wire says that it no longer fits", () => {
    const changed = changeBoundaryPort(graph, "in", "a", { name: "a", schema: { type: "string" }, required: true });
    expect(changed.tasks[0]?.defaults).toEqual({});
    expect(changed.dataflows.map((wire) => faultOfWire(wire, portsOf(changed)))).toEqual([
      "a gives string, but a takes number.",
    ]);
  });

  test("a first port does not cut off the wires that a node with no schema already has", async () => {
    const nodes = [{ ...NODES[1], defaults: { text: "a" } }, { ...NODES[2], defaults: { text: " b " } }, NODES[7]];
    const grown = wired(graphOf(nodes, "upper.text > out.loud"), "trim.text", "out");
    expect((await createGraphFromGraphJSON(grown).run())[0]?.data).toEqual({ loud: "A", text: "b" });
  });

  test("a removed port takes its wires with it", () => {
    expect(removeBoundaryPort(graph, "in", "a").dataflows).toEqual([]);
  });

  test.each(["", "*", "1st", "a b", "__proto__", "constructor", "taken"])("a port cannot be named “%s”", (name) => {
    expect(refusePortName(name, [{ name: "taken" }])).toBeTypeOf("string");
  });
});

describe("editing", () => {
  const graph = graphOf(NODES, "upper.text > trim.text", "trim.text > out.text");

  test("a copy has new ids, and only the wires within it", () => {
    const copy = insert(graph, extract(graph, new Set(["upper", "trim"])), { x: 5, y: 5 }, new Set(["string-trim"]));
    expect(copy.ids).toEqual(["string-upper-case", "string-trim-2"]);
    expect(wiresOf(copy.graph).slice(2)).toEqual(["string-upper-case.text > string-trim-2.text"]);
  });

  test("a deleted node takes its wires, also where ids are numbers", () => {
    const dataflows = [{ sourceTaskId: 1, sourceTaskPortId: "a", targetTaskId: 2, targetTaskPortId: "a" }];
    const numbered = { tasks: [1, 2].map((id) => ({ id, type: "DelayTask" })), dataflows };
    expect(remove(numbered, new Set(["1"]))).toEqual({ tasks: [{ id: 2, type: "DelayTask" }], dataflows: [] });
  });

  test("typing in one field is one step to undo, and an edit after undo drops what could be redone", () => {
    const typed = record(record(record(startHistory(""), "a", "name"), "ab", "name"), "ab!", "other");
    expect([undo(typed).present, undo(undo(typed)).present, redo(undo(typed)).present]).toEqual(["ab", "", "ab!"]);
    expect(redo(record(undo(typed), "new")).present).toBe("new");
  });

  test.each([
    [" https://a.example/x \n", "https://a.example/x"],
    ["localhost:8789", "http://localhost:8789"],
    ["${DESK_URL}/a2a", "${DESK_URL}/a2a"],
    ["javascript:alert(1)", undefined],
    ["hello", undefined],
  ])("the pasted text %j is the agent %j", (text, url) => {
    expect(agentUrlIn(text)).toBe(url);
  });
});

describe("layout", () => {
  const size = () => ({ width: 200, height: 100 });

  test("every wire runs left to right, and no node covers another", async () => {
    const pairs = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 14 });
    const property = fc.property(pairs, (given) => {
      const links = given.filter(([from, to]) => from < to);
      const graph = graphOf(NODES, ...links.map(([from, to]) => `${NODES[from]?.id}.x > ${NODES[to]?.id}.x`));
      const at = layOut(graph, size).tasks.map((node) => positionOf(node) ?? { x: Number.NaN, y: Number.NaN });
      for (const [from, to] of links) expect(at[to].x - at[from].x).toBeGreaterThan(200);
      for (const a of at) expect(at.filter((b) => Math.abs(a.x - b.x) < 200 && Math.abs(a.y - b.y) < 100)).toEqual([a]);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("branches lie in the order in which they were wired", () => {
    const [, upper, trim] = layOut(graphOf(NODES.slice(0, 3), "in.a > upper.text", "in.b > trim.text"), size).tasks.map(
      positionOf,
    );
    expect(upper?.y).toBeLessThan(trim?.y ?? 0);
  });

  test("a node with no position is placed below those that have one, which stay", () => {
    const placed = { id: "__proto__", type: "DelayTask", config: { extras: { position: { x: 7, y: 9 }, mine: 1 } } };
    const [kept, added] = placeNewNodes(graphOf([placed, { id: "constructor", type: "DelayTask" }]), size).tasks;
    expect(kept).toBe(placed);
    expect(added && positionOf(added)?.y).toBeGreaterThan(109);
  });
});

describe("fields", () => {
  test.each([
    ["5", { type: "string" }, { value: "5" }],
    ["5", { type: "number" }, { value: 5 }],
    ["", { type: "number" }, { value: undefined }],
    ["1.5", { type: "integer" }, { problem: "Write a whole number." }],
    ["[1,] // mine", { type: "array" }, { value: [1] }],
    ["{}", { type: "array" }, { problem: "Write JSON of the type array." }],
    ["llama3.2", { anyOf: [{ type: "string" }, { type: "object" }] }, { value: "llama3.2" }],
    ['{"name":"m"}', { anyOf: [{ type: "string" }, { type: "object" }] }, { value: { name: "m" } }],
  ])("%j under %j reads as %j", (text, schema, reading) => {
    expect(readField(text, schema)).toEqual(reading);
  });

  test("any value that a field shows reads back as itself", async () => {
    const values = fc
      .jsonValue()
      .map((value) => JSON.parse(JSON.stringify(value)))
      .filter((value) => value !== "");
    const readsBack = fc.property(
      values,
      (value) => void expect(readField(textOfValue(value, {}), {})).toEqual({ value }),
    );
    await fc.assert(readsBack, { seed: 1, numRuns: 200 });
  });
});

test("an answer is sorted into text, files, values and bookkeeping; data with a url is no file", () => {
  const file = { name: "a.png", mediaType: "image/png", base64: "AA==" };
  const link = { name: "Docs", url: "https://docs.example" };
  expect(outcomeOf({ text: "hi", files: [file], data: {}, link, taskState: "DONE", statusText: "" })).toEqual({
    text: "hi",
    files: [file],
    values: { link },
    details: { taskState: "DONE" },
  });
});
