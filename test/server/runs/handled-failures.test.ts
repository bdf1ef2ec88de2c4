// A retry policy never turns a failure into a success once later steps have acted on it.
import { setTimeout } from "node:timers/promises";
import { openRuns } from "@workglow/a2a/server";
import { defineTask } from "@workglow/a2a/tasks";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { agentOf, useRuns } from "../../support/defined-agents.ts";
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

describe("a failure that no retry can mend ends the run at once, with its own error", () => {
  // A retry that waited would park the run, and the test would time out.
  const SLOW = { extras: { retry: { attempts: 3, delay: 3_600_000 } } };
  const group = (tasks, config = {}) => ({ type: "GraphAsTask", config, subgraph: graphOf(tasks) });
  const paying =
    (act) =>
    (_, { step }) =>
      step("pay", act("pay"));

  test.each([
    ["its node's", (pay) => nodeOf(pay, SLOW), "all/pay"],
    ["a group's", (pay) => group({ order: nodeOf(pay) }, SLOW), "all/order/pay"],
    ["an outer group's", (pay) => group({ inner: group({ order: nodeOf(pay) }) }, SLOW), "all/inner/order/pay"],
  ])("a step that is not idempotent, under %s retry", async (_, around, path) => {
    const [{ seen, act }, runs] = [shopOf("pay"), await open()];
    const run = await runs.run(graphOf({ all: around(paying(act)) }), {});
    expect([run.error.path, run.error.message, seen]).toEqual([path, "pay is down", ["pay failed"]]);
    expect((await runs.again(run)).state).toBe("completed");
  });

  test("such a step, for which its function throws another error", async () => {
    const pay = (_, context) => paying(shopOf("pay").act)(_, context).catch(() => rethrow(new Error("No order")));
    expect((await (await open()).run(graphOf({ order: nodeOf(pay, SLOW) }), {})).error.message).toBe("No order");
  });

  test("a function that has refunded, in a group", async () => {
    const all = group({ order: nodeOf(shopOf("ship").order(rethrow)) }, SLOW);
    expect((await (await open()).run(graphOf({ all }), {})).error.message).toBe("ship is down");
  });

  test("a fallback, only if that holds for every alternative", async () => {
    const runs = await open();
    const fallback = (config, bank) => {
      const subgraph = graphOf({ card: nodeOf(paying(shopOf("pay").act)), bank: nodeOf(bank) });
      return runs.run(graphOf({ pay: { type: "FallbackTask", config, subgraph } }), {});
    };
    expect((await fallback(SLOW, paying(shopOf("pay").act))).error.message).toContain("pay is down");
    expect((await fallback(RETRY, shopOf("bank").act("bank"))).output).toEqual({ text: "bank" });
  });
});

describe("a function that refunds after an error outside its steps", () => {
  const checking =
    (act) =>
    async (_, { step }) => {
      await step("charge", act("charge"));
      try {
        act("check")();
      } catch (error) {
        await step("refund", act("refund"));
        throw error;
      }
    };
  const UNDONE = ["charge", "check failed", "refund"];

  test.each([
    ["its node's", (order) => graphOf({ order: nodeOf(order, RETRY) })],
    ["a group's", (order) => retried({ order: nodeOf(order) })],
  ])("is not completed by %s retry", async (_, graphFor) => {
    const { seen, act } = shopOf("check");
    const run = await (await open()).run(graphFor(checking(act)), {});
    expect([run.error?.message, seen]).toEqual(["check is down", UNDONE]);
  });

  describe.each([
    ["a node", (order) => graphOf({ order: nodeOf(order) }), "order/charge", "order"],
    ["an agent", agentOf, "charge", "#function"],
  ])("as %s", (_, runnableOf, charge, whole) => {
    test.each([
      [charge, ["charge", "check"]],
      [whole, ["check"]],
    ])("is retried only if the operator says from where: %s", async (from, later) => {
      const [{ seen, act }, runs] = [shopOf("check"), await open()];
      const run = await runs.run(runnableOf(checking(act)), { prompt: "" });
      await expect(runs.retry(run.id)).rejects.toThrow(`in "from", or "${whole}" if none was`);
      expect([(await runs.again(run, { from })).state, seen]).toEqual(["completed", [...UNDONE, ...later]]);
    });
  });
});

test("a function that times out between its steps is retried", async () => {
  const { seen, act } = shopOf("check");
  const order = async (_, { step }) => {
    await step("charge", act("charge"));
    await Promise.resolve()
      .then(act("check"))
      .catch(() => new Promise(() => {}));
  };
  const run = await (await open()).run(graphOf({ order: nodeOf(order, { ...RETRY, timeout: 300 }) }), {});
  expect([run.state, seen]).toEqual(["completed", ["charge", "check failed", "check"]]);
});

test("a step that its node's timeout stops is interrupted, and not repeated", async () => {
  let calls = 0;
  const pay = ({ signal }) => ++calls && setTimeout(60_000, undefined, { signal });
  const order = nodeOf((_, { step }) => step("pay", pay), { ...RETRY, timeout: 300 });
  const { error } = await (await open()).run(graphOf({ order }), {});
  expect([error.code, error.path, calls]).toEqual(["interrupted", "order/pay", 1]);
});
