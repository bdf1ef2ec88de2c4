import { afterAll, beforeAll, expect, test } from "vitest";
import { startA2AHttpServer } from "../../src/server/index.ts";
import { starterOf } from "../../src/studio/editor/starters.ts";
import type { Json } from "../support/http-agent.ts";
import { agentNode, apiOf, graphOf, openStudio, type StudioApi, type TestStudio } from "../support/studio.ts";

let studio: TestStudio;
let api: StudioApi;
beforeAll(async () => {
  studio = await openStudio({ "rows.csv": "a,b\r\n1,é\r\n" });
  api = await apiOf(studio);
});
afterAll(() => studio.close());

const problemsOf = async (graph: Json): Promise<Json> => (await api.call("problems", { graph })).result;
const input = { id: "in", type: "InputTask", defaults: { a: 1 } };
const add = (defaults: object = {}) => ({ id: "add", type: "ScalarAddTask", defaults });
const BOTH = ["run", "serve"];

test("a sound graph and an empty one have no problems, and `${NAME}` in plain text is none", async () => {
  expect(await problemsOf(graphOf([]))).toEqual([]);
  expect(await problemsOf(graphOf([input, add({ b: 0 })], "in.a > add.a"))).toEqual([]);
  const trim = { id: "trim", type: "StringIncludesTask", defaults: { text: "", search: "${FORMS_UNSET}" } };
  expect(await problemsOf(graphOf([trim]))).toEqual([]);
});

test("an unset port and a dead wire are placed at any depth", async () => {
  const subgraph = graphOf([input, add()], "in.a > add.a", "in.a > add.c");
  const problems = await problemsOf(graphOf([{ id: "group", type: "GraphAsTask", subgraph }]));
  expect(problems.filter(({ path }: Json) => path.length > 0)).toEqual([
    { path: ["group"], node: "add", field: "defaults.b", text: "b needs a value, or a wire.", stops: BOTH },
    { path: ["group"], wire: '["in","a","add","c"]', text: expect.stringContaining("no such input"), stops: BOTH },
  ]);
});

test("a problem names a node by its title", async () => {
  const total = { ...add({ a: 1, b: 1 }), id: "n7", config: { title: "Total" } };
  const textsOf = async (graph: Json) => (await problemsOf(graph)).map(({ text }: Json) => text);
  expect(await textsOf(graphOf([input, total], "in.a > n7.c"))).toEqual([
    expect.stringMatching(/^The wire from Input.a to Total.c carries nothing: "Total" has no such input/),
  ]);
  expect(await textsOf(graphOf([add(), total], "add.result > n7.a", "n7.result > add.a"))).toEqual([
    expect.stringContaining('"Add", "Total" can never start'),
  ]);
});

test("a For each with no list is a problem", async () => {
  const each = { id: "each", ...starterOf("MapTask") };
  const lacks = { node: "each", text: expect.stringContaining("needs a list") };
  expect(await problemsOf(graphOf([each]))).toMatchObject([{ ...lacks, stops: ["run"] }]);
  expect(await problemsOf(graphOf([add({ a: 1, b: 1 }), each], "add.result > each.item"))).toMatchObject([
    { ...lacks, stops: BOTH },
  ]);
  expect(await problemsOf(graphOf([{ ...each, defaults: { item: [] } }]))).toEqual([]);
});

test("a port that a caller can give stops a run, but not serving", async () => {
  expect(await problemsOf(graphOf([add({ a: 1 })]))).toMatchObject([{ field: "defaults.b", stops: ["run"] }]);
  expect(await problemsOf(graphOf([{ id: "desk", type: "A2AAgentTask" }]))).toMatchObject([
    { field: "defaults.agentUrl", stops: BOTH },
    { field: "defaults.prompt", stops: [] },
  ]);
});

test("an agent with nothing to send is listed", async () => {
  const desk = (prompt?: string) => agentNode("desk", "http://127.0.0.1:1", prompt);
  const lacks = [{ node: "desk", field: "defaults.prompt" }];
  const model = { id: "desk", type: "AgentTask", defaults: { model: "llama3.2" } };
  for (const tasks of [[desk()], [desk("")], [input, desk()], [model]])
    expect(await problemsOf(graphOf(tasks))).toMatchObject(lacks);
  expect(await problemsOf(graphOf([input, desk()], "in.id > desk.contextId"))).toMatchObject(lacks);
  expect(await problemsOf(graphOf([input, desk()], "in.text > desk.prompt"))).toEqual([]);
  expect(await problemsOf(graphOf([{ ...desk(), defaults: { ...desk().defaults, data: { a: 1 } } }]))).toEqual([]);
});

