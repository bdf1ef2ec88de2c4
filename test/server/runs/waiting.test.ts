import { type AddressInfo, connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { openRuns } from "@workglow/a2a/server";
import { describe, expect, test } from "vitest";
import { startScript } from "../../support/command-process.ts";
import { until } from "../../support/http-agent.ts";
import { noPostgres, POSTGRES } from "../../support/postgres.ts";
import { defineTask, graphOf, NUMBER } from "../../support/saved-agent.ts";
import { run as sql, useStores } from "../../support/stores.ts";
import { useTeardown } from "../../support/teardown.ts";

const stores = useStores();
const { keep } = useTeardown();
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };

async function open(store, options = {}) {
  const runs = await openRuns({ store, ...options });
  await keep({ close: () => runs.close({ grace: 0 }) });
  return runs;
}

/** A way to the database that can hold back the next query with a certain text, and then its answer. */
async function slowLinkTo(store: string) {
  const url = new URL(store);
  const port = Number(url.port);
  let held: { text: string; send: Promise<void>; answer: Promise<void>; onAnswer(): void } | undefined;
  const server = createServer((client) => {
    const database = connect(port, "127.0.0.1");
    let [sending, answering] = [Promise.resolve(), Promise.resolve()];
    let onAnswer = () => {};
    client.on("data", (bytes) => {
      if (held && bytes.includes(held.text)) {
        ({ send: sending, answer: answering, onAnswer } = held);
        held = undefined;
      }
      void sending.then(() => database.write(bytes));
    });
    database.on("data", (bytes) => {
      onAnswer();
      void answering.then(
        () => client.write(bytes),
        () => client.destroy(),
      );
    });
    client.on("error", () => {}).on("close", () => database.destroy());
    database.on("error", () => {}).on("close", () => client.destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  await keep({ close: () => void server.close() });
  url.port = String((server.address() as AddressInfo).port);
  function hold(text: string) {
    const [send, answer, answered] = [1, 2, 3].map(() => Promise.withResolvers<void>());
    held = { text, send: send.promise, answer: answer.promise, onAnswer: answered.resolve };
    return {
      isCaught: () => !held,
      send: () => Promise.all([send.resolve(), answered.promise]),
      answer: answer.resolve,
      cut: answer.reject,
    };
  }
  return { url: url.href, hold };
}

describe.skipIf(noPostgres)(`on ${POSTGRES}`, () => {
  test("a wait ends, though its run began and ended here during the wait's own read", async () => {
    const store = await stores.postgresUrl();
    const link = await slowLinkTo(store);
    const gate = Promise.withResolvers<void>();
    let calls = 0;
    const pay = defineTask({ n: NUMBER }, { n: NUMBER }, async ({ n }) => {
      calls++;
      await gate.promise;
      return { n: n + 1 };
    });
    const runs = await open(link.url);
    const read = link.hold('left join "a2a_log"');
    const waiting = runs.wait("pay-1");
    await until(read.isCaught);
    await runs.start(graphOf({ pay }), { n: 1 }, { id: "pay-1" });
    await until(() => calls === 1);
    await read.send();
    gate.resolve();
    await until(async () => (await sql(store, "select 1 from a2a_tasks where runner is null")).length === 1);
    await sleep(50);
    read.answer();
    expect(await Promise.race([waiting, sleep(5000, "no end", { ref: false })])).toMatchObject({ output: { n: 2 } });
  });

  test("a run whose first commit got no answer runs once, and frees its slot", async () => {
    const link = await slowLinkTo(await stores.postgresUrl());
    const calls = [];
    const graph = graphOf({ pay: defineTask({ n: NUMBER }, { n: NUMBER }, ({ n }) => ({ n: calls.push(n) })) });
    const runs = await open(link.url, { limits: { concurrentTurns: 1 }, logger: QUIET });
    const insert = link.hold('insert into "a2a_log"');
    const starting = runs.start(graph, { n: 1 });
    await until(insert.isCaught);
    const commit = link.hold("commit\0");
    insert.answer();
    await insert.send();
    await commit.send();
    commit.cut();
    expect((await runs.wait((await starting).id)).state).toBe("completed");
    await runs.wait((await runs.start(graph, { n: 2 })).id);
    expect(calls).toEqual([1, 2]);
  });

  test("a program exits, though it lost a race for an id just as the database failed", async () => {
    const store = await stores.postgresUrl();
    const link = await slowLinkTo(store);
    const graph = { tasks: [{ id: "in", type: "InputTask" }], dataflows: [] };
    const winner = await open(store);
    const insert = link.hold('insert into "a2a_log"');
    const program = `
      const runs = await (await import("@workglow/a2a/server")).openRuns({ store: "${link.url}" });
      await runs.start(${JSON.stringify(graph)}, {}, { id: "pay-1" }).catch(() => console.log("refused"));
      await runs.close({ grace: 0 });`;
    const loser = await keep(startScript(["--input-type=module", "--eval", program]));
    await until(insert.isCaught);
    await winner.wait((await winner.start(graph, {}, { id: "pay-1" })).id);
    const read = link.hold('left join "a2a_log"');
    insert.answer();
    await insert.send();
    await until(read.isCaught);
    await sql(store, "alter table a2a_log rename to gone");
    read.answer();
    await read.send();
    await loser.printed(/refused/);
    expect(await Promise.race([loser.ended, sleep(5000, "no exit", { ref: false })])).toMatchObject({ code: 0 });
  });
});

test("a wait names the retry of a run that another process has just canceled and retried", async () => {
  const store = stores.sqlite();
  const gate = Promise.withResolvers<void>();
  let calls = 0;
  const pay = defineTask({ n: NUMBER }, { n: NUMBER }, async ({ n }) => {
    calls++;
    await gate.promise;
    return { n };
  });
  const [runner, operator] = [await open(store), await open(store)];
  const { id } = await runner.start(graphOf({ pay }), { n: 1 });
  await until(() => calls === 1);
  await operator.cancel(id);
  const retry = await operator.retry(id, { repeatInterrupted: true });
  const ended = await runner.wait(id);
  gate.resolve();
  expect(ended).toMatchObject({ state: "canceled", retriedAs: retry.id });
});
