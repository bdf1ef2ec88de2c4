import { CallerError, defineAgent, openRuns, startA2AHttpServer } from "@workglow/a2a/server";
import { defineTask } from "@workglow/a2a/tasks";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { useRuns } from "../support/defined-agents.ts";
import { graphOf } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep } = useTeardown();
const open = useRuns();
const logger = { debug() {}, info() {}, warn() {}, error() {} };
const COLLECT = { extras: { onItemError: "collect" } };
const ENDS = { in: "InputTask", out: "OutputTask" };

const output = z.object({ m: z.any().optional() });
const typeOf = (input, run) =>
  defineTask({ type: `Task-${crypto.randomUUID()}`, input: z.object(input), output, run }).type;
const mapOf = (subgraph, defaults, config = {}) => ({
  type: "MapTask",
  config: { maxIterations: 9, ...config },
  defaults,
  subgraph,
});

async function outputOf(each) {
  const { output, error } = await (await open()).run(graphOf({ each }), {});
  return error ?? output;
}

describe("a map whose body has an output node gives its list", () => {
  const refuse = typeOf({ n: z.number() }, () => {
    throw new CallerError("No.", "no");
  });
  const body = graphOf({ ...ENDS, refuse }, "in.n > refuse.n", "refuse.m > out.m");

  test.each([
    [{}, { m: [] }],
    [{ extras: { onMissingValue: "null" } }, { m: [] }],
    [COLLECT, { m: [], errors: [] }],
  ])("with no items, and %j", async (config, output) => {
    expect(await outputOf(mapOf(body, { n: [] }, config))).toEqual(output);
  });

  test("if every item fails", async () => {
    const errors = [{ index: 0, code: "no", message: "No." }];
    expect(await outputOf(mapOf(body, { n: [1] }, COLLECT))).toEqual({ m: [null], errors });
  });

  test("if no item has a value for it", async () => {
    const silent = graphOf({ ...ENDS, x: typeOf({ n: z.number() }, () => ({})) }, "in.n > x.n", "x.m > out.m");
    expect(await outputOf(mapOf(silent, { n: [1] }))).toEqual({ m: [] });
    expect(await outputOf(mapOf(silent, { n: [1] }, { extras: { onMissingValue: "null" } }))).toEqual({ m: [null] });
  });
});

describe("a list beside a map's items", () => {
  const PHOTOS = { type: "array", items: { type: "string" } };
  const show = typeOf({ n: z.number(), photos: z.any().optional() }, ({ photos }) => ({ m: photos ?? "none" }));
  const seen = async (declared, photos, config = {}) => {
    const inputSchema = { type: "object", properties: { n: { type: "number" }, photos: declared } };
    const input = { type: "InputTask", config: declared ? { inputSchema, outputSchema: inputSchema } : {} };
    const body = graphOf({ ...ENDS, in: input, show }, "in.n > show.n", "in.photos > show.photos", "show.m > out.m");
    const output = await outputOf(mapOf(body, { n: [1, 2], photos }, config));
    return Object(output).m ?? output;
  };
  const AB = ["a", "b"];
  const scalar = (more = {}) => ({ iterationInputConfig: { photos: { mode: "scalar", ...more } } });

  test("is split if nothing says otherwise, or if it has one more level than is declared", async () => {
    expect(await seen(undefined, AB)).toEqual(AB);
    expect(await seen({ type: "string" }, AB)).toEqual(AB);
    expect(await seen(PHOTOS, [["a"], ["b"]])).toEqual([["a"], ["b"]]);
  });

  test.each([
    [{}, [["a"], ["b"]], 1],
    [scalar({ mode: "array" }), [["a"], ["b"]], 0],
    [scalar(), [AB, AB], 0],
  ])("gets a warning if it is split unasked for a node that takes a list: %j", async (config, m, count) => {
    const warnings: string[] = [];
    const runs = await keep(openRuns({ logger: { ...logger, warn: (message) => warnings.push(message) } }));
    const x = typeOf({ n: z.number(), photos: z.array(z.string()) }, ({ photos }) => ({ m: photos }));
    const body = graphOf({ ...ENDS, x }, "in.n > x.n", "in.photos > x.photos", "x.m > out.m");
    const { id } = await runs.start(graphOf({ each: mapOf(body, { n: [1, 2], photos: AB }, config) }), {});
    expect((await runs.wait(id)).output).toEqual({ m });
    expect(warnings).toEqual(Array(count).fill(expect.stringContaining('"each" gets one value of "photos"')));
  });

  test("is shared if the input node declares an array", async () => {
    expect(await seen(PHOTOS, AB)).toEqual([AB, AB]);
    expect(await seen(PHOTOS, [])).toEqual([[], []]);
    expect(await seen({ anyOf: [PHOTOS, { type: "null" }] }, AB)).toEqual([AB, AB]);
    expect(await seen({ type: "array", items: PHOTOS }, [AB])).toEqual([[AB], [AB]]);
  });

  test("is shared if its mode is scalar", async () => {
    expect(await seen(undefined, AB, scalar())).toEqual([AB, AB]);
    expect(await seen(PHOTOS, AB, scalar())).toEqual([AB, AB]);
    expect(await seen(PHOTOS, AB, scalar({ baseSchema: PHOTOS }))).toEqual([AB, AB]);
  });
});

test("a map collects a peer's code and not its words, also from the journal", async () => {
  const run = ({ prompt }) => {
    throw new CallerError("Not covered.", prompt);
  };
  const descriptor = defineAgent({
    id: "a",
    name: "A",
    description: "A",
    input: z.object({ prompt: z.string() }),
    run,
  });
  const { url } = await keep(startA2AHttpServer({ port: 0, token: null, logger, descriptor }));
  const peer = (config = {}) => ({ type: "A2AAgentTask", defaults: { agentUrl: url }, config });
  const prompt = ["not_covered", "Some private words"];
  const errors = ["not_covered", "internal_error"].map((code, index) => ({ index, code, message: "The item failed." }));
  expect(await outputOf(mapOf(graphOf({ peer: peer() }), { prompt }, COLLECT))).toMatchObject({ errors });

  // The run parks at the second item, so the first one's failure is read back.
  const gate = typeOf({ prompt: z.string() }, async ({ prompt }, { approve }) => {
    if (prompt !== "not_covered") await approve("go", "Go on?");
    return { m: prompt };
  });
  const each = mapOf(
    graphOf({ gate, peer: peer() }, "gate.m > peer.prompt"),
    { prompt },
    { ...COLLECT, concurrencyLimit: 1 },
  );
  const runs = await open(":memory:");
  expect((await runs.reply(await runs.run(graphOf({ each }), {}))).output).toMatchObject({ errors });

  const told = await outputOf(mapOf(graphOf({ peer: peer({ onFailure: "output" }) }), { prompt }));
  expect(told).toMatchObject({ statusText: ["Not covered.", "Not covered."] });
});
