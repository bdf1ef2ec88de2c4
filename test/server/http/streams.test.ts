import { once } from "node:events";
import { connect } from "node:net";
import { A2A_REQUEST_SIGNAL_KEY, createA2AApp } from "@workglow/a2a/server";
import { afterEach, expect, test } from "vitest";
import {
  blocksOf,
  closeAgents,
  DESCRIPTOR,
  dataOf,
  echo,
  envelope,
  eventsOf,
  executorOf,
  forever,
  HEADERS,
  saying,
  serveAgent,
  type TestAgent,
  TOKEN,
  until,
} from "../../support/http-agent.ts";

afterEach(closeAgents);

const streaming = () => envelope("SendStreamingMessage", saying("hi"));

async function stateOf(agent: TestAgent): Promise<string> {
  return (await agent.rpc("GetTask", { id: agent.turns[0]?.request.taskId, historyLength: 0 })).result.status.state;
}

test("an event arrives while its turn still runs, past any proxy's buffer", async () => {
  const gate = Promise.withResolvers<void>();
  const agent = await serveAgent({}, (turn) => {
    turn.chunk("line one\n\ndata: forged");
    return gate.promise;
  });
  const response = await agent.post(streaming());
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  expect(response.headers.get("x-accel-buffering")).toBe("no");
  const seen: string[] = [];
  for await (const block of blocksOf(response)) {
    const { id, result } = dataOf(block);
    expect(id).toBe(7);
    seen.push(result.artifactUpdate?.artifact.parts[0].text ?? result.statusUpdate?.status.state ?? "task");
    if (result.artifactUpdate) gate.resolve();
  }
  expect(seen).toEqual(["task", "TASK_STATE_WORKING", "line one\n\ndata: forged", "TASK_STATE_COMPLETED"]);
});

test("a caller that hangs up before the first event is no error of the server's", async () => {
  const caller = new AbortController();
  const errors: string[] = [];
  const logger = { debug() {}, info() {}, warn() {}, error: (message: string) => void errors.push(message) };
  const executor = { ...executorOf(forever), execute: async () => caller.abort() };
  const app = createA2AApp({ token: null, descriptor: DESCRIPTOR, executor, logger });
  const body = JSON.stringify(streaming());
  const response = await app.request("/a2a", { method: "POST", headers: HEADERS, body, signal: caller.signal });
  await app.close({ grace: 0 });
  expect([await response.text(), errors]).toEqual(["", []]);
});

test("a burst of 10,000 chunks arrives whole and in order", async () => {
  const chunks = Array.from({ length: 10_000 }, (_, index) => `${index} `);
  const agent = await serveAgent({}, (turn) => chunks.forEach(turn.chunk));
  const events = await eventsOf(await agent.post(streaming()));
  const parts = events.flatMap(({ result }) => result.artifactUpdate?.artifact.parts ?? []);
  expect(parts.map(({ text }) => text).join("")).toBe(chunks.join(""));
});

test("a turn that is silent from its start gets keep-alives, and arrives, streaming or blocking", async () => {
  const gate = Promise.withResolvers<void>();
  const echo = executorOf((turn) => turn.chunk("late"));
  const agent = await serveAgent({
    executor: { ...echo, execute: (...given) => gate.promise.then(() => echo.execute(...given)) },
  });
  const blocking = agent.rpc("SendMessage", saying("hi"));
  const blocks: string[] = [];
  for await (const block of blocksOf(await agent.post(streaming()))) {
    blocks.push(block);
    if (block === ": keep-alive") gate.resolve();
  }
  expect(blocks.at(-1)).toContain("TASK_STATE_COMPLETED");
  expect((await blocking).result.task.artifacts[0].parts).toEqual([{ text: "late" }]);
});

