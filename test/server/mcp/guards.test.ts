import { createA2AApp } from "@workglow/a2a/server";
import { Hono } from "hono";
import { afterEach, expect, test } from "vitest";
import { closeAgents, eventsOf, serveAgent, TOKEN } from "../../support/http-agent.ts";
import { connectHost } from "../../support/mcp-hosts.ts";
import shop from "../../support/shop-agent.ts";

afterEach(closeAgents);

const HEADERS = {
  authorization: `Bearer ${TOKEN}`,
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
};

const calling = (name, args, meta = "{}") =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args},"_meta":${meta}}}`;
const HELLO = calling("echo", '{"prompt":"hi"}');

const post = ({ mcpUrl }, body, headers) =>
  fetch(mcpUrl, { method: "POST", headers: { ...HEADERS, ...headers }, body });
const resultOf = async (response) => (await eventsOf(await response)).at(-1).result;

test("an argument named __proto__ is refused by name, and nothing runs", async () => {
  const agent = await serveAgent({ mcp: true });
  const args = '{"prompt":"hi","__proto__":{"a":1}}';
  const meta =
    '{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}';
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "echo" };
  const modern = (await (await post(agent, calling("echo", args, meta), headers)).json()).result;
  const refusal = { isError: true, content: [{ text: expect.stringContaining('"__proto__"') }] };
  expect(await resultOf(post(agent, calling("echo", args)))).toMatchObject(refusal);
  expect(modern).toMatchObject({ ...refusal, resultType: "complete" });
  expect(agent.turns).toEqual([]);
});

test("a request passes the guards of the other bindings, and is logged", async () => {
  const agent = await serveAgent({ mcp: true, maxBodyBytes: 1000, operators: { maria: "maria-token" } });
  const refused = await Promise.all([
    post(agent, HELLO, { authorization: "" }),
    post(agent, HELLO, { authorization: "Bearer maria-token" }),
    post(agent, HELLO, { origin: "https://other.example" }),
    post(agent, HELLO + " ".repeat(1000)),
    post(agent, HELLO, { "content-type": "text/plain" }),
    post(agent, "{"),
    post(agent, `[${HELLO}]`),
    fetch(agent.mcpUrl, { headers: HEADERS }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 403, 413, 415, 400, 400, 405]);
  expect([refused[0].headers.get("www-authenticate"), agent.turns]).toEqual([expect.stringMatching(/^Bearer/), []]);
  expect((await resultOf(post(agent, HELLO))).content[0].text).toBe("echo: hi");
  expect(agent.log.at(-1)).toMatchObject({ binding: "MCP", method: "tools/call", status: 200 });
});

test("it works where the app is mounted, for the allowed hosts and origins alone", async () => {
  const agent = createA2AApp({ descriptor: shop, token: TOKEN, mcp: true, cors: "https://app.example" });
  const app = new Hono().route("/agents/shop", agent);
  const request = (host, init) => app.request(`http://${host}/agents/shop/mcp`, init);
  const host = await connectHost("client 2", "http://localhost/", {
    token: TOKEN,
    fetch: (_, init) => request("localhost", init),
  });
  expect((await host.call("quote", { sku: "A", amount: 1 })).structuredContent).toEqual({ total: 2 });
  expect((await request("other.example", { method: "POST", headers: HEADERS, body: HELLO })).status).toBe(403);
  const { headers } = await request("localhost", { method: "OPTIONS", headers: { origin: "https://app.example" } });
  expect(headers.get("access-control-allow-origin")).toBe("https://app.example");
  await Promise.all([host.close(), agent.close()]);
});

test("several agents each have their tools, and their own tasks", async () => {
  const agents = [shop, { ...shop, id: "outlet" }];
  const server = await serveAgent({ descriptor: undefined, executor: undefined, agents, mcp: true });
  const [first, second] = await Promise.all(
    agents.map(({ id }) => connectHost("client 2", server.agents[id].mcpUrl, { token: TOKEN })),
  );
  const named = { task: (await first.call("quote", { sku: "A", amount: 1 })).task.id };
  expect((await first.call("get_task", named)).structuredContent).toEqual({ total: 2 });
  expect((await second.call("get_task", named)).text).toMatch(/^There is no such task/);
  await Promise.all([first.close(), second.close()]);
});

