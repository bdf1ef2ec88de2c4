// Each graph goes through the server, the command and the studio, and must give the same result in all three.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { TaskRegistry, Workflow } from "@workglow/task-graph";
import { afterEach, describe, expect, test } from "vitest";
import { runCommand, scratchFolder } from "../support/command-process.ts";
import { closeAgents } from "../support/http-agent.ts";
import { boundary, graphOf, NUMBER, STREAMED, STRING, serveSaved } from "../support/saved-agent.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { apiOf, openStudio } from "../support/studio.ts";
import { startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";
import "./tasks.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

// Each gives `{ output }`, `{ error }` for a run that failed, or `{ mistake }` for a graph that never ran.
const HOSTS = {
  async server(graph, input) {
    const agent = await serveSaved({ graph }).catch((error) => error);
    if (agent instanceof Error) return { mistake: agent.message };
    const { state, text, data, status } = await agent.send(input);
    if (state === "COMPLETED") return { output: { ...(!data && text && { text }), ...data } };
    return { error: [status, ...agent.log.flatMap(Object.values)].join("\n") };
  },
  async command(graph, input) {
    const file = (await keep(scratchFolder())).write("graph.json", graph);
    const values = Object.entries(input).flatMap(([name, value]) => [
      "-i",
      `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
    ]);
    const tasks = join(import.meta.dirname, "tasks.ts");
    const { code, stdout, stderr } = await runCommand(["run", file, "--json", "--import", tasks, ...values]);
    return code === 0 ? { output: JSON.parse(stdout) } : { [code === 2 ? "mistake" : "error"]: stderr };
  },
  async studio(graph, input) {
    const tasks = graph.tasks.map((node) => (node.type === "InputTask" ? { ...node, defaults: input } : node));
    const { status, error, nodes } = await (await apiOf(await keep(openStudio()))).run({ ...graph, tasks });
    const outputs = tasks.filter(({ type }) => type === "OutputTask").map(({ id }) => nodes[id].output);
    if (status === "done") return { output: Object.assign({}, ...outputs) };
    if (status === "unfinished") return { unfinished: nodes };
    return { [nodes.in?.status === "done" ? "error" : "mistake"]: error };
  },
};

const LIST = { type: "array", items: NUMBER };
const input = (ports) => boundary("InputTask", ports);
const group = (subgraph) => ({ type: "GraphAsTask", subgraph });
const map = (subgraph, config) => ({ type: "MapTask", config: { maxIterations: 1000, ...config }, subgraph });
const overRows = (rows, port = "n") =>
  graphOf({ in: input({ n: LIST }), rows, out: "OutputTask" }, "in.n > rows.n", `rows.${port} > out.${port}`);
const condition = (branch = {}, others = {}) => ({
  type: "ConditionalTask",
  config: {
    conditionConfig: {
      branches: [{ id: "big", field: "n", operator: "greater_than", value: "500", ...branch }],
      ...others,
    },
  },
});
const says = (word) => ({ type: "Says", defaults: { word } });
const transformed = (graph, id) => ({
  ...graph,
  dataflows: graph.dataflows.map((wire) => ({ ...wire, transforms: [{ id }] })),
});

const TWO_WAYS = graphOf(
  { in: "InputTask", if: condition(), big: says("review"), small: says("pay"), a: "OutputTask", b: "OutputTask" },
  "in.n > if.n",
  "if.n_1 > big.n",
  "if.n_else > small.n",
  "big.said > a.said",
  "small.said > b.said",
);
const JOINED_WAYS = graphOf(
  { in: input({ n: NUMBER, word: STRING }), if: condition(), big: "Says", small: says("pay"), out: "OutputTask" },
  "in.n > if.n",
  "in.word > big.word",
  "if.n_1 > big.n",
  "if.n_else > small.n",
  "big.said > out.said",
  "small.said > out.said",
);
const HANDLED = graphOf(
  { in: "InputTask", inverse: "Inverse", handler: "Handles", out: "OutputTask" },
  "in.n > inverse.n",
  "inverse.[error] > handler.why",
  "inverse.n > out.n",
  "handler.handled > out.handled",
);
const Scale = TaskRegistry.all.get("Scale");
const streams = (defaults) => ({ type: "Streams", defaults });
const prompting = (node) =>
  graphOf(
    { in: input({ prompt: STRING }), node, out: "OutputTask" },
    "in.prompt > node.prompt",
    "node.text > out.text",
  );

const RESULTS = [
  ["a condition takes its first way", TWO_WAYS, { n: 900 }, { said: "review 900" }],
  ["a condition takes its else way", TWO_WAYS, { n: 20 }, { said: "pay 20" }],
  [
    "a node on the way not taken is skipped, though another wire feeds it",
    JOINED_WAYS,
    { n: 20, word: "review" },
    { said: "pay 20" },
  ],
  ["two ways meet at one port", JOINED_WAYS, { n: 900, word: "review" }, { said: "review 900" }],
  ["an error handler runs after a failure", HANDLED, { n: 0 }, { handled: "yes" }],
  ["an error handler is skipped after a success", HANDLED, { n: 2 }, { n: 0.5 }],
  [
    "a wire's transform runs inside a map",
    overRows(
      map(transformed(graphOf({ twice: "Twice", count: "Count" }, "twice.n > count.text"), "numberToString")),
      "count",
    ),
    { n: [1, 50] },
    { count: [1, 3] },
  ],
  [
    "each item of a map has a memory",
    overRows(map(graphOf({ node: "Remembers" })), "seen"),
    { n: [1, 2] },
    { seen: ["1", "2"] },
  ],
  ["a map of no items gives an empty list", overRows(map(graphOf({ node: "Twice" }))), { n: [] }, { n: [] }],
  [
    "boundaries that declare nothing work inside a group inside a map",
    overRows(
      map(graphOf({ g: group(graphOf({ i: "InputTask", t: "Twice", o: "OutputTask" }, "i.n > t.n", "t.n > o.n")) })),
    ),
    { n: [1, 2] },
    { n: [2, 4] },
  ],
  [
    "a workflow's saved value beats its port's default",
    new Workflow().addTask(Scale, { by: 2 }).toJSON(),
    { n: 3 },
    { n: 6 },
  ],
  [
    "so it does in a workflow's group",
    new Workflow().group().addTask(Scale, { by: 2 }).endGroup().toJSON(),
    { n: 3 },
    { n: 6 },
  ],
  [
    "so it does in a workflow's map",
    new Workflow().map({ maxIterations: 9 }).addTask(Scale, { by: 2 }).endMap().toJSON(),
    { n: [3] },
    { n: [6] },
  ],
  [
    "so it does in a group that was written by hand",
    graphOf(
      { in: "InputTask", g: group(graphOf({ s: { type: "Scale", defaults: { by: 2 } } })), out: "OutputTask" },
      "in.n > g.n",
      "g.n > out.n",
    ),
    { n: 3 },
    { n: 6 },
  ],
  [
    "an integer goes to a number port, and two texts into one list",
    graphOf(
      {
        in: input({ text: STRING }),
        count: "Count",
        a: says("a"),
        b: says("b"),
        join: "StringJoinTask",
        out: "OutputTask",
      },
      ...[
        "in.text > count.text",
        "count.count > a.n",
        "count.count > b.n",
        "a.said > join.texts",
        "b.said > join.texts",
      ],
      "join.text > out.text",
    ),
    { text: "abc" },
    { text: "a 3b 3" },
  ],
  [
    "a group's text is its own, and not what was streamed into it",
    graphOf(
      {
        in: input({ prompt: STRING }),
        first: streams({ tag: "1" }),
        g: group(graphOf({ second: streams({ tag: "2" }) })),
        out: boundary("OutputTask", { "text?": STREAMED }),
      },
      ...["in.prompt > first.prompt", "first.text > g.prompt", "g.text > out.text"],
    ),
    { prompt: "hi" },
    { text: "21hi" },
  ],
  [
    "a fallback tries streaming nodes one at a time",
    prompting({
      type: "FallbackTask",
      subgraph: graphOf({
        a: streams({ tag: "a", refuses: "hi" }),
        b: streams({ tag: "b" }),
        c: streams({ tag: "c" }),
      }),
    }),
    { prompt: "hi" },
    { text: "bhi" },
  ],
  [
    "a reduce runs a streaming node",
    graphOf(
      {
        in: input({ prompt: { type: "array", items: STRING } }),
        node: { type: "ReduceTask", config: { maxIterations: 9 }, subgraph: graphOf({ s: streams({ tag: "!" }) }) },
        out: "OutputTask",
      },
      ...["in.prompt > node.prompt", "node.text > out.text"],
    ),
    { prompt: ["a", "b"] },
    { text: "!b" },
  ],
];

const around = (nodes, ...wires) => graphOf({ in: input({ n: NUMBER }), ...nodes }, ...wires);
const MISTAKES = [
  [
    "a wire from no port",
    around({ a: "Twice", b: "Twice" }, "in.n > a.n", "a.m > b.n"),
    /a\.m to b\.n carries nothing.*no such output/,
  ],
  ["a wire to no port", around({ a: says("x") }, "in.n > a.m"), /in\.n to a\.m carries nothing.*no such input/],
  [
    "a wire from a skill's port that was not saved",
    around(
      { ask: { type: "A2AAgentTask", defaults: { agentUrl: "http://127.0.0.1:1" } }, a: "Count" },
      "ask.date > a.text",
    ),
    /ask\.date to a\.text .*config\.skillOutputSchema.*discover\(\)/,
  ],
  [
    "a wire to a skill's port that was not saved",
    around({ ask: { type: "A2AAgentTask", defaults: { agentUrl: "http://127.0.0.1:1" } } }, "in.n > ask.amount"),
    /in\.n to ask\.amount .*config\.skillInputSchema/,
  ],
  ["a wire from no port of a delay", around({ d: "DelayTask", a: "Twice" }, "in.n > d.n", "d.m > a.n"), /d\.m to a\.n/],
  [
    "a wire of the wrong type",
    around({ a: "Count" }, "in.n > a.text"),
    /in\.n to a\.text .*brings number.*takes string/,
  ],
  [
    "a wire of the wrong type after a condition",
    around({ if: condition(), a: "Count" }, "in.n > if.n", "if.n_1 > a.text"),
    /brings number/,
  ],
  [
    "a way that the condition lacks",
    around({ if: condition(), a: "Twice" }, "in.n > if.n", "if.n_2 > a.n"),
    /if\.n_2 to a\.n/,
  ],
  [
    "a condition on a misspelt field",
    around({ if: condition({ field: "m" }) }, "in.n > if.n"),
    /"m" does not come into/,
  ],
  [
    "a condition with an unknown operator",
    around({ if: condition({ operator: ">" }) }, "in.n > if.n"),
    /operator.*greater_than/,
  ],
  [
    "an unknown transform",
    transformed(around({ a: "Twice" }, "in.n > a.n"), "numberToStrin"),
    /Did you mean "numberToString"/,
  ],
  [
    "a dead wire inside a group",
    around({ g: group(graphOf({ a: "Twice", b: "Twice" }, "a.m > b.n")) }, "in.n > g.n"),
    /dataflows\[0\]: The wire from a\.m/,
  ],
  [
    "a join with nothing wired",
    around({ join: "StringJoinTask", out: "OutputTask" }, "join.text > out.text"),
    /"texts" of "join" needs a value/,
  ],
  [
    "two output nodes with one port",
    around({ a: "OutputTask", b: "OutputTask" }, "in.n > a.n", "in.n > b.n"),
    /"a" and "b" both give "n"/,
  ],
  [
    "the same, on two ways that may both be taken",
    around(
      {
        if: condition(
          {},
          { exclusive: false, branches: ["x", "y"].map((id) => ({ id, field: "n", operator: "is_true" })) },
        ),
        a: "OutputTask",
        b: "OutputTask",
      },
      ...["in.n > if.n", "if.n_1 > a.n", "if.n_2 > b.n"],
    ),
    /"a" and "b" both give "n"/,
  ],
];

describe.each(Object.entries(HOSTS))("the %s", (host, run) => {
  test.each(RESULTS)("%s", async (_, graph, given, output) => {
    expect(await run(graph, given)).toEqual({ output });
  });

  test.each(MISTAKES)("refuses %s before anything runs", async (_, graph, words) => {
    expect(await run(graph, { n: 1 })).toEqual({ mistake: expect.stringMatching(words) });
  });

  test("starts no item of a map after one has failed", async () => {
    const posted = [];
    const bank = createServer(async (request, response) => {
      const row = await text(request);
      posted.push(row);
      // The others are answered later, so none can end, and start the next, before the failure is known.
      setTimeout(() => response.writeHead(row === "0" ? 500 : 200).end(), row === "0" ? 0 : 200);
    });
    await once(bank.listen(0, "127.0.0.1"), "listening");
    await keep({ close: () => void bank.close().closeAllConnections() });
    const pay = { type: "Posts", defaults: { to: `http://127.0.0.1:${bank.address().port}` } };
    const rows = Array.from({ length: 200 }, (_, row) => row);
    expect((await run(overRows(map(graphOf({ pay }), { concurrencyLimit: 5 })), { n: rows })).error).toContain(
      "It was refused.",
    );
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect(posted.filter((row) => row > 4)).toEqual([]);
  });

  test("refuses a list that is longer than the map takes, and drops no item", async () => {
    const { error } = await run(overRows(map(graphOf({ node: "Twice" }), { maxIterations: 2 })), { n: [1, 2, 3] });
    expect(error).toContain("3 items, and the limit is 2");
  });

  test("fails at a model's round limit, inside a map too", async () => {
    const llm = await keep(startScriptedModel(() => ({ toolCalls: [{ name: "Twice", args: { n: 1 } }] })));
    const model = { type: "AgentTask", defaults: { model: llm.model, maxRounds: 1, tools: ["Twice"] } };
    const next = { type: "AgentTask", defaults: { model: llm.model } };
    const graph = graphOf(
      {
        in: input({ prompt: { type: "array", items: STRING } }),
        rows: map(graphOf({ model, next }, "model.text > next.prompt")),
        out: "OutputTask",
      },
      "in.prompt > rows.prompt",
      "rows.text > out.text",
    );
    const { error, unfinished } = await run(graph, { prompt: ["go"] });
    // To the studio a limit is no fault, so the run is unfinished there.
    if (host === "studio") expect([unfinished.rows.status, unfinished.out.status]).toEqual(["limit", "unreached"]);
    else expect(error).toContain("(max_rounds)");
    // The model after it was never asked.
    expect(llm.requests).toHaveLength(1);
  });

  test("names the step that failed, in a loop in a map", async () => {
    const peer = await keep(
      startTalkingPeer({}, (text) => (text === "c" ? { state: "FAILED", text: "No funds" } : { text: "ok" })),
    );
    const pay = { type: "A2AAgentTask", defaults: { agentUrl: `${peer.url}/?key=hunter2` } };
    const config = { maxIterations: 1, conditionOperator: "is_empty", conditionField: "text" };
    const rows = map(graphOf({ retry: { type: "WhileTask", config, subgraph: graphOf({ pay }) } }), {
      concurrencyLimit: 1,
    });
    const graph = graphOf({ in: input({ prompt: { type: "array", items: STRING } }), rows }, "in.prompt > rows.prompt");
    const { error } = await run(graph, { prompt: ["a", "b", "c"] });
    expect(error).toMatch(/rows\[2\]\/retry\[0\]\/pay.*No funds/);
    // The studio shows an agent's URL and task under Calls.
    if (host !== "studio") expect(error).toMatch(new RegExp(`agent ${peer.url}/, task \\S+\\)`));
    expect(error).not.toContain("hunter2");
  });
});
