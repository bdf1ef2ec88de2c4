import { AgentCard, ListTasksRequest, Task } from "@a2a-js/sdk";
import { InMemoryTaskStore, ServerCallContext, type TaskStore } from "@a2a-js/sdk/server";
import { BoundedTaskStore } from "@workglow/a2a/server";
import { afterEach, describe, expect, test } from "vitest";
import { Lifecycle } from "../../../src/server/lifecycle/index.ts";
import { closeAgents, echo, executorOf, forever, saying, sdkSaying, serveAgent } from "../../support/http-agent.ts";
import {
  AT_ONCE,
  callsTo,
  chunksOf,
  codeOf,
  historyOf,
  memoryOf,
  stateOf,
  type TaskCalls,
} from "../../support/task-calls.ts";

afterEach(closeAgents);

const has = async (calls: TaskCalls, { id }: { id: string }): Promise<boolean> =>
  "result" in (await calls.rpc("GetTask", { id }));

describe("BoundedTaskStore", () => {
  test("keeps 1,000 tasks by default", async () => {
    const lifecycle = new Lifecycle({
      executor: executorOf(echo),
      card: () => AgentCard.fromJSON({}),
      logger: console,
    });
    const call = (): ServerCallContext => new ServerCallContext({ user: { userName: "ana", isAuthenticated: true } });
    for (let count = 0; count < 1010; count++) await lifecycle.sendMessage(sdkSaying("hi"), call());
    expect((await lifecycle.listTasks(ListTasksRequest.fromJSON({}), call())).totalSize).toBe(1000);
  });

  test("drops the task that was touched longest ago, and never a running one", async () => {
    const taskStore = new BoundedTaskStore({ maxTasks: 2 });
    const calls = callsTo(
      await serveAgent({ taskStore }, (turn) => (turn.text === "run" ? forever(turn) : echo(turn))),
    );
    const running = await calls.send("run", {}, AT_ONCE);
    const [read, unread] = [await calls.send("a"), await calls.send("b")];
    await calls.get(read.id);
    const latest = await calls.send("c");
    expect(await Promise.all([running, read, unread, latest].map((task) => has(calls, task)))).toEqual([
      true,
      true,
      false,
      true,
    ]);
  });

  test("keeps a waiting task for as long as a stream watches it", async () => {
    const taskStore = new BoundedTaskStore({ maxTasks: 1 });
    const calls = callsTo(await serveAgent({ taskStore }, (turn) => turn.status(turn.text)));
    const { id } = await calls.send("INPUT_REQUIRED");
    const { ended } = await calls.subscribe(id);
    for (const text of ["INPUT_REQUIRED", "COMPLETED"]) {
      await calls.send("COMPLETED");
      expect(stateOf(await calls.send(text, { taskId: id }))).toBe(text);
    }
    expect(stateOf((await ended).at(-1).statusUpdate)).toBe("COMPLETED");
    await calls.send("COMPLETED");
    expect(await has(calls, { id })).toBe(false);
  });

  test("is bounded in bytes, and keeps a task that is too large until the next one", async () => {
    const calls = callsTo(await serveAgent({ taskStore: new BoundedTaskStore({ maxBytes: 100_000 }) }));
    const tasks = [];
    for (const _ of [1, 2, 3]) tasks.push(await calls.send("x".repeat(20_000)));
    expect(await Promise.all(tasks.map((task) => has(calls, task)))).toEqual([false, true, true]);
    const huge = await calls.send("x".repeat(200_000));
    expect(await has(calls, huge)).toBe(true);
    await calls.send("small");
    expect(await has(calls, huge)).toBe(false);
  });

  test("drops the oldest context, and a long context's oldest entries", async () => {
    const agent = await serveAgent(
      { taskStore: new BoundedTaskStore({ maxTasks: 1, maxBytes: 2500 }) },
      async (turn) => {
        await memoryOf(turn).append("said", turn.text.repeat(1000));
        turn.chunk((await memoryOf(turn).read("said")).map((entry) => String(entry)[0]).join(""));
      },
    );
    const recalled: string[] = [];
    for (const [text, contextId] of ["ac", "bc", "cc", "dx", "ec"])
      recalled.push(...chunksOf(await callsTo(agent).send(text ?? "", { contextId })));
    expect(recalled).toEqual(["a", "ab", "bc", "d", "e"]);
  });

  test("refuses a bound that is not a count", () => {
    expect(() => new BoundedTaskStore({ maxTasks: 0 })).toThrow("maxTasks");
    for (const options of [5, { max: 5 }]) expect(() => new BoundedTaskStore(options as never)).toThrow("maxTasks");
  });

  test("goes on to the same agent's next server, and to no other agent", async () => {
    const taskStore = new BoundedTaskStore();
    const serve = (id) => serveAgent({ taskStore, descriptor: { id, name: id, description: "Echoes." } });
    await (await serve("desk")).close();
    await serve("desk");
    await expect(serve("till")).rejects.toThrow('holds the tasks of the agent "desk"');
  });
});

