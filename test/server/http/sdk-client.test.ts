import { ListTasksRequest, type Task, TaskPushNotificationConfig, TaskState } from "@a2a-js/sdk";
import { type Client, ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { TaskNotCancelableError, TaskNotFoundError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { afterEach, describe, expect, test } from "vitest";
import { closeAgents, forever, HEADERS, sdkSaying, serveAgent, type TestAgent } from "../../support/http-agent.ts";

afterEach(closeAgents);

const fetchImpl = ((url: string, init?: RequestInit) =>
  fetch(url, { ...init, headers: { ...init?.headers, authorization: HEADERS.authorization } })) as typeof fetch;

const tenant = "";

describe.each([
  ["JSON-RPC", new JsonRpcTransportFactory({ fetchImpl })],
  ["HTTP+JSON", new RestTransportFactory({ fetchImpl })],
])("the official client over %s", (_, transport) => {
  function connect(agent: TestAgent): Promise<Client> {
    return new ClientFactory({ transports: [transport] }).createFromUrl(new URL(agent.url).origin);
  }

  test("sends a message, then gets and lists its task", async () => {
    const client = await connect(await serveAgent());
    const task = (await client.sendMessage(sdkSaying("héllo ✓"))) as Task;
    expect(task.status?.state).toBe(TaskState.TASK_STATE_COMPLETED);
    expect(task.artifacts[0]?.parts[0]?.content?.value).toBe("echo: héllo ✓");
    expect(await client.getTask({ tenant, id: task.id })).toEqual(task);
    expect((await client.getTask({ tenant, id: task.id, historyLength: 0 })).history).toEqual([]);

    await client.sendMessage(sdkSaying("again", { contextId: task.contextId }));
    const query = { contextId: task.contextId, status: "TASK_STATE_COMPLETED", pageSize: 1, includeArtifacts: true };
    const first = await client.listTasks(ListTasksRequest.fromJSON(query));
    const second = await client.listTasks(ListTasksRequest.fromJSON({ ...query, pageToken: first.nextPageToken }));
    const answers = [...first.tasks, ...second.tasks].map(({ artifacts }) => artifacts[0]?.parts[0]?.content?.value);
    expect(answers.sort()).toEqual(["echo: again", "echo: héllo ✓"]);
    expect([first.totalSize, second.nextPageToken]).toEqual([2, ""]);
  });

  test("streams a turn", async () => {
    const client = await connect(await serveAgent());
    const events = await Array.fromAsync(client.sendMessageStream(sdkSaying("hi")), ({ payload }) => payload?.$case);
    expect(events).toEqual(["task", "statusUpdate", "artifactUpdate", "statusUpdate"]);
  });

  test("starts a task, subscribes to it and cancels it", async () => {
    const client = await connect(await serveAgent({}, forever));
    const { id } = (await client.sendMessage(sdkSaying("hi", {}, { returnImmediately: true }))) as Task;
    const events = client.resubscribeTask({ tenant, id });
    expect((await events.next()).value?.payload).toMatchObject({ $case: "task", value: { id } });
    const canceled = { status: { state: TaskState.TASK_STATE_CANCELED } };
    expect(await client.cancelTask({ tenant, id, metadata: undefined })).toMatchObject(canceled);
    expect((await Array.fromAsync(events)).at(-1)?.payload?.value).toMatchObject(canceled);
  });

  test("creates, gets, lists and deletes a push config", async () => {
    const agent = await serveAgent({ push: { allowPrivate: true } }, (turn) => turn.status("INPUT_REQUIRED"));
    const client = await connect(agent);
    const { id: taskId } = (await client.sendMessage(sdkSaying("hi"))) as Task;
    const config = TaskPushNotificationConfig.fromJSON({
      taskId,
      id: "a/b %:c",
      url: new URL("/hook", agent.url).href,
    });
    const key = { tenant, taskId, id: config.id };
    const list = () => client.listTaskPushNotificationConfig({ tenant, taskId, pageSize: 0, pageToken: "" });
    expect(await client.createTaskPushNotificationConfig(config)).toEqual(config);
    expect(await client.getTaskPushNotificationConfig(key)).toEqual(config);
    expect((await list()).configs).toEqual([config]);
    await client.deleteTaskPushNotificationConfig(key);
    expect((await list()).configs).toEqual([]);
  });

  test("gets the extended card", async () => {
    const client = await connect(await serveAgent({ extendedCard: { skills: [{ id: "refund" }] } }));
    expect((await client.getAgentCard()).skills.map(({ id }) => id)).toEqual(["echo", "refund"]);
  });

  test("gets its own typed errors, from streams too", async () => {
    const client = await connect(await serveAgent());
    const { id } = (await client.sendMessage(sdkSaying("hi"))) as Task;
    const caught = (promise: Promise<unknown>) => promise.catch((error: unknown) => error);
    expect(await caught(client.getTask({ tenant, id: "nope" }))).toBeInstanceOf(TaskNotFoundError);
    expect(await caught(client.cancelTask({ tenant, id, metadata: undefined }))).toBeInstanceOf(TaskNotCancelableError);
    expect(await caught(client.sendMessage(sdkSaying("more", { taskId: id })))).toBeInstanceOf(
      UnsupportedOperationError,
    );
    expect(await caught(client.resubscribeTask({ tenant, id: "nope" }).next())).toBeInstanceOf(TaskNotFoundError);
  });
});
