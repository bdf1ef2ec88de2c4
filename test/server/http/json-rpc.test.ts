import * as fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { closeAgents, envelope, HEADERS, saying, serveAgent, type TestAgent } from "../../support/http-agent.ts";

function nested(depth: number): string {
  return `${"[".repeat(depth)}1${"]".repeat(depth)}`;
}

function sendingData(json: string): string {
  return JSON.stringify(envelope("SendMessage", saying("", { parts: [{ data: "HERE" }] }))).replace('"HERE"', json);
}

describe("bad input", () => {
  let agent: TestAgent;
  beforeAll(async () => {
    agent = await serveAgent();
  });
  afterEach(() => expect(agent.turns).toEqual([]));
  afterAll(closeAgents);

  test.each([
    ["cut-off JSON", '{"jsonrpc":', -32700, /not valid JSON/],
    ["an empty body", "", -32700, /empty/],
    ["bytes that are not UTF-8", new Uint8Array([0x22, 0xff, 0x22]), -32700, /UTF-8/],
    ["null", "null", -32600, /JSON-RPC object/],
    ["a number", "5", -32600, /JSON-RPC object/],
    ["a batch", [envelope("SendMessage", saying("hi"))], -32600, /batch/],
    ["an empty batch", [], -32600, /batch/],
    ["an id that is an object", { ...envelope("ListTasks"), id: {} }, -32600, /id must/],
    ["an id too long to repeat", { ...envelope("ListTasks"), id: "x".repeat(257) }, -32600, /256/],
  ])("%s is refused with a null id", async (_, body, code, cause) => {
    const response = await agent.post(body);
    const reply = await response.json();
    expect(response.status).toBe(200);
    expect(reply).toMatchObject({ jsonrpc: "2.0", id: null, error: { code } });
    expect(reply.error.message).toMatch(cause);
  });

  test.each([
    ["JSON-RPC 1.0", { ...envelope("ListTasks"), jsonrpc: "1.0" }, -32600],
    ["no method", { jsonrpc: "2.0", id: 7 }, -32600],
    ["an unknown method", envelope("Dance"), -32601],
    ["a method of 0.3", envelope("message/send", saying("hi")), -32601],
    ["a method named like a property of every object", envelope("constructor", {}), -32601],
    ["params in a list", envelope("GetTask", ["id"]), -32602],
    ["an unknown task", envelope("GetTask", { id: "nope" }), -32001],
    ["a push config, where push is off", envelope("GetTaskPushNotificationConfig", { taskId: "a", id: "b" }), -32003],
    ["the extended card, where there is none", envelope("GetExtendedAgentCard"), -32004],
  ])("%s is refused with its id", async (_, body, code) => {
    expect(await (await agent.post(body)).json()).toMatchObject({ id: 7, error: { code } });
  });

  const badMessages: [string, object][] = [
    ["message.role", { role: "ROLE_WIZARD" }],
    ["message.role", { role: "user" }],
    ["message.role", { role: undefined }],
    ["message.messageId", { messageId: undefined }],
    ["message.messageId", { messageId: "" }],
    ["message.contextId", { contextId: 5 }],
    ["message.contextId", { contextId: "x".repeat(513) }],
    ["message.context_id", { context_id: {} }],
    ["message.metadata", { metadata: [] }],
    ["message.parts", { parts: undefined }],
    ["message.parts", { parts: [] }],
    ["message.parts", { parts: "x" }],
    ["message.parts", { parts: Array(10_001).fill(1) }],
    ["message.parts[0]", { parts: [null] }],
    ["message.parts[0]", { parts: [{}] }],
    ["message.parts[0]", { parts: [{ text: "a", data: {} }] }],
    ["message.parts[1].text", { parts: [{ text: "a" }, { text: {} }] }],
    ["message.parts[0].raw", { parts: [{ raw: "not base64!" }] }],
    ["message.parts[0].url", { parts: [{ url: 5 }] }],
    ["message.parts[0].mediaType", { parts: [{ text: "a", mediaType: 5 }] }],
  ];

  test.each(badMessages)("a mistake in %s is named, blocking or streaming (%#)", async (field, fields) => {
    for (const method of ["SendMessage", "SendStreamingMessage"]) {
      const { error } = await agent.rpc(method, saying("hi", fields));
      expect(error.code).toBe(-32602);
      expect(error.message).toContain(`${field} `);
      expect(error.data[1].fieldViolations[0].field).toBe(field);
    }
  });

  test.each([
    ["SendMessage", undefined, "message is required"],
    ["SendMessage", saying("hi", {}, { returnImmediately: "false" }), "returnImmediately must be a boolean"],
    ["SendMessage", saying("hi", {}, { historyLength: -1 }), "historyLength must be a whole number"],
    ["GetTask", {}, "id is required"],
    ["GetTask", { id: "a", historyLength: 1.5 }, "historyLength must be a whole number"],
    ["CancelTask", { id: 5 }, "id must be a string"],
    ["SubscribeToTask", { id: "" }, "id must not be empty"],
    ["ListTasks", { status: "done" }, "status must be a task state"],
    ["ListTaskPushNotificationConfigs", {}, "taskId is required"],
  ])("%s says what is wrong with its params (%#)", async (method, params, cause) => {
    const { error } = await agent.rpc(method, params);
    expect(error.code).toBe(-32602);
    expect(error.message).toContain(cause);
  });

  test.each([97, 5000, 1_000_000])("data nested %d deep is refused, and the limit is stated", async (depth) => {
    const { error } = await (await agent.post(sendingData(nested(depth)))).json();
    expect(error.code).toBe(-32602);
    expect(error.message).toMatch(/nesting.*100/);
  });

  test.each([undefined, "", "0.3", "2.0", "1.1", "one"])(
    "A2A-Version %j gets the protocol's refusal",
    async (version) => {
      const { id, error } = await agent.rpc("SendMessage", saying("hi"), { "a2a-version": version });
      expect([id, error.code]).toEqual([7, -32009]);
      expect(error.message).toContain("A2A-Version: 1.0");
    },
  );

  test("a client of 0.3 is told of the version, not of a missing method", async () => {
    expect((await agent.rpc("message/send", {}, { "a2a-version": undefined })).error.code).toBe(-32009);
  });

  test("a GET is told to POST", async () => {
    const response = await fetch(agent.url, { headers: HEADERS });
    expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
  });
});

