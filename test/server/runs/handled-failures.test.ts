// A retry policy never turns a failure into a success once later steps have acted on it.
import { openRuns } from "@workglow/a2a/server";
import { defineTask } from "@workglow/a2a/tasks";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { useRuns } from "../../support/defined-agents.ts";
import { graphOf } from "../../support/saved-agent.ts";
import { useTeardown } from "../../support/teardown.ts";

const open = useRuns();
const { keep } = useTeardown();
const RETRY = { extras: { retry: { attempts: 3, delay: 1 } } };
const ANY = { type: "object", properties: {}, additionalProperties: true } as const;

const nodeOf = (run, config = {}) => ({
  type: defineTask({ type: `Task-${crypto.randomUUID()}`, input: ANY, run }).type,
  config,
});
const retried = (tasks, ...wires) =>
  graphOf({ all: { type: "GraphAsTask", config: RETRY, subgraph: graphOf(tasks, ...wires) } });

/** Each act is noted in `seen`. Those in `flaky` fail the first time. */
function shopOf(...flaky: string[]) {
  const seen: string[] = [];
  const act = (name: string) => () => {
    const fails = flaky.includes(name) && !seen.includes(`${name} failed`);
    seen.push(fails ? `${name} failed` : name);
    if (fails) throw new Error(`${name} is down`);
    return name;
  };
  const order = (afterRefund) => async (_, context) => {
    await context.step("charge", act("charge"));
    try {
      await context.step("ship", act("ship"), { idempotent: true });
    } catch (error) {
      await context.step("refund", act("refund"));
      await afterRefund(error, context);
    }
  };
  return { seen, act, order };
}

const rethrow = (error) => Promise.reject(error);
const REFUNDED = ["charge", "ship failed", "refund"];

describe("a function that has refunded a charge does not ship", () => {
  test("on its node's retry, and the log says why", async () => {
    const [{ seen, order }, warnings] = [shopOf("ship"), []];
    const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
    const runs = await keep(openRuns({ logger }));
    const { id } = await runs.start(graphOf({ order: nodeOf(order(rethrow), RETRY) }), {});
    expect(await runs.wait(id)).toMatchObject({ state: "failed", error: { path: "order/ship" } });
    expect(seen).toEqual(REFUNDED);
    expect(warnings).toContainEqual(expect.stringContaining('"order" is not retried'));
    await runs.wait((await runs.retry(id, { from: "order/charge" })).id);
    expect(seen).toEqual([...REFUNDED, "charge", "ship"]);
  });

  test("if it throws an error of its own, or a group is retried", async () => {
    const [own, grouped, runs] = [shopOf("ship"), shopOf("ship"), await open()];
    const giveUp = () => Promise.reject(new Error("No order"));
    expect((await runs.run(graphOf({ order: nodeOf(own.order(giveUp), RETRY) }), {})).state).toBe("failed");
    expect((await runs.run(retried({ order: nodeOf(grouped.order(rethrow)) }), {})).state).toBe("failed");
    expect([own.seen, grouped.seen]).toEqual([REFUNDED, REFUNDED]);
  });

  test("if a later step fails, also after an operator's retry", async () => {
    const [{ seen, order, act }, runs] = [shopOf("ship", "mail"), await open()];
    const mail = (_, { step }) => step("mail", act("mail"));
    const run = await runs.run(graphOf({ order: nodeOf(order(mail), RETRY) }), {});
    expect((await runs.again(run)).state).toBe("completed");
    expect(seen).toEqual([...REFUNDED, "mail failed", "mail"]);
  });

  test("if a node beside it cuts it off, and their group is retried", async () => {
    const { seen, order, act } = shopOf("ship", "other");
    const waiting = Promise.withResolvers();
    const hang = () => waiting.resolve(undefined) ?? new Promise(() => {});
    const other = nodeOf(() => waiting.promise.then(act("other")));
    const run = await (await open()).run(retried({ order: nodeOf(order(hang)), other }), {});
    expect(run.error).toMatchObject({ code: "interrupted", path: "all/order" });
    expect(seen).not.toContain("ship");
  });
});

test("a function that only passes a step's error on is retried at that step", async () => {
  const { seen, act } = shopOf("ship");
  const order = async (_, { step }) => {
    await step("charge", act("charge"));
    await step("ship", act("ship"), { idempotent: true });
  };
  expect((await (await open()).run(graphOf({ order: nodeOf(order, RETRY) }), {})).state).toBe("completed");
  expect(seen).toEqual(["charge", "ship failed", "ship"]);
});

describe("a group's retry keeps a failure that was taken", () => {
  test("by an [error] wire", async () => {
    const { seen, act } = shopOf("ship", "mail");
    const tasks = Object.fromEntries(["charge", "ship", "refund", "mail"].map((name) => [name, nodeOf(act(name))]));
    const wires = ["charge.text > ship.a", "ship.[error] > refund.a", "refund.text > mail.a"];
    expect((await (await open()).run(retried(tasks, ...wires), {})).state).toBe("completed");
    expect(seen).toEqual([...REFUNDED, "mail failed", "mail"]);
  });

  test("by a fallback", async () => {
    const { seen, act } = shopOf("card", "mail");
    const pay = { type: "FallbackTask", subgraph: graphOf({ card: nodeOf(act("card")), bank: nodeOf(act("bank")) }) };
    const run = await (await open()).run(retried({ pay, mail: nodeOf(act("mail")) }, "pay.text > mail.a"), {});
    expect([run.state, seen]).toEqual(["completed", ["card failed", "bank", "mail failed", "mail"]]);
  });

  test("by a fallback whose next alternative was cut off", async () => {
    const { seen, act } = shopOf("card", "other");
    const begun = Promise.withResolvers();
    const bank = nodeOf(() => begun.resolve(undefined) ?? new Promise(() => {}));
    const pay = { type: "FallbackTask", subgraph: graphOf({ card: nodeOf(act("card")), bank }) };
    const run = await (await open()).run(retried({ pay, other: nodeOf(() => begun.promise.then(act("other"))) }), {});
    expect(run.error).toMatchObject({ code: "interrupted", path: "all/pay/bank" });
    expect(seen).not.toContain("card");
  });

  test("by a map that collects errors", async () => {
    const { seen, act } = shopOf("a", "mail");
    const input = z.object({ name: z.string() });
    const { type } = defineTask({ type: `Task-${crypto.randomUUID()}`, input, run: ({ name }) => act(name)() });
    const config = { maxIterations: 2, concurrencyLimit: 1, extras: { onItemError: "collect" } };
    const rows = { type: "MapTask", config, defaults: { name: ["a", "b"] }, subgraph: graphOf({ pay: type }) };
    const run = await (await open()).run(retried({ rows, mail: nodeOf(act("mail")) }, "rows.errors > mail.a"), {});
    expect([run.state, seen]).toEqual(["completed", ["a failed", "b", "mail failed", "mail"]]);
  });
});
