import { AgentCard } from "@a2a-js/sdk";
import type { MessageSendParams, Task } from "a2a-sdk-0.3";
import { type Client, ClientFactory, JsonRpcTransportFactory } from "a2a-sdk-0.3/client";
import { afterEach, expect, test } from "vitest";
import {
  closeAgents,
  envelope,
  eventsOf,
  forever,
  HEADERS,
  saying,
  serveAgent,
  type TestAgent,
} from "../../support/http-agent.ts";

afterEach(closeAgents);

const legacy = true;
const unversioned = { "a2a-version": undefined };

function connect(agent: TestAgent): Promise<Client> {
  const fetchImpl = ((url: string, init?: RequestInit) =>
    fetch(url, { ...init, headers: { ...init?.headers, authorization: HEADERS.authorization } })) as typeof fetch;
  const transports = [new JsonRpcTransportFactory({ fetchImpl })];
  return new ClientFactory({ transports }).createFromUrl(new URL(agent.url).origin);
}

function oldSaying(text: string, fields: object = {}, configuration?: object): MessageSendParams {
  return saying("", { kind: "message", role: "user", parts: [{ kind: "text", text }], ...fields }, configuration);
}

test("the 0.3 client sends, gets and streams, and 1.0 sees the same task", async () => {
  const agent = await serveAgent({ legacy });
  const client = await connect(agent);
  const task = (await client.sendMessage(oldSaying("hi"))) as Task;
  expect(task).toMatchObject({ kind: "task", status: { state: "completed" } });
  expect(task.artifacts?.[0]?.parts).toEqual([{ kind: "text", text: "echo: hi" }]);
  expect(await client.getTask({ id: task.id })).toEqual(task);
  expect((await agent.rpc("GetTask", { id: task.id })).result.status.state).toBe("TASK_STATE_COMPLETED");

  const events = await Array.fromAsync(client.sendMessageStream(oldSaying("hi")));
  expect(events.map(({ kind }) => kind)).toEqual(["task", "status-update", "artifact-update", "status-update"]);
  expect(events.at(-1)).toMatchObject({ final: true });
});

test("the 0.3 client resubscribes and cancels", async () => {
  const client = await connect(await serveAgent({ legacy }, forever));
  const { id } = (await client.sendMessage(oldSaying("hi", {}, { blocking: false }))) as Task;
  const events = client.resubscribeTask({ id });
  expect((await events.next()).value).toMatchObject({ kind: "task", id });
  expect((await client.cancelTask({ id })).status.state).toBe("canceled");
  expect((await Array.fromAsync(events)).at(-1)).toMatchObject({ status: { state: "canceled" }, final: true });
});

test("the 0.3 client keeps a push config under its task's id, and gets the extended card", async () => {
  const options = { legacy, push: { allowPrivate: true }, extendedCard: { description: "More." } };
  const agent = await serveAgent(options, (turn) => turn.status("INPUT_REQUIRED"));
  const client = await connect(agent);
  const { id } = (await client.sendMessage(oldSaying("hi"))) as Task;
  const url = new URL("/hook", agent.url).href;
  await client.setTaskPushNotificationConfig({ taskId: id, pushNotificationConfig: { url } });
  expect(await client.getTaskPushNotificationConfig({ id })).toEqual({
    taskId: id,
    pushNotificationConfig: { id, url },
  });
  await client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId: id });
  expect(await client.listTaskPushNotificationConfig({ id })).toEqual([]);
  expect((await client.getAgentCard()).description).toBe("More.");
});

test("the 0.3 client is told why a stream is refused", async () => {
  const client = await connect(await serveAgent({ legacy }));
  await expect(client.sendMessageStream(oldSaying("hi", { taskId: "nope" })).next()).rejects.toThrow(/-32001/);
  await expect(client.resubscribeTask({ id: "nope" }).next()).rejects.toThrow(/-32001/);
});

test("a configuration that does not mention blocking still waits, and nulls are unset fields", async () => {
  const agent = await serveAgent({ legacy }, () => new Promise((resolve) => setTimeout(resolve, 20)));
  const params = oldSaying(
    "hi",
    { taskId: null, metadata: null },
    { acceptedOutputModes: ["text"], historyLength: null },
  );
  expect((await agent.rpc("message/send", params, unversioned)).result.status.state).toBe("completed");
});

test.each([
  [{ role: "ROLE_USER" }, "message.role"],
  [{ parts: [] }, "message.parts"],
  [{ parts: [{ kind: "text", text: {} }] }, "message.parts[0].text"],
  [{ parts: [{ kind: "file" }] }, "message.parts[0].file"],
  [{ parts: [{ kind: "video" }] }, "message.parts[0].kind"],
])("0.3 input is held to its shape as strictly (%#)", async (fields, field) => {
  const agent = await serveAgent({ legacy });
  const blocking = await agent.rpc("message/send", oldSaying("hi", fields), unversioned);
  const [streamed] = await eventsOf(await agent.post(envelope("message/stream", oldSaying("hi", fields)), unversioned));
  for (const { error } of [blocking, streamed]) {
    expect([error.code, error.data[1].fieldViolations[0].field]).toEqual([-32602, field]);
  }
  expect(agent.turns).toEqual([]);
});

test("a 1.0 method with no version is told which version it spoke", async () => {
  const agent = await serveAgent({ legacy });
  const { error } = await agent.rpc("SendMessage", saying("hi"), unversioned);
  expect(error.code).toBe(-32601);
  expect(error.message).toContain("A2A-Version 0.3");
});

test("both card paths give a card that either version reads, unless 1.0 is asked for", async () => {
  const agent = await serveAgent({ legacy });
  const response = await fetch(agent.cardUrl);
  const dual = await response.json();
  expect(dual).toMatchObject({ url: agent.url, preferredTransport: "JSONRPC", security: [{ bearer: [] }] });
  expect(dual.securitySchemes.bearer.type).toBe("http");
  expect(await (await fetch(new URL("/.well-known/agent.json", agent.url))).json()).toEqual(dual);

  const current = await fetch(agent.cardUrl, { headers: { "a2a-version": "1.0" } });
  expect(await current.json()).toEqual(AgentCard.toJSON(AgentCard.fromJSON(dual)));
  expect(response.headers.get("vary")).toBe("A2A-Version");
  expect(current.headers.get("etag")).not.toBe(response.headers.get("etag"));
});
