import { openRuns } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { defineTask, graphOf, NUMBER, STREAMED } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();

async function run(graph) {
  const warnings: string[] = [];
  const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
  const runs = await keep(openRuns({ logger }));
  return { ...(await runs.wait((await runs.start(graph, {})).id)), warnings };
}

const Add = defineTask({ n: NUMBER }, { n: NUMBER }, ({ n }) => ({ n: n + 1 }));
const Streams = defineTask({ n: NUMBER }, { n: NUMBER, text: STREAMED }, async function* ({ n }) {
  yield { type: "finish", data: { n: n + 1, text: "" } };
});

describe.each([
  ["a loop", Add],
  ["a loop that streams", Streams],
])("%s, which counts to 3", (_, add) => {
  const condition = { conditionField: "n", conditionOperator: "less_than", conditionValue: "3" };
  const counting = (maxIterations, extras = {}, ...wires) => {
    const config = { ...condition, maxIterations, extras };
    const loop = { type: "WhileTask", config, defaults: { n: 0 }, subgraph: graphOf({ add }) };
    return graphOf({ loop, out: "OutputTask" }, "loop.n > out.n", ...wires);
  };
  const limitOf = ({ steps }) => steps.find(({ path }) => path === "loop").reachedLimit;

  test("tells the log and the operator if its rounds run out, unless that is meant", async () => {
    const [short, meant] = [await run(counting(2)), await run(counting(2, { onLimit: "continue" }))];
    expect([short.output, limitOf(short)]).toEqual([{ n: 2 }, true]);
    expect(short.warnings).toEqual([expect.stringContaining('"loop" reached its limit of 2 rounds')]);
    expect([meant.output, limitOf(meant), meant.warnings]).toEqual([{ n: 2 }, true, []]);
  });

  test("may fail then, but not if its last round reaches the goal", async () => {
    const [short, enough] = [await run(counting(2, { onLimit: "fail" })), await run(counting(3, { onLimit: "fail" }))];
    expect(short.error).toMatchObject({ code: "max_iterations", path: "loop" });
    expect([enough.output, limitOf(enough), enough.warnings]).toEqual([{ n: 3 }, undefined, []]);
  });

  test("tells a wire how it ended", async () => {
    const wires = ["loop.reachedLimit > out.isShort", "loop._iterations > out.rounds"];
    const [short, enough] = [await run(counting(2, {}, ...wires)), await run(counting(9, {}, ...wires))];
    expect([short.output, short.warnings]).toEqual([{ n: 2, isShort: true, rounds: 2 }, []]);
    expect(enough.output).toEqual({ n: 3, isShort: false, rounds: 3 });
  });
});

test("a loop over a list reaches its limit only if items are left", async () => {
  const over = (n) => {
    const lists = { iterationInputConfig: { n: { mode: "array" } }, extras: { onLimit: "fail" } };
    const config = { conditionField: "n", conditionOperator: "is_not_empty", maxIterations: 2, ...lists };
    return run(graphOf({ loop: { type: "WhileTask", config, defaults: { n }, subgraph: graphOf({ add: Add }) } }));
  };
  expect([(await over([1, 2])).state, (await over([1, 2, 3])).error?.code]).toEqual(["completed", "max_iterations"]);
});

test.each([
  [{ onLimit: "fail" }, "is for a loop only"],
  [{ onMissingValue: "null" }, "is for a map only"],
])("%j on another node is refused", async (extras, words) => {
  await expect(run(graphOf({ add: { type: Add, config: { extras }, defaults: { n: 1 } } }))).rejects.toThrow(words);
});

describe("a map whose items give different ports", () => {
  const ROWS = [{ account: 1 }, { account: 2, cents: 20 }, { cents: 30 }];
  const read = defineTask({ n: NUMBER }, { "account?": NUMBER, "cents?": NUMBER }, ({ n }) => ROWS[n]);
  const mapOf = (node, extras = {}) => ({
    type: "MapTask",
    config: { maxIterations: 9, extras },
    subgraph: graphOf({ node }),
  });
  const rowsOf = (extras) => ({ ...mapOf(read, extras), defaults: { n: [0, 1, 2] } });

  test("keeps each value at its item's index if it is asked to", async () => {
    const { output, warnings } = await run(graphOf({ rows: rowsOf({ onMissingValue: "null" }) }));
    expect([output, warnings]).toEqual([{ account: [1, 2, null], cents: [null, 20, 30] }, []]);
  });

  test("does not warn if it is asked to leave them out", async () => {
    const { output, warnings } = await run(graphOf({ rows: rowsOf({ onMissingValue: "omit" }) }));
    expect([output, warnings]).toEqual([{ account: [1, 2], cents: [20, 30] }, []]);
  });

  test.each([[["rows.account > pay.account", "rows.cents > pay.cents"]], [["rows.* > pay.*"]]])(
    "fails the map that would pair its lists, before any item starts: %j",
    async (wires) => {
      const paid = [];
      const pay = defineTask({ account: NUMBER, cents: NUMBER }, {}, (item) => paid.push(item) && {});
      const { error } = await run(graphOf({ rows: rowsOf({}), pay: mapOf(pay) }, ...wires));
      expect(error).toMatchObject({ path: "pay", message: expect.stringContaining('both "account" and "cents"') });
      expect(paid).toEqual([]);
    },
  );

  test("feeds a map that takes one of its lists", async () => {
    const { output } = await run(graphOf({ rows: rowsOf({}), add: mapOf(Add) }, "rows.cents > add.n"));
    expect(output).toEqual({ n: [21, 31] });
  });
});
