import { setTimeout as sleep } from "node:timers/promises";
import { openRuns } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { until } from "../../support/http-agent.ts";
import { noPostgres, POSTGRES } from "../../support/postgres.ts";
import { defineTask, graphOf, NUMBER } from "../../support/saved-agent.ts";
import { run as sql, useStores } from "../../support/stores.ts";
import { useTeardown } from "../../support/teardown.ts";

const stores = useStores();
const { keep } = useTeardown();

async function open(store, options = {}) {
  const runs = await openRuns({ store, ...options });
  await keep({ close: () => runs.close({ grace: 0 }) });
  return runs;
}

/** A node with an effect, which ends when it is let go. */
function gated() {
  const calls = [];
  const gate = Promise.withResolvers<void>();
  const type = defineTask({ n: NUMBER }, { n: NUMBER }, async ({ n }) => {
    calls.push(n);
    await gate.promise;
    return { n: n + 1 };
  });
  return { type, calls, letGo: gate.resolve };
}

stores.describeDatabases("starting a run", (create) => {
  test("a script that starts a run and closes takes no step of it, and the next process runs it whole", async () => {
    const store = await create();
    const pay = gated();
    const script = await open(store);
    const { id } = await script.start(graphOf({ pay: pay.type }), { n: 1 });
    await script.close({ grace: 200 });
    expect(pay.calls).toEqual([]);

    pay.letGo();
    expect(await (await open(store)).wait(id)).toMatchObject({ state: "completed", output: { n: 2 } });
    expect(pay.calls).toEqual([1]);
  });

  test("two processes that start one id at once run it once, and the loser keeps its only slot", async () => {
    const store = await create();
    const pay = gated();
    pay.letGo();
    const graph = graphOf({ pay: pay.type });
    const options = { limits: { concurrentTurns: 1 } };
    const both = [await open(store, options), await open(store, options)];
    for (const n of [1, 2, 3]) {
      await Promise.all(both.map((runs) => runs.start(graph, { n }, { id: `pay-${n}` })));
      const ended = await Promise.all(both.map((runs) => runs.wait(`pay-${n}`)));
      expect(ended.map(({ output }) => output)).toEqual([{ n: n + 1 }, { n: n + 1 }]);
    }
    expect(pay.calls).toEqual([1, 2, 3]);
    for (const [index, runs] of both.entries()) {
      const { id } = await runs.start(graph, { n: 10 + index });
      expect((await runs.wait(id)).state).toBe("completed");
    }
  });

  test("another process sees each step of a run that takes place here", async () => {
    const store = await create();
    const [first, second] = [gated(), gated()];
    const [runner, watcher] = [await open(store), await open(store)];
    const { id } = await runner.start(graphOf({ a: first.type, b: second.type }, "a.n > b.n"), { n: 1 });
    const seen = [];
    const watching = watcher
      .events(id)
      .subscribe((update) => update.type === "step" && seen.push(`${update.step.path} ${update.step.state}`));
    await until(() => seen.includes("a running"));
    // Past the look that follows the first, so that only a notice can bring another.
    await sleep(300);
    first.letGo();
    await until(() => seen.includes("b running"));
    watching.unsubscribe();
    second.letGo();

    expect(seen).toEqual(["a running", "a completed", "b running"]);
    expect((await watcher.wait(id)).output).toEqual({ n: 3 });
  });
});

test("a graph that is changed in place is checked and run as it now is", async () => {
  const runs = await open(undefined);
  const add = defineTask({ n: NUMBER, by: NUMBER }, { n: NUMBER }, ({ n, by }) => ({ n: n + by }));
  const graph = { tasks: [{ id: "add", type: add, defaults: { by: 1 } }], dataflows: [] };
  const result = async () => (await runs.wait((await runs.start(graph, { n: 1 })).id)).output;
  expect([await result(), await result()]).toEqual([{ n: 2 }, { n: 2 }]);
  graph.tasks[0].defaults.by = 5;
  expect(await result()).toEqual({ n: 6 });
  graph.tasks[0].type = "NoSuchTask";
  await expect(result()).rejects.toThrow("NoSuchTask");
});

describe.skipIf(noPostgres)(`on ${POSTGRES}`, () => {
  test("a replica runs the first 32 runs that it starts, and shares the rest of a burst", async () => {
    const store = await stores.postgresUrl();
    const pay = gated();
    const graph = graphOf({ pay: pay.type });
    const busy = await open(store, { limits: { concurrentTurns: 40 } });
    await open(store);
    const started = await Promise.all(Array.from({ length: 100 }, (_, n) => busy.start(graph, { n })));
    await until(() => pay.calls.length === 100);
    const [{ n: withoutJob }] = await sql(
      store,
      `select count(*)::int as n from a2a_log where version = 1 and entries like '%"started"%'`,
    );
    const runners = await sql(store, "select distinct runner from a2a_tasks");
    pay.letGo();
    await Promise.all(started.map(({ id }) => busy.wait(id)));

    expect([withoutJob, runners.length]).toEqual([32, 2]);
    expect(new Set(pay.calls).size).toBe(pay.calls.length);
  });
});