describe("an SDK TaskStore", () => {
  function failing(fails: (task: Task) => boolean): TaskStore {
    const store = new InMemoryTaskStore();
    return {
      load: (id, call) => store.load(id, call),
      list: (params, call) => store.list(params, call),
      save: async (task, call) => (fails(task) ? Promise.reject(new Error("disk secret")) : store.save(task, call)),
    };
  }

  test("serves and continues a task that was in it already, and holds the result", async () => {
    const taskStore = new InMemoryTaskStore();
    const history = [{ messageId: "m", role: "ROLE_USER", parts: [{ text: "earlier" }] }];
    await taskStore.save(
      Task.fromJSON({ id: "old", contextId: "c", status: { state: "TASK_STATE_INPUT_REQUIRED" }, history }),
      new ServerCallContext(),
    );
    const task = await callsTo(await serveAgent({ taskStore, token: null })).send("now", { taskId: "old" });
    expect([stateOf(task), historyOf(task)]).toEqual(["COMPLETED", ["earlier", "now"]]);
    expect(Task.toJSON((await taskStore.load("old", new ServerCallContext())) as Task)).toEqual(task);
  });

  test("that takes no notice of callers still shows none another's task", async () => {
    const store = new InMemoryTaskStore();
    const anyone = new ServerCallContext();
    const taskStore: TaskStore = {
      load: (id) => store.load(id, anyone),
      list: (params) => store.list(params, anyone),
      save: (task) => store.save(task, anyone),
    };
    const agent = await serveAgent({ taskStore, token: undefined, tokens: { ana: "ana-token", bo: "bo-token" } });
    const [ana, bo] = [callsTo(agent, "ana-token"), callsTo(agent, "bo-token")];
    const [mine, theirs] = [await ana.send("mine"), await bo.send("theirs")];
    expect(await has(ana, theirs)).toBe(false);
    expect((await ana.rpc("ListTasks", {})).result).toMatchObject({ tasks: [{ id: mine.id }], totalSize: 1 });
  });

  test("that fails for a moment loses nothing", async () => {
    let saves = 0;
    const calls = callsTo(await serveAgent({ taskStore: failing(() => ++saves < 3) }));
    expect(chunksOf(await calls.get((await calls.send("hi")).id))).toEqual(["echo: hi"]);
  });

  test("that refuses a result leaves the task failed, and its exception in the log only", async () => {
    const agent = await serveAgent({ taskStore: failing((task) => task.artifacts.length > 0) }, async (turn) => {
      await callsTo(agent).reach(turn.request.taskId, "WORKING");
      turn.chunk("too large");
    });
    const answer = await agent.rpc("SendMessage", saying("hi"));
    const id = agent.turns[0]?.request.taskId ?? "";
    expect(answer.error.message).toContain(id);
    expect(JSON.stringify(answer)).not.toContain("disk secret");
    expect(codeOf(await callsTo(agent).reach(id, "FAILED"))).toBe("store_failed");
    expect(agent.log.find((line) => line.level === "error").error.message).toBe("disk secret");
  });
});
