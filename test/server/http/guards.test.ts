import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { afterEach, describe, expect, test } from "vitest";
import { closeAgents, envelope, rawRequest, saying, serveAgent, TOKEN } from "../../support/http-agent.ts";

afterEach(closeAgents);

const hello = JSON.stringify(envelope("SendMessage", saying("hi")));

describe("Host", () => {
  test.each(["evil.test", "localhost.evil.test", "127.0.0.1.evil.test:80", "192.0.2.1"])(
    "%s is refused on both bindings and on the card",
    async (host) => {
      const agent = await serveAgent();
      const refused = await rawRequest(agent.url, { host }, [hello]);
      expect(refused.status).toBe(403);
      expect(refused.body.error.message).toContain("allowedHosts");
      expect((await rawRequest(`${agent.url}/tasks`, { host })).status).toBe(403);
      expect((await rawRequest(agent.cardUrl, { host })).status).toBe(403);
      expect(agent.turns).toEqual([]);
    },
  );

  test("loopback names, allowedHosts and publicUrl's host are let in", async () => {
    const allowedHosts = ["Desk.Test", "*.corp.test", "one-port.test:8443"];
    const agent = await serveAgent({ allowedHosts, publicUrl: "https://public.test" });
    const statusFor = async (host: string) => [host, (await rawRequest(agent.url, { host }, [hello])).status];
    for (const host of [
      "localhost:1234",
      "[::1]:1234",
      "DESK.test",
      "a.b.corp.test",
      "one-port.test:8443",
      "public.test",
    ]) {
      expect(await statusFor(host)).toEqual([host, 200]);
    }
    for (const host of ["notcorp.test", "one-port.test:9000", "sub.desk.test"]) {
      expect(await statusFor(host)).toEqual([host, 403]);
    }
  });

  test("a request that names no host is the caller's mistake", async () => {
    const socket = connect((await serveAgent()).port, "127.0.0.1");
    socket.write("GET /.well-known/agent-card.json HTTP/1.0\r\n\r\n");
    expect(await text(socket)).toMatch(/^HTTP\/1\.\d 40[03] /);
  });

  test("probes answer to any name", async () => {
    const agent = await serveAgent();
    for (const path of ["/healthz", "/readyz"]) {
      const probe = await rawRequest(new URL(path, agent.url).href, { host: "pod-7", authorization: "" });
      expect(probe).toEqual({ status: 200, body: { status: "ok" } });
    }
  });
});

describe("bearer token", () => {
  test("a request with a second Authorization header is refused, whichever is right", async () => {
    const agent = await serveAgent();
    const [right, wrong] = [`Bearer ${TOKEN}`, "Bearer other"];
    expect((await rawRequest(agent.url, { authorization: [right] }, [hello])).status).toBe(200);
    expect((await rawRequest(agent.url, { authorization: [right, wrong] }, [hello])).status).toBe(401);
    expect((await rawRequest(agent.url, { authorization: [wrong, right] }, [hello])).status).toBe(401);
  });

  test.each([undefined, "", "Bearer", TOKEN, `Basic ${TOKEN}`, `Bearer ${TOKEN}x`, `Bearer ${TOKEN.slice(0, -1)}`])(
    "Authorization %j gets a challenge",
    async (authorization) => {
      const agent = await serveAgent();
      const responses = [
        await agent.post(hello, { authorization }),
        await agent.rest("GET", "/tasks", undefined, { authorization }),
      ];
      for (const response of responses) {
        expect(response.status).toBe(401);
        expect(response.headers.get("www-authenticate")).toMatch(/^Bearer /);
        expect(await response.text()).not.toContain(TOKEN);
      }
      expect(agent.turns).toEqual([]);
    },
  );

  test("the scheme's case does not matter, nor a newline after a token read from a file", async () => {
    const agent = await serveAgent({ token: `${TOKEN}\r\n` });
    expect((await agent.post(hello, { authorization: `bearer ${TOKEN}` })).status).toBe(200);
  });

  test("a stranger is refused before the body is looked at", async () => {
    const agent = await serveAgent({ maxBodyBytes: 10 });
    expect((await agent.post("{".repeat(100), { authorization: undefined })).status).toBe(401);
  });

  test("token: null serves anyone, and lists nothing unless a context is named", async () => {
    const agent = await serveAgent({ token: null });
    const anonymous = { authorization: undefined };
    const { task } = (await agent.rpc("SendMessage", saying("hi"), anonymous)).result;
    expect((await agent.rpc("ListTasks", {}, anonymous)).result.tasks).toEqual([]);
    expect((await agent.rpc("ListTasks", { contextId: task.contextId }, anonymous)).result.tasks).toHaveLength(1);
  });

  test("each of `tokens` is a caller of its own", async () => {
    const agent = await serveAgent({ token: undefined, tokens: { billing: "b-token", support: "s-token" } });
    const [billing, support] = [{ authorization: "Bearer b-token" }, { authorization: "Bearer s-token" }];
    const { id } = (await agent.rpc("SendMessage", saying("hi"), billing)).result.task;
    expect(agent.turns[0]?.request.context.user).toEqual({ isAuthenticated: true, userName: "billing" });
    expect((await agent.rpc("GetTask", { id }, billing)).result.id).toBe(id);
    expect((await agent.rpc("GetTask", { id }, support)).error.code).toBe(-32001);
    expect((await agent.rest("GET", `/tasks/${id}`, undefined, support)).status).toBe(404);
    expect((await agent.rpc("ListTasks", {}, support)).result.tasks).toEqual([]);
  });
});

