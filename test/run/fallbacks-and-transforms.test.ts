import { openRuns } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { defineTask, graphOf, NUMBER } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();

async function run(graph, input = {}) {
  const warnings: string[] = [];
  const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
  const runs = await keep(openRuns({ logger }));
  return { ...(await runs.wait((await runs.start(graph, input)).id)), warnings };
}

describe("a port that a fallback's alternatives set", () => {
  const divide = defineTask({ n: NUMBER, by: NUMBER }, { share: NUMBER }, ({ n, by }) => {
    if (by === 0) throw new Error("No share of nothing");
    return { share: n / by };
  });
  const fallback = (alternatives = [{ by: 0 }, { by: 4 }], fallbackMode = "data") => ({
    type: "FallbackTask",
    config: { fallbackMode, alternatives },
    subgraph: graphOf({ divide }),
  });
  const wired = (f) => graphOf({ in: "InputTask", f, out: "OutputTask" }, "in.n > f.n", "f.share > out.share");

  test.each([
    ["behind a wire", wired(fallback())],
    ["in a first node", graphOf({ f: fallback() })],
    ["inside a group", wired({ type: "GraphAsTask", subgraph: graphOf({ f: fallback() }) })],
  ])("needs no other value %s", async (_, graph) => {
    expect((await run(graph, { n: 8 })).output).toEqual({ share: 2 });
  });

  test("needs one if an alternative leaves it out", async () => {
    const partly = fallback([{ by: 0 }, {}]);
    await expect(run(wired(partly), { n: 8 })).rejects.toThrow('The port "by" of "f" needs a value');
    expect((await run(wired({ ...partly, defaults: { by: 8 } }), { n: 8 })).output).toEqual({ share: 1 });
  });
});

describe("a transform's params", () => {
  function transformed(value, id, params) {
    const graph = graphOf(
      { in: { type: "InputTask", defaults: { value } }, out: "OutputTask" },
      "in.value > out.value",
    );
    graph.dataflows[0].transforms = [{ id, params }];
    return run(graph);
  }

  test.each([
    ["truncate", undefined, "max"],
    ["truncate", { maximum: 3 }, "max"],
    ["truncate", { max: "three" }, "max"],
    ["substring", {}, "start"],
    ["substring", { start: 0, end: "three" }, "end"],
    ["index", {}, "index"],
    ["pick", {}, "path"],
    ["coalesce", { default: 1 }, "defaultValue"],
    ["unixToIsoDate", { unit: "seconds" }, "unit"],
  ])("%s with %j does not load", async (id, params, name) => {
    await expect(transformed("abcdef", id, params)).rejects.toThrow(new RegExp(`in.value.*"${id}".*params.${name}`));
  });

  test.each([
    ["truncate", { max: 3 }, "abcdef", "abc"],
    ["coalesce", { defaultValue: null }, "a", "a"],
  ])("%s with %j runs", async (id, params, given, value) => {
    expect(await transformed(given, id, params)).toMatchObject({ output: { value }, warnings: [] });
  });

  test.each([
    ["truncate", { max: "3" }, "abcdef", "abc"],
    ["truncate", { max: -1 }, "abcdef", "abcde"],
    ["substring", { end: 2 }, "abcdef", "ab"],
    ["unixToIsoDate", undefined, 1000, "1970-01-01T00:00:01.000Z"],
  ])("%s with %j, which a saved graph may rely on, runs with a warning", async (id, params, given, value) => {
    const warnings = [expect.stringContaining(`"${id}"`)];
    expect(await transformed(given, id, params)).toMatchObject({ output: { value }, warnings });
  });
});