test.each([
  ["SendMessage", saying("hi"), "1.0"],
  ["SendStreamingMessage", saying("hi"), "1.0"],
  ["message/stream", saying("", { role: "user", parts: [{ kind: "text", text: "hi" }] }), "0.3"],
])(
  "a caller that hangs up on %s fires the request's signal, and its task is canceled",
  async (method, params, version) => {
    const agent = await serveAgent({ legacy: true }, forever);
    const caller = new AbortController();
    const sent = agent.post(envelope(method, params), { "a2a-version": version }, caller.signal);
    const ended = sent.then((response) => response.text()).catch(() => {});
    await until(() => agent.turns.length > 0);
    const signal = agent.turns[0]?.request.context.state.get(A2A_REQUEST_SIGNAL_KEY) as AbortSignal;
    expect(signal.aborted).toBe(false);
    caller.abort();
    await ended;
    await until(async () => (await stateOf(agent)) === "TASK_STATE_CANCELED");
    expect(signal.aborted).toBe(true);
  },
);

test("an answer that was delivered is not a hang-up", async () => {
  const agent = await serveAgent({}, forever);
  await agent.rpc("SendMessage", saying("hi", {}, { returnImmediately: true }));
  await until(async () => agent.turns.length > 0 && (await stateOf(agent)) === "TASK_STATE_WORKING");
  const signal = agent.turns[0]?.request.context.state.get(A2A_REQUEST_SIGNAL_KEY) as AbortSignal | undefined;
  expect(signal?.aborted ?? false).toBe(false);
});

test("a stream past the limit gets a 429 and runs nothing, until another hangs up", async () => {
  const agent = await serveAgent({ limits: { openStreams: 1 }, onHangUp: "continue" }, forever);
  const caller = new AbortController();
  await agent.post(streaming(), {}, caller.signal);
  for (const refused of [await agent.post(streaming()), await agent.rest("POST", "/message:stream", saying("hi"))]) {
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
  }
  expect(agent.turns).toHaveLength(1);
  caller.abort();
  await until(async () => (await agent.post(streaming())).status === 200);
});

test("a turn past the limit gets a quick 429", async () => {
  const agent = await serveAgent({ limits: { concurrentTurns: 1, queuedTurns: 0 } }, forever);
  await agent.post(streaming());
  const refused = await agent.post(envelope("SendMessage", saying("hi")));
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([429, true]);
  expect(await refused.json()).toMatchObject({ id: 7, error: { code: -32603 } });
});

test("a reader that stops reading is cut off with an error, and is not buffered for", async () => {
  const finished = Promise.withResolvers<void>();
  const megabyte = "x".repeat(1 << 20);
  const agent = await serveAgent({ limits: { streamBufferBytes: 4 << 20, openStreams: 1 } }, async (turn) => {
    for (let sent = 0; sent < 40; sent++) {
      turn.chunk(megabyte);
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    finished.resolve();
  });
  const body = JSON.stringify(streaming());
  const headers = { ...HEADERS, host: "localhost", connection: "close", "content-length": body.length };
  const head = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(agent.port, "127.0.0.1");
  await once(socket, "connect");
  socket.pause().write(`POST /a2a HTTP/1.1\r\n${head.join("")}\r\n${body}`);
  await finished.promise;
  // The one place for a stream is free again once the reader has been given up on.
  await until(async () => (await agent.rest("GET", "/tasks/nope:subscribe")).status !== 429);

  const received = Buffer.concat(await socket.toArray());
  expect(received.length).toBeLessThan(30 << 20);
  expect(received.subarray(-1000).toString()).toContain("event: error");
});

test.skipIf(!process.versions.bun)(
  "on Bun, a connection that was held for a turn may time out again after it",
  async () => {
    const app = createA2AApp({ token: TOKEN, descriptor: DESCRIPTOR, executor: executorOf(echo) });
    for (const method of ["SendMessage", "SendStreamingMessage", "GetTask", "SubscribeToTask"]) {
      const timeouts: number[] = [];
      const server = { timeout: (_: Request, seconds: number) => timeouts.push(seconds) };
      const body = JSON.stringify(envelope(method, { ...saying("hi"), id: "none" }));
      await (await app.request("/a2a", { method: "POST", headers: HEADERS, body }, server)).text();
      expect([method, timeouts]).toEqual([method, [0, 75]]);
    }
    await app.close();
  },
);
