import { RemoteAgent } from "@workglow/a2a/client";
import { TaskRegistry } from "@workglow/task-graph";
import { expect, test } from "vitest";
import { z } from "zod";
import { saying, until } from "../../support/http-agent.ts";
import { boundary, defineTask, graphOf, STREAMED, STRING, serveSaved } from "../../support/saved-agent.ts";
import { useStores } from "../../support/stores.ts";

const stores = useStores();
const IMMEDIATELY = { returnImmediately: true };
const never = () => new Promise(() => {});
const delta = (textDelta) => ({ type: "text-delta", port: "text", textDelta });
const SAFE = { extras: { idempotent: true } };

const waiting = (delay, last) =>
  graphOf(
    {
      in: boundary("InputTask", { text: STRING }),
      wait: { type: "DelayTask", config: { delay } },
      last,
      out: "OutputTask",
    },
    ...["in.text > wait.text", "wait.text > last.text", "last.text > out.text"],
  );
const begin = async (agent, text = "Hi") =>
  (await agent.rpc("SendMessage", saying(text, {}, IMMEDIATELY))).result.task.id;
const follow = (agent, taskId, onEvent) => new RemoteAgent({ url: agent.url }).send({ taskId }, onEvent);
const untilParked = (agent) => until(async () => (await agent.runs.list({ state: "waiting" })).runs.length > 0);

test("a blocking caller gets its answer through a park, and sees nothing of steps", async () => {
  const agent = await serveSaved({ graph: waiting(300, "StringUpperCaseTask") }, { limits: { parkAfter: 50 } });
  const answering = agent.send("Hi");
  await untilParked(agent);
  const { text, task } = await answering;
  expect([text, /wait|StringUpperCase/.test(JSON.stringify(task))]).toEqual(["HI", false]);
  expect(await agent.runs.get(task.id)).toMatchObject({
    state: "completed",
    input: { text: "Hi" },
    output: { text: "HI" },
  });
});

test("a caller that hangs up on a parked run cancels it", async () => {
  const agent = await serveSaved({ graph: waiting(60_000, "StringUpperCaseTask") });
  const caller = new AbortController();
  await agent.stream("Hi", caller.signal);
  await untilParked(agent);
  caller.abort();
  await until(async () => (await agent.runs.list({ state: "canceled" })).runs.length > 0);
  expect((await agent.runs.list({ state: "waiting" })).runs).toEqual([]);
});

test("a caller cannot read a run that the host started", async () => {
  const agent = await serveSaved({ task: { type: "StringUpperCaseTask" } });
  await agent.runs.start(graphOf({ up: "StringUpperCaseTask" }), { text: "private" }, { id: "payroll" });
  expect((await agent.runs.wait("payroll")).output).toEqual({ text: "PRIVATE" });
  expect((await agent.rpc("GetTask", { id: "payroll" })).error.code).toBe(-32001);
});

