import { once } from "node:events";
import { BoundedTaskStore, CallerError, openRuns, RunNotFoundError } from "@workglow/a2a/server";
import { stepKey } from "@workglow/a2a/tasks";
import { TaskRegistry, Workflow } from "@workglow/task-graph";
import { getGlobalCredentialStore } from "@workglow/util";
import { lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { scratchFolder, startScript } from "../../support/command-process.ts";
import { until } from "../../support/http-agent.ts";
import { boundary, defineTask, graphOf, NUMBER, STREAMED, STRING } from "../../support/saved-agent.ts";
import { run as sql, useStores } from "../../support/stores.ts";
import { useTeardown } from "../../support/teardown.ts";

const stores = useStores();
const { keep } = useTeardown();
const LIST = { type: "array", items: NUMBER };

async function open(store, options = {}) {
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (message) => warnings.push(message), error() {} };
  const runs = await openRuns({ store, logger, ...options });
  await keep({ close: () => runs.close({ grace: 0 }) });
  return Object.assign(runs, { warnings });
}

/** A node from `n` to `n`, with the keys of its calls. */
function counted(body = (n) => n + 1, extras = undefined) {
  const calls = [];
  const type = defineTask({ n: NUMBER }, { n: NUMBER }, async ({ n }, context) => ({
    n: await body(n, calls.push(stepKey(context)), context),
  }));
  return { calls, node: { type, config: { extras } } };
}

function chain(nodes) {
  const ids = ["in", ...Object.keys(nodes), "out"];
  const all = { in: boundary("InputTask", { n: NUMBER }), ...nodes, out: "OutputTask" };
  return graphOf(all, ...ids.slice(1).map((id, at) => `${ids[at]}.n > ${id}.n`));
}

const overRows = (node, extras, ...wires) =>
  graphOf(
    {
      in: boundary("InputTask", { n: LIST }),
      rows: { type: "MapTask", config: { maxIterations: 100, extras }, subgraph: graphOf({ node }) },
      out: "OutputTask",
    },
    ...["in.n > rows.n", "rows.n > out.n", ...wires],
  );
const delay = (milliseconds) => ({ type: "DelayTask", config: { delay: milliseconds } });
const never = () => new Promise(() => {});
const fail = (error) => Promise.reject(error);
const stepAt = (run, path) => run.steps.find((step) => step.path === path);
const finish = async (runs, graph, input) => runs.wait((await runs.start(graph, input)).id);
const untilState = (runs, id, state) => until(async () => (await runs.get(id)).state === state);

function describeStores(title, suite) {
  describe(`${title}, in memory`, () => suite(async () => new BoundedTaskStore()));
  stores.describeDatabases(title, suite);
}