test("an unset variable is placed at its header", async () => {
  const headers = { "X-Key": "${FORMS_UNSET}", "X-Path": "${PATH}" };
  expect(await problemsOf(graphOf([agentNode("desk", "http://127.0.0.1:1", "hi", { headers })]))).toMatchObject([
    { node: "desk", field: "config.headers.X-Key", text: expect.stringContaining("FORMS_UNSET"), stops: BOTH },
  ]);
});

test("text that is no value is listed once, and stops a save too", async () => {
  const graph = graphOf([add({ a: 1, b: { $unread: "1,100", problem: "Write a number." } })]);
  expect(await problemsOf(graph)).toEqual([
    { path: [], node: "add", field: "defaults.b", text: "“b”: Write a number.", stops: ["save", ...BOTH] },
  ]);
});

test("a condition or a loop cannot be greater than 1,100", async () => {
  const branches = [{ id: "big", field: "a", operator: "greater_than", value: "1,100" }];
  const config = {
    maxIterations: 3,
    conditionField: "result",
    conditionOperator: "less_than",
    conditionValue: "1,100",
  };
  const graph = graphOf(
    [
      input,
      { id: "if", type: "ConditionalTask", config: { conditionConfig: { branches } } },
      { id: "loop", type: "WhileTask", config, subgraph: graphOf([add({ a: 1, b: 1 })]) },
    ],
    "in.a > if.a",
    "if.a_1 > loop.a",
  );
  expect((await problemsOf(graph)).map(({ field }: Json) => field)).toEqual([
    "config.conditionConfig.branches[0].value",
    "config.conditionValue",
  ]);
});

test("the runner's warning stops nothing", async () => {
  const graph = graphOf([input, { ...input, id: "other" }, add({ b: 1 })], "in.a > add.a", "other.a > add.a");
  expect(await problemsOf(graph)).toMatchObject([{ node: "add", field: "defaults.a", stops: [] }]);
});

test("a run with such text is refused by the studio too", async () => {
  const graph = graphOf([{ ...input, defaults: { a: { $unread: "[1", problem: "Not JSON yet." } } }]);
  await expect(api.run(graph)).rejects.toThrow("Not JSON yet.");
});

test("File Loader's file fits an agent's files, and arrives unparsed", async () => {
  const files = { type: "array", items: { type: "object", contentMediaType: "*/*" } };
  const schema = { type: "object", properties: { files } };
  const echo = graphOf(
    [
      { id: "in", type: "InputTask", config: { inputSchema: schema, outputSchema: schema } },
      { id: "out", type: "OutputTask", config: { inputSchema: schema, outputSchema: schema } },
    ],
    "in.files > out.files",
  );
  const server = await startA2AHttpServer({
    port: 0,
    token: null,
    descriptor: { id: "echo", name: "Echo", description: "", graph: echo },
  });
  const load = { id: "load", type: "FileLoaderTask", defaults: { url: "rows.csv" } };
  const graph = graphOf([load, agentNode("desk", server.url)], "load.file > desk.files");
  expect(await problemsOf(graph)).toEqual([]);
  const { nodes } = await api.run(graph).finally(() => server.close());
  const base64 = Buffer.from("a,b\r\n1,é\r\n").toString("base64");
  expect(nodes.desk?.output?.files).toEqual([{ name: "rows.csv", mediaType: "text/csv", base64 }]);
});

test("a draft keeps such text, unless it may hold a secret", async () => {
  const unclosed = (text: string) => ({ $unread: text, problem: "Not JSON yet." });
  const config = { headers: unclosed('{ "Authorization": "Bearer s3cret-s3cret"') };
  const { canvas } = (await api.call("open", {})).result;
  const graph = graphOf([{ id: "desk", type: "A2AAgentTask", defaults: { data: unclosed("[1,") }, config }]);
  await api.call("keep", { canvas, graph, revision: "a" });
  const draft = JSON.stringify((await api.call("open", { canvas })).result.draft);
  expect(draft).toContain("[1,");
  expect(draft).not.toContain("s3cret");
});