describe("body", () => {
  test("the cap is exact, and counts bytes", async () => {
    const body = JSON.stringify(envelope("SendMessage", saying("é".repeat(100))));
    const agent = await serveAgent({ maxBodyBytes: Buffer.byteLength(body) });
    expect((await agent.post(body)).status).toBe(200);
    const refused = await agent.post(`${body} `);
    expect(refused.status).toBe(413);
    expect((await refused.json()).error.message).toContain(`${Buffer.byteLength(body)} bytes`);
  });

  test("a chunked body is held to the same cap", async () => {
    const agent = await serveAgent({ maxBodyBytes: 1000 });
    const chunked = { "transfer-encoding": "chunked" };
    expect((await rawRequest(agent.url, chunked, [hello.slice(0, 20), hello.slice(20)])).status).toBe(200);
    expect((await rawRequest(agent.url, chunked, [hello, ...Array(20).fill(" ".repeat(100))])).status).toBe(413);
    expect(agent.turns).toHaveLength(1);
  });

  test("the cap is 4 MiB by default, and the server serves on after refusing", async () => {
    const agent = await serveAgent();
    expect((await agent.post(hello.padEnd(4 * 1024 * 1024 + 1))).status).toBe(413);
    expect((await agent.post(hello.padEnd(4 * 1024 * 1024))).status).toBe(200);
  });

  test.each([
    undefined,
    "text/plain",
    "application/x-www-form-urlencoded",
    "text/plain; application/json",
    "application/jsonp",
  ])("a POST of type %j runs nothing", async (type) => {
    const agent = await serveAgent();
    const response = await agent.post(hello, { "content-type": type });
    expect([response.status, (await response.json()).error.code]).toEqual([415, -32005]);
    expect((await agent.rest("POST", "/message:send", saying("hi"), { "content-type": type })).status).toBe(400);
    expect(agent.turns).toEqual([]);
  });

  test.each(["application/json; charset=utf-8", "Application/JSON", "application/a2a+json"])(
    "%s is JSON",
    async (type) => {
      const agent = await serveAgent();
      await agent.post(hello, { "content-type": type });
      expect(agent.turns).toHaveLength(1);
    },
  );

  test("a compressed body is told why it cannot be read", async () => {
    const agent = await serveAgent();
    const { error } = await (await agent.post(hello, { "content-encoding": "gzip" })).json();
    expect(error.message).toContain("uncompressed");
  });
});

describe("Origin and CORS", () => {
  test.each(["https://evil.test", "null", "http://127.0.0.1:1", "http://localhost"])(
    "a page from %s is refused, even where no token is needed",
    async (origin) => {
      const agent = await serveAgent({ token: null });
      const response = await agent.post(hello, { origin });
      expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([403, null]);
      expect((await agent.rest("POST", "/tasks/a:cancel", undefined, { origin })).status).toBe(403);
      expect((await agent.rest("OPTIONS", "", undefined, { origin })).status).toBe(403);
      expect(agent.turns).toEqual([]);
    },
  );

  test("the server's own origins are not foreign", async () => {
    const agent = await serveAgent({ publicUrl: "https://public.test" });
    await agent.post(hello, { origin: new URL(agent.url).origin });
    await agent.post(hello, { origin: "https://public.test" });
    expect(agent.turns).toHaveLength(2);
  });

  test("cors lets the listed origins, and only those, preflight, read the card, call and stream", async () => {
    const agent = await serveAgent({ cors: ["https://app.test/"] });
    const origin = "https://app.test";
    const asked = {
      origin,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    };
    const preflight = await fetch(agent.url, { method: "OPTIONS", headers: asked });
    expect([preflight.status, preflight.headers.get("access-control-allow-headers")]).toEqual([204, "authorization"]);

    const responses = [
      preflight,
      await fetch(agent.cardUrl, { headers: { origin } }),
      await agent.post(hello, { origin }),
      await agent.post(hello, { origin, authorization: undefined }),
      await agent.rest("POST", "/message:stream", saying("hi"), { origin }),
    ];
    expect(responses.map(({ status }) => status)).toEqual([204, 200, 200, 401, 200]);
    for (const { headers } of responses) expect(headers.get("access-control-allow-origin")).toBe(origin);
    expect(await responses[4]?.text()).toContain("TASK_STATE_COMPLETED");
    expect((await agent.post(hello, { origin: "https://evil.test" })).status).toBe(403);
  });

  test('cors: "*" lets any page call', async () => {
    const agent = await serveAgent({ cors: "*" });
    const response = await agent.post(hello, { origin: "https://any.test" });
    expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([200, "*"]);
  });
});