describeStores("runs", (create) => {
  test("a run records each step, and a known id gives that run", async () => {
    const runs = await open(await create());
    const pay = counted();
    const graph = chain({ pay: pay.node });
    await Promise.all([1, 1, 1].map((n) => runs.start(graph, { n }, { id: "e-17" })));
    const run = await runs.wait("e-17");
    expect(run).toMatchObject({ id: "e-17", state: "completed", input: { n: 1 }, output: { n: 2 } });
    expect(run.steps.map(({ path }) => path)).toEqual(["in", "pay", "out"]);
    expect(stepAt(run, "pay")).toMatchObject({ state: "completed", attempt: 1, input: { n: 1 }, output: { n: 2 } });
    expect(runs.warnings).toEqual([]);
    expect((await runs.start(graph, { n: 5 }, { id: "e-17" })).output).toEqual({ n: 2 });
    expect(runs.warnings).toEqual([expect.stringContaining('"e-17" exists with another input')]);
    expect(pay.calls).toEqual(["e-17/pay"]);
    await expect(runs.wait("e-18")).rejects.toThrow(RunNotFoundError);
  });

  test("a long delay parks, frees its slot, and wakes in time without repeating a step", async () => {
    const runs = await open(await create(), { limits: { concurrentTurns: 1, turnTime: 400, parkAfter: 100 } });
    const [before, after] = [counted(), counted()];
    const { id } = await runs.start(chain({ before: before.node, wait: delay(900), after: after.node }), { n: 1 });
    await untilState(runs, id, "waiting");
    expect((await finish(runs, chain({}), { n: 7 })).output).toEqual({ n: 7 });
    expect((await runs.list({ state: "waiting" })).runs).toMatchObject([{ id, wakeAt: expect.any(String) }]);
    const run = await runs.wait(id);
    expect([run.output, before.calls.length, after.calls.length]).toEqual([{ n: 3 }, 1, 1]);
    const { startedAt, endedAt } = stepAt(run, "wait");
    expect(Date.parse(endedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(900);
  });

  test("a parked run can be canceled, and runs no further", async () => {
    const runs = await open(await create());
    const after = counted();
    const { id } = await runs.start(chain({ wait: delay(86_400_000), after: after.node }), { n: 1 });
    await untilState(runs, id, "waiting");
    const run = await runs.cancel(id);
    expect([run.state, run.wakeAt, stepAt(run, "wait").state, after.calls]).toEqual([
      "canceled",
      undefined,
      "canceled",
      [],
    ]);
  });

  test("a retry takes over the finished steps, and the failed one keeps its key", async () => {
    const runs = await open(await create());
    const [check, pay] = [
      counted(),
      counted((n, call) => (call === 1 ? fail(new Error("The bank is down.")) : n * 10)),
    ];
    const failed = await finish(runs, chain({ check: check.node, pay: pay.node }), { n: 1 });
    expect(failed.error).toEqual({ code: "internal_error", path: "pay", message: "The bank is down." });
    const retried = await runs.wait((await runs.retry(failed.id)).id);
    expect([retried.output, check.calls.length, new Set(pay.calls).size]).toEqual([{ n: 20 }, 1, 1]);
    expect((await runs.get(failed.id)).state).toBe("failed");

    // From a finished step, all that follows is new work.
    await runs.wait((await runs.retry(retried.id, { from: "check" })).id);
    expect([check.calls.length, new Set(pay.calls).size]).toEqual([2, 2]);
    await expect(runs.retry(retried.id, { from: "chek" })).rejects.toThrow('Did you mean "check"?');
    await expect(runs.retry(retried.id)).rejects.toThrow("Name the step");
  });

  test.each([undefined, "outer"])("a retry from %s tries a failed fallback's alternatives again", async (from) => {
    const runs = await open(await create());
    const down = () => fail(new Error("Down."));
    const [live, check, archive] = [counted(down), counted(), counted((n, call) => (call === 1 ? down() : n * 10))];
    const group = (nodes) => ({ type: "GraphAsTask", subgraph: chain(nodes) });
    const subgraph = graphOf({ live: live.node, spare: group({ check: check.node, archive: archive.node }) });
    const failed = await finish(runs, chain({ outer: group({ any: { type: "FallbackTask", subgraph } }) }), { n: 1 });
    expect(failed.error.path).toBe("outer/any");
    const retried = await runs.wait((await runs.retry(failed.id, { from })).id);
    expect([retried.error, retried.output]).toEqual([undefined, { n: 20 }]);
    expect([live, check, archive].map(({ calls }) => calls.length)).toEqual([2, 1, 2]);
    expect(new Set(archive.calls).size).toBe(1);
  });

  test("a retry does not repeat a step that its sibling's failure cut off, unless it is told to", async () => {
    const runs = await open(await create());
    const pay = counted(async (n, call) => {
      if (call > 2) return n;
      return n === 1 ? never() : until(() => pay.calls.length === 2).then(() => fail(new Error("No funds.")));
    });
    const both = graphOf({ a: { ...pay.node, defaults: { n: 1 } }, b: { ...pay.node, defaults: { n: 2 } } });
    const failed = await finish(runs, both, {});
    expect(stepAt(failed, "a")).toMatchObject({ state: "canceled", error: { code: "interrupted" } });
    await expect(runs.retry(failed.id)).rejects.toThrow('cut off "a", which may have taken effect');
    expect([pay.calls.length, (await runs.list()).runs.length]).toEqual([2, 1]);
    const { id } = await runs.retry(failed.id, { repeatInterrupted: true });
    expect([(await runs.wait(id)).state, pay.calls.length, new Set(pay.calls).size]).toEqual(["completed", 4, 2]);
  });

  test("a retry takes the outputs of the steps that did take effect, and runs only the others", async () => {
    const runs = await open(await create());
    const pay = counted(async (n, call) => {
      if (call > 3) return n;
      return n < 3 ? never() : until(() => pay.calls.length === 3).then(() => fail(new Error("Lost.")));
    });
    const failed = await finish(runs, overRows(pay.node), { n: [1, 2, 3] });
    await expect(runs.retry(failed.id, { outputs: { rows: {} } })).rejects.toThrow('"rows" is no node');
    const outputs = { "rows[0]/node": { n: 10 }, "rows[2]/node": { n: 30 } };
    await expect(runs.retry(failed.id, { outputs })).rejects.toThrow('cut off "rows[1]/node", which');
    const { id } = await runs.retry(failed.id, { outputs, repeatInterrupted: true });
    expect([(await runs.wait(id)).output, pay.calls.length]).toEqual([{ n: [10, 2, 30] }, 4]);
  });

  test("a list is paged, the latest first", async () => {
    const runs = await open(await create());
    for (const id of ["a.1", "b:2", "c"]) await runs.wait((await runs.start(chain({}), { n: 1 }, { id })).id);
    const first = await runs.list({ limit: 2, state: "completed" });
    const second = await runs.list({ limit: 2, after: first.next });
    expect([...first.runs, ...second.runs].map(({ id }) => id)).toEqual(["c", "b:2", "a.1"]);
    expect([second.next, (await runs.list({ state: "failed" })).runs]).toEqual([undefined, []]);
  });
});

describe("policies", () => {
  test("retry runs a node again after an error, with a doubling delay, and then gives up", async () => {
    const runs = await open();
    const times = [];
    const flaky = counted((n, call) => (times.push(Date.now()) && call < 3 ? fail(new Error("Busy.")) : n), {
      retry: { attempts: 3, delay: 40 },
    });
    expect(stepAt(await finish(runs, chain({ flaky: flaky.node }), { n: 1 }), "flaky")).toMatchObject({
      state: "completed",
      attempt: 3,
    });
    expect([times[1] - times[0] >= 40, times[2] - times[1] >= 80]).toEqual([true, true]);
    const broken = counted(() => fail(new CallerError("No.", "no")), { retry: { attempts: 2, delay: 0 } });
    expect((await finish(runs, chain({ broken: broken.node }), { n: 1 })).error).toMatchObject({ code: "no" });
    expect(broken.calls).toHaveLength(2);
  });

  test("a group's retry does not repeat a step that its sibling's failure cut off", async () => {
    const pay = counted((_, __, { signal }) => once(signal, "abort").then(() => fail(signal.reason)));
    const flaky = counted(() => until(() => pay.calls.length > 0).then(() => fail(new Error("Down."))));
    const subgraph = graphOf({ pay: pay.node, flaky: flaky.node });
    const config = { extras: { retry: { attempts: 2, delay: 0 } } };
    const run = await finish(await open(), graphOf({ both: { type: "GraphAsTask", config, subgraph } }), { n: 1 });
    expect([run.error.code, run.error.path, pay.calls.length]).toEqual(["interrupted", "both/pay", 1]);
  });

  test("a retry's delay parks the run", async () => {
    const runs = await open();
    const flaky = counted(() => fail(new Error("Busy.")), { retry: { attempts: 2, delay: 60_000 } });
    const { id } = await runs.start(chain({ flaky: flaky.node }), { n: 1 });
    await untilState(runs, id, "waiting");
    expect(stepAt(await runs.get(id), "flaky")).toMatchObject({ state: "waiting", error: { message: "Busy." } });
  });

  test("a map that collects errors keeps each item's position, and no exception's text", async () => {
    const runs = await open();
    const { node } = counted((n) =>
      n === 2 ? fail(new Error("secret")) : n === 3 ? fail(new CallerError("Three.", "three")) : n,
    );
    const run = await finish(runs, overRows(node, { onItemError: "collect" }, "rows.errors > out.errors"), {
      n: [1, 2, 3, 4],
    });
    expect(run.output).toEqual({
      n: [1, null, null, 4],
      errors: [
        { index: 1, code: "internal_error", message: "The item failed." },
        { index: 2, code: "three", message: "Three." },
      ],
    });
    expect(stepAt(run, "rows[1]/node").error.message).toBe("secret");
  });

  test("a map that collects errors also keeps the position of an item that a condition skipped", async () => {
    const { node } = counted((n) => (n === 2 ? fail(new Error("Down.")) : n));
    const branches = [{ id: "due", field: "n", operator: "greater_than", value: "0" }];
    const graph = overRows(node, { onItemError: "collect" }, "rows.errors > out.errors");
    graph.tasks[1].subgraph = graphOf(
      {
        first: counted((n) => n).node,
        if: { type: "ConditionalTask", config: { conditionConfig: { branches } } },
        node,
      },
      ...["first.n > if.n", "if.n_1 > node.n"],
    );
    const { output } = await finish(await open(), graph, { n: [0, 1, 2, 3] });
    expect(output).toMatchObject({ n: [null, 1, null, 3], errors: [{ index: 2 }] });
  });

  test("a retry from one item of a map leaves the others alone", async () => {
    const runs = await open();
    const pay = counted((n, call) => (call === 2 ? fail(new Error("Down.")) : n));
    const first = await finish(runs, overRows(pay.node, { onItemError: "collect" }), { n: [1, 2, 3] });
    const second = await runs.wait((await runs.retry(first.id, { from: "rows[1]/node" })).id);
    expect([first.output.n, second.output.n, pay.calls.length]).toEqual([[1, null, 3], [1, 2, 3], 4]);
  });

  test.each([
    [{ retry: { attempt: 3 } }, 'retry.attempt: is not a known field. Did you mean "attempts"?'],
    [{ idempotent: "yes" }, "extras.idempotent: is a string"],
    [{ onItemError: "collect" }, "is for a map only"],
  ])("%j is refused at once", async (extras, words) => {
    await expect((await open()).start(chain({ node: counted(undefined, extras).node }), { n: 1 })).rejects.toThrow(
      words,
    );
  });
});

test.each([
  [{ m: 1, n: 1 }, {}, 'no port "m"'],
  [{}, {}, '"n" is missing'],
  [{ n: () => 1 }, {}, "cannot be stored"],
  [{ n: 1 }, { id: "a b" }, "id: must be"],
])("start refuses %j with %j, and stores nothing", async (input, options, words) => {
  const runs = await open();
  await expect(runs.start(chain({}), input, options)).rejects.toThrow(words);
  expect((await runs.list()).runs).toEqual([]);
});

test("a program that never closes its runs in memory waits for a parked one, and then ends", async () => {
  const program = `import { openRuns } from "@workglow/a2a/server";
    const runs = await openRuns({ limits: { parkAfter: 50 } });
    const graph = ${JSON.stringify(graphOf({ wait: delay(300) }))};
    for (const id of ["a", "b"]) {
      console.log((await runs.wait((await runs.start(graph, {}, { id })).id)).state);
      await new Promise((resolve) => setTimeout(resolve, 300));
    }`;
  const folder = await keep(scratchFolder());
  const { ended } = await keep(startScript([folder.write("program.js", program)]));
  expect(await ended).toMatchObject({ code: 0, stdout: "completed\ncompleted\n" });
});

test("a retry's id may be given again, but not be another run's", async () => {
  const runs = await open();
  const pay = counted((n, call) => (call === 1 ? fail(new Error("Down.")) : n));
  const { id } = await finish(runs, chain({ pay: pay.node }), { n: 1 });
  const other = await finish(runs, chain({}), { n: 2 });
  for (const taken of [id, other.id]) await expect(runs.retry(id, { id: taken })).rejects.toThrow("is no retry of");
  for (const _ of [1, 2]) await runs.wait((await runs.retry(id, { id: "again" })).id);
  expect(pay.calls).toHaveLength(2);
});

test("a stored error does not quote the value of a port that is named as a secret", async () => {
  const type = defineTask({ apiKey: STRING, code: STRING }, {}, ({ apiKey, code }) =>
    fail(new Error(`${apiKey} may not use ${code}`)),
  );
  const subgraph = graphOf({ pay: { type, defaults: { apiKey: "sk-live-5120", code: "SPRING" } } });
  const run = await finish(await open(), graphOf({ group: { type: "GraphAsTask", subgraph } }), {});
  expect(run.error.message).toBe("*** may not use SPRING");
  expect(JSON.stringify(run)).not.toContain("sk-live");
});

test("a process that lacks a run's task type leaves the run waiting, and says why", async () => {
  const [store, pay, errors] = [stores.sqlite(), counted(), []];
  const first = await open(store, { limits: { parkAfter: 50 } });
  await first.start(chain({ wait: delay(500), pay: pay.node }), { n: 1 }, { id: "r" });
  await untilState(first, "r", "waiting");
  await first.close();
  TaskRegistry.all.delete(pay.node.type);
  const logger = { debug() {}, info() {}, warn() {}, error: (_, { error }) => errors.push(error.message) };
  const reader = await open(store, { logger });
  await until(async () => Date.parse((await reader.get("r")).wakeAt) > Date.now() + 10_000);
  expect([(await reader.get("r")).state, errors]).toEqual(["waiting", [expect.stringContaining("not a registered")]]);
});

test("one task can be started as it is", async () => {
  const task = new (TaskRegistry.all.get(counted().node.type))({ id: "add" });
  expect((await finish(await open(), task, { n: 1 })).output).toEqual({ n: 2 });
});

test("events give the text, each step and the end", async () => {
  const runs = await open();
  const go = Promise.withResolvers();
  const write = defineTask({ n: NUMBER }, { text: STREAMED }, async function* () {
    yield { type: "text-delta", port: "text", textDelta: "one " };
    await go.promise;
    yield { type: "text-delta", port: "text", textDelta: "two" };
  });
  const { id } = await runs.start(graphOf({ write }), { n: 1 });
  const following = runs.events(id);
  following.subscribe(({ type }) => type === "text" && go.resolve());
  const events = await lastValueFrom(following.pipe(toArray()));
  expect(events.map(({ text = "" }) => text).join("")).toBe("one two");
  expect(events.slice(-2)).toMatchObject([
    { step: { path: "write", state: "completed" } },
    { run: { output: { text: "one two" } } },
  ]);
});

stores.describeDatabases("after a restart", (create) => {
  /** Starts a run, and stops its process once `isUnderWay` holds. */
  async function cut(store, graph, isUnderWay, input = { n: 1 }) {
    const runs = await open(store);
    await runs.start(graph, input, { id: "cut" });
    await until(isUnderWay);
    await runs.close({ grace: 0 });
  }

  test("a step whose effect is unknown fails the run by name, past its error wire, and an operator may retry it", async () => {
    const store = await create();
    const [pay, other] = [counted((n, call) => (call === 1 ? never() : n)), counted()];
    const graph = chain({ pay: pay.node });
    graph.tasks.push({ id: "other", ...other.node, defaults: { n: 0 } });
    graph.dataflows.push({
      sourceTaskId: "pay",
      sourceTaskPortId: "[error]",
      targetTaskId: "other",
      targetTaskPortId: "*",
    });
    await cut(store, graph, () => pay.calls.length);
    const runs = await open(store);
    expect((await runs.wait("cut")).error).toMatchObject({ code: "interrupted", path: "pay" });
    expect([pay.calls.length, other.calls.length]).toEqual([1, 0]);
    expect((await runs.wait((await runs.retry("cut")).id)).output).toEqual({ n: 1 });
  });

  test("an idempotent step runs again, three times in all", async () => {
    const store = await create();
    const stuck = counted(never, { idempotent: true });
    for (const starts of [1, 2, 3]) await cut(store, chain({ stuck: stuck.node }), () => stuck.calls.length === starts);
    expect((await (await open(store)).wait("cut")).error).toMatchObject({
      code: "interrupted",
      message: expect.stringContaining("3 times"),
    });
    expect(stuck.calls).toEqual(Array(3).fill("cut/stuck"));
  });

  test("a shutdown lets the step under way end, and starts no other", async () => {
    const store = await create();
    const slow = counted((n) => new Promise((resolve) => setTimeout(resolve, 700, n + 1)));
    const next = counted();
    const first = await open(store);
    await first.start(chain({ slow: slow.node, next: next.node }), { n: 1 }, { id: "a" });
    await until(() => slow.calls.length);
    await first.close({ grace: 1000 });
    expect(next.calls).toEqual([]);
    expect([(await (await open(store)).wait("a")).output, slow.calls.length]).toEqual([{ n: 3 }, 1]);
  });

  test("dates, bytes, big integers and odd text come back as they were", async () => {
    const store = await create();
    const value = {
      at: new Date(5),
      bytes: Buffer.from("ab"),
      id: 2n ** 70n,
      rate: Number.NaN,
      text: "\0\ud800".repeat(200),
    };
    const got = [];
    const gives = defineTask({ n: NUMBER }, { value: {} }, () => ({ value }));
    const takes = defineTask({ value: {} }, {}, (input) => (got.push(input.value) === 1 ? never() : {}));
    const graph = graphOf(
      { gives, takes: { type: takes, config: { extras: { idempotent: true } } } },
      "gives.value > takes.value",
    );
    await cut(store, graph, () => got.length);
    await (await open(store)).wait("cut");
    expect([got[1], got[1] === value, Buffer.isBuffer(got[1].bytes)]).toEqual([value, false, true]);
  });

  test("a workflow that holds code goes on when it is given again, and fails by name if it has changed", async () => {
    const store = await create();
    const calls = [];
    const build = (first) =>
      Workflow.pipe(first)
        .delay({}, { delay: 1500 })
        .pipe(() => ({ done: true }));
    const charge = () => ({ calls: calls.push("charge") });
    const first = await open(store);
    for (const id of ["same", "changed"]) await first.start(build(charge), {}, { id });
    await until(async () => (await first.list({ state: "waiting" })).runs.length === 2);
    await first.close();

    const runs = await open(store);
    await runs.start(build(charge), {}, { id: "same" });
    const debit = () => charge();
    await runs.start(build(debit), {}, { id: "changed" });
    expect((await runs.wait("same")).output).toEqual({ done: true });
    expect((await runs.wait("changed")).error).toMatchObject({
      code: "graph_changed",
      path: expect.stringContaining("charge"),
    });
    expect(calls).toHaveLength(2);
  });

  test("a credential is refused as input, and one that a node makes is not stored, there or downstream", async () => {
    const store = await create();
    const login = defineTask({}, { accessToken: STRING }, () => ({ accessToken: "sk-live-5530" }));
    const uses = defineTask({ key: STRING }, { n: NUMBER }, ({ key }) => ({ n: key.length }));
    const runs = await open(store);
    const run = await finish(runs, graphOf({ login, uses }, "login.accessToken > uses.key"), {});
    expect([run.output, stepAt(run, "login").unstored]).toEqual([
      { n: 12 },
      'The port "accessToken" holds a credential.',
    ]);
    await expect(runs.start(graphOf({ in: "InputTask" }), { password: "sk-live-77" })).rejects.toThrow('"password"');
    expect(JSON.stringify(await sql(store, "select * from a2a_steps"))).not.toContain("sk-live");
  });

  test("no credential is in the database, though a node gives it back or quotes it in an error", async () => {
    const store = await create();
    await getGlobalCredentialStore().put("bank", "sk-live-4471");
    await keep({ close: () => getGlobalCredentialStore().delete("bank") });
    const secretPorts = { token: { ...STRING, format: "credential" }, "apiSecret?": STRING };
    const echoes = defineTask(secretPorts, { text: STRING }, ({ token }) => ({ text: `used ${token}` }));
    const quotes = defineTask({ text: STRING }, {}, ({ text }) => fail(new Error(`Refused: ${text}`)));
    const graph = graphOf(
      { echoes: { type: echoes, defaults: { token: "bank", apiSecret: "sk-live-9982" } }, quotes },
      "echoes.text > quotes.text",
    );
    const runs = await open(store);
    const run = await finish(runs, graph, {});
    expect([run.error.message, stepAt(run, "echoes").unstored]).toEqual([
      "Refused: used ***",
      "It holds a credential.",
    ]);
    expect(runs.warnings.join()).toContain('"echoes" is not stored');
    const tables = await Promise.all(
      ["log", "steps", "values", "graphs"].map((name) => sql(store, `select * from a2a_${name}`)),
    );
    expect(JSON.stringify(tables)).not.toContain("sk-live");
  });
});

test("a wire of all ports from an input node that has none says how to declare them, and then it works", async () => {
  const runs = await openRuns({});
  const text = { type: "TemplateTask", defaults: { template: "Hi {{name}}" } };
  const start = (input) => runs.start(graphOf({ in: input, text }, "in.* > text.values"), { name: "Ana" });
  const refusal = await start("InputTask").catch((error) => error.message);
  expect(refusal).toMatch(/in\.\* carries nothing.*Declare them in its config\.inputSchema and config\.outputSchema/);
  const schema = JSON.parse(/\{.*\}/.exec(refusal)[0]);
  const { id } = await start({ type: "InputTask", config: { inputSchema: schema, outputSchema: schema } });
  expect((await runs.wait(id)).output).toEqual({ result: "Hi Ana" });
  await runs.close();
});