stores.describeDatabases("across a deploy", (create) => {
  test("a run finishes on the graph that it began with, and a new one gets the new graph", async () => {
    const taskStore = await create();
    const old = await serveSaved({ graph: waiting(1200, "StringUpperCaseTask") }, { taskStore });
    const id = await begin(old);
    await untilParked(old);
    await old.close();
    const agent = await serveSaved({ graph: waiting(1, "StringLowerCaseTask") }, { taskStore });
    expect([(await follow(agent, id)).text, (await agent.send("Hi")).text]).toEqual(["HI", "hi"]);
  });

  test("so does a run whose skill has a zod inputSchema, with the input that the old schema gave", async () => {
    const taskStore = await create();
    const skills = (end) => [{ id: "s", inputSchema: z.object({ text: z.string().transform((text) => text + end) }) }];
    const old = await serveSaved({ graph: waiting(1200, "StringUpperCaseTask"), skills: skills("!") }, { taskStore });
    const id = await begin(old);
    await untilParked(old);
    await old.close();
    const agent = await serveSaved({ graph: waiting(1, "StringLowerCaseTask"), skills: skills("?") }, { taskStore });
    expect([(await follow(agent, id)).text, (await agent.send("Hi")).text]).toEqual(["HI!", "hi?"]);
  });

  test.each([
    ["the same words", "one two three", 0],
    ["other words", "uno dos", 1],
  ])("a stream that is written again with %s has no text twice", async (_, again, replacements) => {
    const taskStore = await create();
    let attempts = 0;
    const go = Promise.withResolvers();
    const type = defineTask({ prompt: STRING }, { text: STREAMED }, async function* () {
      if (++attempts === 1) {
        yield* [delta("one "), delta("two ")];
        await never();
      }
      await go.promise;
      yield* again.split(/(?<= )/).map(delta);
    });
    const old = await serveSaved({ task: { type, config: SAFE } }, { taskStore });
    const id = await begin(old);
    await until(async () => JSON.stringify(await old.rpc("GetTask", { id })).includes("two"));
    await old.close();

    const events = [];
    const reply = await follow(await serveSaved({ task: { type, config: SAFE } }, { taskStore }), id, (event) => {
      events.push(event);
      if (event.type === "delta") setTimeout(go.resolve, 50);
    });
    const shown = events.reduce(
      (text, event) => ({ delta: text + event.text, replace: event.text })[event.type] ?? text,
      "",
    );
    expect([reply.text, shown, events.filter(({ type }) => type === "replace").length]).toEqual([
      again,
      again,
      replacements,
    ]);
  });

  test("a blocking caller is given its task at a shutdown, and the run goes on", async () => {
    const taskStore = await create();
    let attempts = 0;
    const type = defineTask({ prompt: STRING }, { text: STRING }, () =>
      ++attempts === 1 ? never() : { text: "done" },
    );
    const old = await serveSaved({ task: { type }, idempotent: true }, { taskStore });
    const answering = old.send("go");
    await until(() => attempts > 0);
    await old.close();
    const { state, task } = await answering;
    const agent = await serveSaved({ task: { type }, idempotent: true }, { taskStore });
    expect([state, (await follow(agent, task.id)).text]).toEqual(["WORKING", "done"]);
  });

  test("a blocking caller whose run has not started is given its task at a shutdown, and the run goes on", async () => {
    const taskStore = await create();
    let attempts = 0;
    const type = defineTask({ prompt: STRING }, { text: STRING }, () =>
      ++attempts === 1 ? never() : { text: "done" },
    );
    const old = await serveSaved({ task: { type } }, { taskStore, limits: { concurrentTurns: 1 } });
    await begin(old);
    await until(() => attempts > 0);
    const answering = old.send("go");
    await until(async () => (await old.runs.list()).runs.length === 2);
    await old.close({ grace: 0 });
    const { state, task } = await answering;
    const agent = await serveSaved({ task: { type } }, { taskStore });
    expect([state, (await follow(agent, task.id)).text, attempts]).toEqual(["SUBMITTED", "done", 2]);
  });

  test.each([
    [true, "interrupted"],
    [false, "shutdown"],
  ])("with durable: %s, a step that is cut off fails the task with %s", async (durable, code) => {
    const taskStore = await create();
    let attempts = 0;
    const descriptor = {
      durable,
      task: { id: "pay", type: defineTask({ prompt: STRING }, {}, () => ++attempts && never()) },
    };
    const old = await serveSaved(descriptor, { taskStore });
    const id = await begin(old);
    await until(() => attempts > 0);
    await old.close();
    const agent = await serveSaved(descriptor, { taskStore });
    const { statusMetadata, statusText } = await follow(agent, id);
    expect([statusMetadata.code, statusText.includes("pay"), attempts]).toEqual([code, false, 1]);
    expect((await agent.runs.get(id)).steps.map(({ path }) => path)).toEqual(durable ? ["pay"] : []);
  });

  test("a loop's rounds each keep their entry in the context's memory", async () => {
    const taskStore = await create();
    const Remembers = defineTask({ text: STRING }, { text: STRING }, async function ({ text }) {
      await this.contextMemory.append("seen", text);
      return { text: (await this.contextMemory.read("seen")).length.toString() };
    });
    TaskRegistry.all.get(Remembers).prototype.contextMemory = undefined;
    const config = { maxIterations: 3, conditionOperator: "is_not_empty", conditionField: "text" };
    const task = { type: "WhileTask", config, subgraph: waiting(120, Remembers) };
    const agent = await serveSaved({ task }, { taskStore, limits: { parkAfter: 50 } });
    expect((await agent.send("go")).text).toBe("3");
  });
});