describe("good input", () => {
  afterEach(closeAgents);

  test.each([0, -1, "", "abc", null])("the id %j comes back as it was sent", async (id) => {
    const agent = await serveAgent();
    const reply = await (await agent.post({ ...envelope("SendMessage", saying("hi")), id })).json();
    expect(reply.id).toBe(id);
    expect(reply.result.task.artifacts[0].parts).toEqual([{ text: "echo: hi" }]);
  });

  test("the version may have a patch number or come in the query, and the path may end in a slash", async () => {
    const agent = await serveAgent();
    const body = envelope("SendMessage", saying("hi"));
    await agent.post(body, { "a2a-version": "1.0.1" });
    await agent.rest("POST", "?A2A-Version=1.0", body, { "a2a-version": undefined });
    await agent.rest("POST", "/", body);
    expect(agent.turns).toHaveLength(3);
  });

  test("ProtoJSON's other spellings are read: snake_case, nulls, numbered enums and quoted numbers", async () => {
    const agent = await serveAgent();
    const message = { message_id: "m", context_id: "c", taskId: null, role: 1, parts: [{ text: "hi", raw: null }] };
    const { result } = await agent.rpc("SendMessage", { message, configuration: { history_length: "0" }, novel: 1 });
    expect(result.task).toMatchObject({ contextId: "c", status: { state: "TASK_STATE_COMPLETED" } });
    expect(result.task.history).toBeUndefined();
  });

  test("a body may start with a BOM, and data may nest up to the limit", async () => {
    const agent = await serveAgent();
    await agent.post(`\uFEFF${sendingData(nested(96))}`);
    expect(JSON.stringify(agent.turns[0]?.request.userMessage.parts[0]?.content?.value)).toBe(nested(96));
  });

  test("a file of 3 MB reaches the executor whole", async () => {
    const agent = await serveAgent();
    const bytes = Buffer.alloc(3_000_000, "\xfb\xff\x01", "latin1");
    await agent.rpc("SendMessage", saying("", { parts: [{ raw: bytes.toString("base64") }] }));
    expect(bytes.equals(agent.turns[0]?.request.userMessage.parts[0]?.content?.value)).toBe(true);
  });

  test("no value in any field is an internal error", async () => {
    const agent = await serveAgent();
    const names = ["messageId", "contextId", "taskId", "role", "parts", "metadata", "extensions", "referenceTaskIds"];
    const listNames = ["contextId", "status", "pageSize", "pageToken", "statusTimestampAfter", "tenant", "__proto__"];
    const field = (from: string[]) => fc.tuple(fc.constantFrom(...from), fc.jsonValue({ maxDepth: 3 }));
    const property = fc.asyncProperty(field(names), field(listNames), async (inMessage, inList) => {
      const sent = await agent.rpc("SendMessage", saying("hi", Object.fromEntries([inMessage])));
      const listed = await agent.rpc("ListTasks", Object.fromEntries([inList]));
      expect([undefined, -32602, -32001]).toContain(sent.error?.code);
      expect([undefined, -32602]).toContain(listed.error?.code);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test("an exception goes to the log, and the caller gets only its id", async () => {
    const agent = await serveAgent({ legacy: true, extendedCard: () => Promise.reject(new Error("password=hunter2")) });
    const replies = [
      await agent.rpc("GetExtendedAgentCard"),
      await agent.rpc("agent/getAuthenticatedExtendedCard", undefined, { "a2a-version": undefined }),
      await (await agent.rest("GET", "/extendedAgentCard")).json(),
    ];
    expect(replies.map(({ error }) => error.code)).toEqual([-32603, -32603, 500]);
    expect(JSON.stringify(replies)).not.toContain("hunter2");
    const logged = agent.log.find(({ errorId }) => errorId && replies[0].error.message.includes(errorId));
    expect(logged.error.message).toBe("password=hunter2");
  });
});
