import { ClientFactory } from "@a2a-js/sdk/client";
import { createA2AApp } from "@workglow/a2a/server";
import { Hono } from "hono";
import { LinearRouter } from "hono/router/linear-router";
import { PatternRouter } from "hono/router/pattern-router";
import { RegExpRouter } from "hono/router/reg-exp-router";
import { TrieRouter } from "hono/router/trie-router";
import { Hono as Hono4 } from "hono-4";
import { afterEach, expect, test } from "vitest";
import {
  closeAgents,
  DESCRIPTOR,
  echo,
  envelope,
  executorOf,
  HEADERS,
  saying,
  sdkSaying,
  serveAgent,
  TOKEN,
} from "../../support/http-agent.ts";
import { useTeardown } from "../../support/teardown.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

test.each(["/a2a", "/team/desk", "/"])("a client finds the card under the endpoint %s too", async (path) => {
  const agent = await serveAgent({ path, token: null, legacy: true, cors: "*" });
  const base = agent.url.replace(/\/?$/, "/");
  const atOrigin = await (await fetch(agent.cardUrl)).json();
  for (const file of ["agent-card.json", "agent.json"]) {
    const response = await fetch(`${base}.well-known/${file}`, { headers: { origin: "https://app.example" } });
    expect([await response.json(), response.headers.get("access-control-allow-origin")]).toEqual([atOrigin, "*"]);
  }
  await (await new ClientFactory().createFromUrl(base)).sendMessage(sdkSaying("hi"));
  expect(agent.turns).toHaveLength(1);
});

test.each([
  ["/agents/fx", "/agents/fx"],
  ["/:team/:name", "/a%2Fb/tasks"],
  ["/", ""],
])("under another copy of Hono, at %s, every route works", async (pattern, mount) => {
  const options = {
    descriptor: DESCRIPTOR,
    executor: executorOf(echo),
    token: TOKEN,
    cors: "*",
    push: true,
    extendedCard: {},
  };
  const agent = await keep(createA2AApp<Hono4>(options));
  const app = new Hono4().route(pattern, agent).get(`${pattern.replace(/\/$/, "")}/a2a/about`, (c) => c.text("mine"));
  const url = `http://localhost${mount}/a2a`;
  const get = async (path: string) => (await app.request(path, { headers: HEADERS })).json();
  const post = (path: string, body: object) =>
    app.request(path, { method: "POST", headers: HEADERS, body: JSON.stringify(body) });

  for (const path of [
    `${mount}/.well-known/agent-card.json`,
    `${url}/.well-known/agent-card.json`,
    `${url}/extendedAgentCard`,
  ]) {
    expect((await get(path)).supportedInterfaces[0].url).toBe(url);
  }
  const { id } = (await (await post(url, envelope("SendMessage", saying("hi")))).json()).result.task;
  expect((await get(`${url}/tasks/${id}/`)).id).toBe(id);
  expect((await get(`${url}/tasks/a%2Fb/pushNotificationConfigs/c`)).error.message).toContain("a/b");
  expect(await (await post(`${url}/message:stream`, saying("hi"))).text()).toContain("echo: hi");
  expect(await get(`${mount}/readyz`)).toEqual({ status: "ok" });
  expect(await (await app.request(`${url}/about`)).text()).toBe("mine");
  expect((await app.request(`${url}/nothing`)).status).toBe(404);
});

const ROUTERS = [RegExpRouter, LinearRouter, PatternRouter, TrieRouter];

test.each(ROUTERS.flatMap((Router) => ["/fx", "/:team"].map((mount) => [Router.name, mount, Router] as const)))(
  "in a host's app on %s, at %s, the card and both kinds of message are served",
  async (_, mount, Router) => {
    const options = { descriptor: DESCRIPTOR, token: TOKEN, executor: executorOf(echo), cors: "*" };
    const agent = await keep(createA2AApp({ ...options, publicUrl: "http://localhost/fx" }));
    const host = new Hono({ router: new Router() }).route(mount, agent);
    const card = await host.request("/fx/a2a/.well-known/agent-card.json");
    expect((await card.json()).name).toBe(DESCRIPTOR.name);
    for (const verb of ["send", "stream"]) {
      const request = { method: "POST", headers: HEADERS, body: JSON.stringify(saying("hi")) };
      expect(await (await host.request(`/fx/a2a/message:${verb}`, request)).text()).toContain("echo: hi");
    }
    expect((await host.request("/fx/a2a/other/agent-card.json")).status).toBe(404);
  },
);

test("an agent's routes leave the host's app on Hono's fast router", async () => {
  const agent = await keep(createA2AApp({ descriptor: DESCRIPTOR, token: TOKEN, executor: executorOf(echo) }));
  const host = new Hono4().route("/agents/fx", agent);
  expect((await host.request("/agents/fx/healthz")).status).toBe(200);
  expect(host.router.name).toBe("SmartRouter + RegExpRouter");
});
