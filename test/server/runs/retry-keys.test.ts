// A retry keeps the key of the step where it begins. What follows that step is new work.
import { expect, test } from "vitest";
import { agentOf, useRuns } from "../../support/defined-agents.ts";

const open = useRuns();

/** A service that does its work once for each key. The replies to the acts in `lost` do not arrive. */
function serviceOf(...names: string[]) {
  const [done, keys, lost] = [[], new Set(), new Set(names)];
  const act =
    (name) =>
    ({ key }) => {
      if (!keys.has(key)) done.push(name);
      keys.add(key);
      if (lost.delete(name)) throw new Error(`The reply to ${name} was lost.`);
      return name;
    };
  return { done, act };
}

test.each([
  [undefined, ["ann"]],
  ["next", ["ann", "bob"]],
])("after a lost reply, a retry from %s pays %j", async (from, paid) => {
  const [{ done, act }, runs, payees] = [serviceOf("ann"), await open(), ["ann", "bob"]];
  const agent = agentOf(async (_, { step }) => step("pay", act(await step("next", () => payees.shift()))));
  const run = await runs.again(await runs.run(agent), { from });
  expect([run.output, done]).toEqual([{ text: paid.at(-1) }, paid]);
});

test("a debit that is made again is reversed again", async () => {
  const [{ done, act }, runs] = [serviceOf("reverse"), await open()];
  const agent = agentOf(async (_, { step }) => {
    await step("debit", act("debit"));
    return step("pay", () => Promise.reject(new Error("Refused."))).catch(() => step("reverse", act("reverse")));
  });
  await runs.again(await runs.run(agent), { from: "debit" });
  expect(done).toEqual(["debit", "reverse", "debit", "reverse"]);
});

test("a function that throws its own error for a step's is told to go on at that step, which keeps its key", async () => {
  const [{ done, act }, runs] = [serviceOf("pay"), await open()];
  const agent = agentOf(async (_, { step }) => {
    await step("debit", act("debit"));
    return step("pay", act("pay")).catch(() => Promise.reject(new Error("The payout failed.")));
  });
  const run = await runs.run(agent);
  await expect(runs.retry(run.id)).rejects.toThrow('or "pay" if none was');
  expect([(await runs.again(run, { from: "pay" })).state, done]).toEqual(["completed", ["debit", "pay"]]);
});
