import { expect, test } from "vitest";
import { type Json, saying, serveAgent } from "../../support/http-agent.ts";
import { useStores } from "../../support/stores.ts";
import { callsTo, chunksOf, historyOf, memoryOf } from "../../support/task-calls.ts";

const stores = useStores();
const TWO_CALLERS = { token: undefined, tokens: { ana: "ana-token", bo: "bo-token" } };
const idsOf = (page: Json): string[] => page.result.tasks.map((task: Json) => task.id);
const tick = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, 2));

stores.describeEach("reading tasks", (create) => {
  test("ListTasks gives the latest first, in pages, by context, state and time", async () => {
    const calls = callsTo(
      await serveAgent({ taskStore: await create() }, (turn) => {
        turn.chunk("answer");
        turn.status(turn.text);
      }),
    );
    const made: Json[] = [];
    for (const [index, state] of ["COMPLETED", "FAILED", "COMPLETED", "INPUT_REQUIRED", "COMPLETED"].entries()) {
      made.unshift(await calls.send(state, { contextId: `c${index % 2}` }));
      await tick();
    }
    const ids = made.map((task) => task.id);
    const list = (params: object): Promise<Json> => calls.rpc("ListTasks", params);

    const first = await list({ pageSize: 3 });
    await calls.send("REJECTED");
    const second = await list({ pageSize: 3, pageToken: first.result.nextPageToken });
    expect([idsOf(first), idsOf(second)]).toEqual([ids.slice(0, 3), ids.slice(3)]);
    expect([first.result.totalSize, first.result.pageSize, second.result.nextPageToken]).toEqual([5, 3, ""]);
    expect(idsOf(await list({ contextId: "c1" }))).toEqual([ids[1], ids[3]]);
    expect(idsOf(await list({ contextId: "c1", status: "TASK_STATE_FAILED" }))).toEqual([ids[3]]);
    const justBefore = new Date(Date.parse(made[2].status.timestamp) - 1).toISOString();
    expect(idsOf(await list({ contextId: "c0", statusTimestampAfter: justBefore }))).toEqual([ids[0], ids[2]]);
    expect(first.result.tasks[0].artifacts).toBeUndefined();
    expect(chunksOf((await list({ includeArtifacts: true })).result.tasks[0])).toEqual(["answer"]);
    expect((await list({ pageToken: "made up" })).error.code).toBe(-32602);
  });

  test("another caller's task looks as if it did not exist", async () => {
    const agent = await serveAgent({ ...TWO_CALLERS, taskStore: await create(), push: true }, (turn) =>
      turn.status("INPUT_REQUIRED"),
    );
    const [ana, bo] = [callsTo(agent, "ana-token"), callsTo(agent, "bo-token")];
    const { id, contextId } = await ana.send("mine");
    const attempts = (taskId: string): Promise<Json[]> =>
      Promise.all([
        ...["GetTask", "CancelTask", "SubscribeToTask"].map((method) => bo.rpc(method, { id: taskId })),
        bo.rpc("SendMessage", saying("theirs", { taskId })),
        bo.rpc("ListTaskPushNotificationConfigs", { taskId }),
      ]);
    const unknown = JSON.stringify(await attempts("no-such-task")).replaceAll("no-such-task", id);
    expect(unknown.match(/-32001/g)).toHaveLength(5);
    expect(JSON.stringify(await attempts(id))).toBe(unknown);
    await ana.subscribe(id);
    expect(JSON.stringify(await attempts(id))).toBe(unknown);
    expect(idsOf(await bo.rpc("ListTasks", { contextId }))).toEqual([]);
    await bo.send("peek", { referenceTaskIds: [id] });
    expect(agent.turns[1]?.request.referenceTasks).toEqual([]);
  });

  test("a context's memory is its caller's alone, in order, and keeps what turns add side by side", async () => {
    const agent = await serveAgent({ ...TWO_CALLERS, taskStore: await create() }, async (turn) => {
      const memory = memoryOf(turn);
      turn.chunk(JSON.stringify([await memory.read("said"), await memory.read("last")]));
      await memory.append("said", turn.text);
      await memory.replace("last", { text: turn.text });
    });
    const say = async (token: string, contextId: string, text: string): Promise<Json> =>
      JSON.parse(chunksOf(await callsTo(agent, token).send(text, { contextId })).join(""));
    await say("ana-token", "c", "one");
    await say("ana-token", "c", "two \0 \ud83d");
    expect(await say("ana-token", "c", "three")).toEqual([["one", "two \0 \ud83d"], [{ text: "two \0 \ud83d" }]]);
    expect(await say("ana-token", "d", "a")).toEqual([[], []]);
    expect(await say("bo-token", "c", "a")).toEqual([[], []]);
    await Promise.all(["b", "c", "d"].map((text) => say("bo-token", "c", text)));
    expect((await say("bo-token", "c", "e"))[0].sort()).toEqual(["a", "b", "c", "d"]);
  });
});

test("historyLength gives the latest messages, in every operation, and cuts nothing from the task", async () => {
  const calls = callsTo(await serveAgent({}, (turn) => turn.status("INPUT_REQUIRED")));
  const { id } = await calls.send("one", { messageId: "same" });
  expect(historyOf(await calls.send("two", { taskId: id, messageId: "same" }, { historyLength: 1 }))).toEqual(["two"]);
  const stream = await calls.stream("three", { taskId: id }, { historyLength: 2 });
  expect(historyOf(stream.task)).toEqual(["two", "three"]);
  expect((await calls.rpc("GetTask", { id, historyLength: 0 })).result.history).toBeUndefined();
  expect(historyOf((await calls.rpc("ListTasks", { historyLength: 1 })).result.tasks[0])).toEqual(["three"]);
  expect(historyOf(await calls.get(id))).toEqual(["one", "two", "three"]);
});

test("with no authentication, ListTasks lists nothing unless a context is named", async () => {
  const calls = callsTo(await serveAgent({ token: null }));
  const { id, contextId } = await calls.send("hi");
  expect((await calls.rpc("ListTasks", {})).result).toEqual({
    tasks: [],
    nextPageToken: "",
    pageSize: 50,
    totalSize: 0,
  });
  expect(idsOf(await calls.rpc("ListTasks", { contextId }))).toEqual([id]);
});

test.each([
  ["ListTasks", { pageSize: 0 }, "pageSize"],
  ["ListTasks", { pageSize: 101 }, "pageSize"],
  ["ListTasks", { status: "DONE" }, "status"],
  ["ListTasks", { statusTimestampAfter: "May 5" }, "statusTimestampAfter"],
  ["GetTask", { id: "t", historyLength: -1 }, "historyLength"],
  ["GetTask", { id: " " }, "id"],
])("%s with %j is refused, naming the field", async (method, params, field) => {
  const { error } = await callsTo(await serveAgent()).rpc(method, params);
  expect([error.code, error.message]).toEqual([-32602, expect.stringContaining(field)]);
});