test("a number is never rounded in silence", async () => {
  const agent = await serveAgent({ descriptor: shop, executor: undefined, mcp: true });
  const { isError, content } = await resultOf(post(agent, calling("quote", '{"sku":"A","amount":811223344556677889}')));
  expect([isError, content[0].text]).toEqual([true, expect.stringContaining('"amount"')]);
});

test("a loop of agents ends", async () => {
  const agent = await serveAgent({ mcp: true, limits: { hops: 2 } });
  const { content } = await resultOf(post(agent, calling("echo", '{"prompt":"hi"}', '{"urn:workglow:a2a:hops":3}')));
  expect([content[0].text, agent.turns]).toEqual([expect.stringMatching(/^Too many hops/), []]);
});

test("a skill keeps its name, and the extended card's skills are offered", async () => {
  const descriptor = { id: "desk", name: "Desk", description: "Helps.", skills: [{ id: "get_task" }, { id: "a b:c" }] };
  const agent = await serveAgent({ descriptor, mcp: true, extendedCard: { skills: [{ id: "more" }] } });
  const host = await connectHost("client 1", agent.mcpUrl, { token: TOKEN });
  expect(host.tools.map(({ name }) => name)).toEqual([
    "get_task",
    "a-b-c",
    "more",
    "get_task_2",
    "answer_task",
    "cancel_task",
  ]);
  await host.call("a-b-c", { prompt: "hi" });
  expect(agent.turns[0].request.userMessage.metadata.skillId).toBe("a b:c");
  await host.close();
});

test("there is no endpoint unless it is asked for, and a mistake in the option is named", async () => {
  const agent = await serveAgent();
  expect([agent.mcpUrl, (await post({ mcpUrl: new URL("/mcp", agent.url) }, HELLO)).status]).toEqual([undefined, 404]);
  await expect(serveAgent({ mcp: { wait: 0 } })).rejects.toThrow("mcp.wait");
  await expect(serveAgent({ mcp: true, path: "/mcp" })).rejects.toThrow("kept for MCP");
});

test("a tenant is looked up only after the guards, and its refusal is logged", async () => {
  const agent = await serveAgent({ descriptor: undefined, executor: undefined, agents: [shop], mcp: true });
  const at = (tenant) => ({ mcpUrl: new URL(`/mcp?tenant=${tenant}`, agent.url) });
  for (const headers of [{ origin: "https://other.example" }, { authorization: "" }])
    await post(at("none"), HELLO, headers);
  const { jsonrpc, error } = await (await post(at("none"), HELLO)).json();
  expect([jsonrpc, error.code]).toEqual(["2.0", -32602]);
  expect(agent.log.map(({ status }) => status)).toEqual([403, 401, 400]);
  expect((await resultOf(post(at(shop.id), calling("quote", '{"sku":"A","amount":1}')))).isError).toBe(false);
});

test("arguments that nest too deep are refused", async () => {
  const agent = await serveAgent({ descriptor: shop, executor: undefined, mcp: true });
  const { content } = await resultOf(
    post(agent, calling("quote", `{"sku":${"[".repeat(50_000)}${"]".repeat(50_000)}}`)),
  );
  expect(content[0].text).toBe("The arguments nest over 100 levels deep.");
});

test("a skill that only describes is no tool, since another skill would run in its place", async () => {
  const extendedCard = { skills: [{ id: "audit" }] };
  const agent = await serveAgent({ descriptor: shop, executor: undefined, mcp: true, extendedCard });
  const host = await connectHost("client 2", agent.mcpUrl, { token: TOKEN });
  expect(host.tools.map(({ name }) => name).slice(0, -3)).toEqual(shop.skills.map(({ id }) => id));
  await expect(host.call("audit", { prompt: "hi" })).rejects.toThrow('There is no tool "audit"');
  await host.close();
});

test("a result names its task as A2A does, and a refusal that comes after the work is no success", async () => {
  const agent = await serveAgent({ descriptor: shop, executor: undefined, mcp: true });
  const host = await connectHost("client 2", agent.mcpUrl, { token: TOKEN });
  const { task } = await host.call("order");
  expect((await agent.rpc("GetTask", { id: task.taskId })).result.status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  const named = { task: task.id, question: task.question.id };
  await host.call("answer_task", { ...named, answer: { count: 2 } });
  expect(await host.call("answer_task", { ...named, decline: true })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/no longer open.*"count":2/s),
    task: { state: "completed" },
  });
  await host.close();
});
