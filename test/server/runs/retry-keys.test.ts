// A step that may have taken effect keeps its key, wherever its retry begins.
import { defineTask } from "@workglow/a2a/tasks";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { agentOf, useRuns } from "../../support/defined-agents.ts";
import { graphOf } from "../../support/saved-agent.ts";
import { useStores } from "../../support/stores.ts";

const open = useRuns();
const stores = useStores();
const ANY = { type: "object", properties: {}, additionalProperties: true } as const;

const typeOf = (run, options = {}) =>
  defineTask({ type: `Task-${crypto.randomUUID()}`, input: ANY, run, ...options }).type;

/** A service that does its work once for each key. The replies to the acts in `lost` do not arrive. */
function serviceOf() {
  const [done, keys, lost] = [[], new Set(), new Set()];
  const act =
    (name) =>
    ({ key }) => {
      if (!keys.has(key)) done.push(name);
      keys.add(key);
      if (lost.has(name)) throw new Error(`The reply to ${name} was lost.`);
      return name;
    };
  const node = (name) => typeOf((_, { step }) => step("call", act(name)));
  return { done, lost, act, node };
}

const asFunction = ({ act }) =>
  agentOf(async (_, { step }) => {
    for (const name of ["quote", "reserve"]) await step(name, act(name));
    return step("pay", act("pay"));
  });
const asGraph = ({ node }) =>
  graphOf(
    { quote: node("quote"), reserve: node("reserve"), pay: node("pay") },
    "quote.text > reserve.a",
    "reserve.text > pay.a",
  );

describe.each([
  ["a function", asFunction],
  ["a graph", asGraph],
])("a retry of %s from an earlier step", (_, runnableOf) => {
  test("does the completed steps again, but does not pay twice", async () => {
    const [service, runs] = [serviceOf(), await open(stores.sqlite())];
    service.lost.add("pay");
    const run = await runs.run(runnableOf(service));
    service.lost.clear();
    expect((await runs.again(run, { from: "quote" })).state).toBe("completed");
    expect(service.done).toEqual(["quote", "reserve", "pay", "quote", "reserve"]);
  });

  test.each(["reserve", "pay"])("does not pay twice if it fails at %s, and is retried too", async (failing) => {
    const [service, runs] = [serviceOf(), await open(stores.sqlite())];
    service.lost.add("pay");
    const first = await runs.run(runnableOf(service));
    service.lost.add(failing);
    const second = await runs.again(first, { from: "quote" });
    service.lost.clear();
    expect([second.state, (await runs.again(second)).state]).toEqual(["failed", "completed"]);
    expect(service.done.filter((name) => name === "pay")).toEqual(["pay"]);
  });

  test("pays again once a retry has completed the payment", async () => {
    const [service, runs] = [serviceOf(), await open()];
    service.lost.add("pay");
    const first = await runs.run(runnableOf(service));
    service.lost.clear();
    await runs.again(await runs.again(first, { from: "quote" }), { from: "quote" });
    expect(service.done.filter((name) => name === "pay")).toEqual(["pay", "pay"]);
  });
});

test("an idempotent step that a cancel cut off keeps its key", async () => {
  const [{ done, act }, runs, begun] = [serviceOf(), await open(), Promise.withResolvers()];
  const hang = () => begun.resolve(undefined) ?? new Promise(() => {});
  const agent = agentOf(async (_, { step }) => {
    await step("quote", act("quote"));
    return step("pay", (context) => act("pay")(context) && (done.length < 3 ? hang() : "paid"), { idempotent: true });
  });
  const { id } = await runs.start(agent, { prompt: "go" });
  await begun.promise;
  await runs.cancel(id);
  expect((await runs.again({ id }, { from: "quote" })).state).toBe("completed");
  expect(done).toEqual(["quote", "pay", "quote"]);
});

test("a charge that its function has voided gets a new key", async () => {
  const [{ done, lost, act }, runs] = [serviceOf(), await open()];
  const agent = agentOf(async (_, { step }) => {
    await step("quote", act("quote"));
    return step("pay", act("pay")).catch((error) => step("void", act("void")).then(() => Promise.reject(error)));
  });
  lost.add("pay");
  const run = await runs.run(agent);
  lost.clear();
  await runs.again(run, { from: "quote" });
  expect(done).toEqual(["quote", "pay", "void", "quote", "pay"]);
});

test("an item of a list that is made anew gets a new key, since its index may be another's", async () => {
  const [{ done, lost, act }, runs, lists] = [serviceOf(), await open(), [["a"], ["b"]]];
  const list = typeOf(() => ({ name: lists.shift() }), { output: z.object({ name: z.array(z.string()) }) });
  const pay = typeOf(({ name }, { step }) => step("call", act(name)), { input: z.object({ name: z.string() }) });
  const rows = { type: "MapTask", config: { maxIterations: 2 }, subgraph: graphOf({ pay }) };
  lost.add("a");
  const run = await runs.run(graphOf({ list, rows }, "list.name > rows.name"), {});
  expect([(await runs.again(run, { from: "list" })).state, done]).toEqual(["completed", ["a", "b"]]);
});
