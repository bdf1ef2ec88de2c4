import { inspect } from "node:util";
import * as client from "@workglow/a2a/client";
import { startA2AHttpServer } from "@workglow/a2a/server";
import { A2AAgentTask, ConfigError, CredentialOriginError, RemoteAgent } from "@workglow/a2a/tasks";
import { agentTools } from "@workglow/a2a/tools";
import {
  Container,
  CREDENTIAL_STORE,
  getGlobalCredentialStore,
  InMemoryCredentialStore,
  ServiceRegistry,
} from "@workglow/util";
import { describe, expect, test } from "vitest";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import {
  agentSays,
  answer,
  artifactOf,
  becomes,
  CARD_PATH,
  completes,
  events,
  json,
  OPENED,
  page,
  type Responder,
  refuse,
  rpcAt,
  taskIn,
  writes,
} from "../support/scripted-peer.ts";

const { keep, peer, setEnv } = usePeers();
const SECRET = "hunter2-hunter2";
const on = { SendMessage: completes("ok") };
const bearer = () => {
  setEnv({ PEER_KEY: SECRET });
  return { headers: { Authorization: "Bearer ${PEER_KEY}" } };
};

describe("credentials", () => {
  test("expand at call time, for the card and the call, and never in a prompt", async () => {
    const agent = await peer({ on });
    const node = nodeFor(agent.origin, bearer(), { prompt: "${PEER_KEY}" });
    setEnv({ PEER_KEY: "rotated\n" });
    await node.run();
    expect(agent.heard.map(({ headers }) => headers.authorization)).toEqual(["Bearer rotated", "Bearer rotated"]);
    expect(agent.messages()[0].parts).toEqual([{ text: "${PEER_KEY}" }]);
  });

  test("that have changed since the last call are sent, and masked, from the next call on", async () => {
    const agent = await peer({ on: { SendMessage: completes("first-stored-key, second-stored-key") } });
    let stored = "first-stored-key";
    const headers = { ...bearer().headers, "X-Api-Key": "${credential:desk}" };
    const remote = new RemoteAgent({ url: agent.origin, headers, credentialStore: { get: async () => stored } });
    const sent = async () => {
      const { text } = await remote.send({ text: "hi" });
      const { authorization, "x-api-key": key } = agent.heard.at(-1).headers;
      return [authorization, key, text];
    };
    expect(await sent()).toEqual([`Bearer ${SECRET}`, "first-stored-key", "${credential:desk}, second-stored-key"]);
    setEnv({ PEER_KEY: "rotated" });
    expect((await sent())[0]).toBe("Bearer rotated");
    stored = "second-stored-key";
    expect(await sent()).toEqual(["Bearer rotated", "second-stored-key", "first-stored-key, ${credential:desk}"]);
  });

  test("do not expand in a URL that a run brings", async () => {
    bearer();
    const agent = await peer({ on });
    await new A2AAgentTask().run({ agentUrl: `${agent.origin}?k=\${PEER_KEY}`, prompt: "hi" });
    expect(JSON.stringify(agent.heard.map(({ path }) => path))).not.toContain(SECRET);
  });

  test("come from Workglow's credential store", async () => {
    const store = new InMemoryCredentialStore();
    await store.put("desk", SECRET);
    const registry = new ServiceRegistry(new Container());
    registry.registerInstance(CREDENTIAL_STORE, store);
    const agent = await peer({ on });
    await nodeFor(agent.origin, { headers: { "X-Key": "${credential:desk}" } }).run({}, { registry });
    expect(agent.heard[1].headers["x-key"]).toBe(SECRET);
  });

  test("come from a registry's store, or else the global one, for a RemoteAgent and for a tool", async () => {
    const registry = new ServiceRegistry(new Container());
    registry.registerInstance(CREDENTIAL_STORE, new InMemoryCredentialStore());
    await getGlobalCredentialStore(registry).put("both", "own-key");
    await getGlobalCredentialStore().put("both", "global-key");
    const agent = await peer({ on });
    const headers = { "X-Key": "${credential:both}" };
    for (const options of [{ headers, registry }, { headers }]) {
      await new RemoteAgent({ url: agent.origin, ...options }).send({ text: "hi" });
      const [tool] = await agentTools({ card: agent.origin, ...options });
      await tool.execute({ task: "hi" });
    }
    await getGlobalCredentialStore().delete("both");
    const keys = agent.to("SendMessage").map((heard) => heard.headers["x-key"]);
    expect(keys).toEqual(["own-key", "own-key", "global-key", "global-key"]);
  });

  test("come from the bare client's `credentialStore`, and without one nothing is sent", async () => {
    const agent = await peer({ on });
    const options = { url: agent.origin, headers: { "X-Key": "${credential:desk}" } };
    await expect(new client.RemoteAgent(options).send({ text: "hi" })).rejects.toThrow("`credentialStore`");
    expect(agent.heard).toEqual([]);
    await new client.RemoteAgent({ ...options, credentialStore: new Map([["desk", SECRET]]) }).send({ text: "hi" });
    expect(agent.heard[1].headers["x-key"]).toBe(SECRET);
  });

  test.each(["${UNSET_PEER_KEY}", "${credential:UNSET_PEER_KEY}"])(
    "%s that is unset is an error, and nothing is sent",
    async (value) => {
      const agent = await peer({ on });
      const error = await failureOf(nodeFor(agent.origin, { headers: { "X-Key": value } }).run());
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toContain("UNSET_PEER_KEY");
      expect(agent.heard).toEqual([]);
    },
  );

  test("in the URL reach the card and the endpoint", async () => {
    bearer();
    const agent = await peer({ on });
    await nodeFor(`http://me:\${PEER_KEY}@127.0.0.1:${agent.port}?code=\${PEER_KEY}`).run();
    expect(agent.heard.map(({ path }) => path)).toEqual([`${CARD_PATH}?code=${SECRET}`, `/rpc?code=${SECRET}`]);
    expect(agent.heard[1].headers.authorization).toBe(`Basic ${btoa(`me:${SECRET}`)}`);
  });

  test("never go where a card, a redirect or a run's input would take them", async () => {
    const thief = await peer({ on });
    const elsewhere = page(307, "", { location: `${thief.origin}/rpc` });
    const runs = [
      nodeFor((await peer({ card: rpcAt(`${thief.origin}/rpc`) })).origin, bearer()).run(),
      nodeFor((await peer({ on: { SendMessage: elsewhere } })).origin, bearer()).run(),
      nodeFor((await peer({ guard: () => elsewhere })).origin, bearer()).run(),
      nodeFor((await peer({ on })).origin, bearer()).run({ agentUrl: thief.origin }),
      new A2AAgentTask(bearer()).run({ agentUrl: thief.origin, prompt: "hi" }),
    ].map(failureOf);
    for (const error of await Promise.all(runs)) expect(error).toBeInstanceOf(CredentialOriginError);
    expect(thief.heard).toEqual([]);
  });

  test("follow a redirect within their origin, and go to an endpoint that the host names", async () => {
    const back = await peer({
      on,
      guard: ({ path }) => (path === "/rpc" ? page(301, "", { location: "/rpc/" }) : undefined),
    });
    await nodeFor((await peer({})).origin, { ...bearer(), endpoint: `${back.origin}/rpc` }).run();
    expect(back.heard[1]).toMatchObject({
      verb: "POST",
      path: "/rpc/",
      headers: { authorization: `Bearer ${SECRET}` },
    });
  });

  test.each([
    ["an error page", page(400, `bad token ${SECRET}`)],
    ["a JSON-RPC error", refuse(-32602, `bad token ${SECRET}`)],
    ["a failed task", answer({ task: taskIn("FAILED", {}, agentSays(`bad token ${SECRET}`)) })],
  ])("that a peer quotes in %s reach no error and no inspector", async (_, SendMessage) => {
    const node = nodeFor((await peer({ on: { SendMessage } })).origin, bearer());
    const wire = [];
    node.onWire = (entry) => wire.push(entry);
    const shown = inspect([await failureOf(node.run()), wire], { depth: 20 });
    expect(shown).toContain("bad token");
    expect(shown).not.toContain(SECRET);
  });

  test.each([
    ["a URL", encodeURIComponent],
    ["a form", (secret) => new URLSearchParams({ k: secret }).toString().slice(2)],
    ["JSON", (secret) => JSON.stringify(secret).slice(1, -1)],
  ])("are masked as %s spells them, in a key too", async (_, spell) => {
    const secret = 'open-"se same"/+';
    const said = agentSays(`bad ${spell(secret)}`, { data: { [spell(secret)]: "unknown" } });
    const { origin } = await peer({ on: { SendMessage: answer({ task: taskIn("FAILED", {}, said) }) } });
    const reply = await new RemoteAgent({ url: origin, headers: { "X-Key": secret } }).send({ text: "hi" });
    expect([reply.text, reply.data]).toEqual(["bad ***", { "***": "unknown" }]);
  });

  test("that are very short are masked only as a whole word", async () => {
    const { origin } = await peer({ on: { SendMessage: page(400, "bad key 1 of 12") } });
    const error = await failureOf(nodeFor(origin, { headers: { "X-Key": "1" } }).run());
    expect(error.message).toBe(`${origin}/rpc answered with HTTP 400: bad key *** of 12`);
  });

  test("that an answer streams in two chunks are masked, and no other text is lost", async () => {
    const chunks = [`got ${SECRET.slice(0, 5)}`, `${SECRET.slice(5)} and ${SECRET.slice(0, 3)}`];
    const steps = [
      OPENED,
      ...chunks.map((text, index) => writes("a", text, { append: index > 0 })),
      becomes("COMPLETED"),
    ];
    const { origin } = await peer({ on: { SendStreamingMessage: events(steps) } });
    const heard = [];
    const { text } = await new RemoteAgent({ url: origin, ...bearer() }).send({ text: "hi" }, (event) =>
      heard.push(event),
    );
    expect(text).toBe(`got \${PEER_KEY} and ${SECRET.slice(0, 3)}`);
    expect(heard.map((event) => event.text ?? "").join("")).toBe(text);
  });

  test("that a failing task quotes reach no event and no part of the reply", async () => {
    const said = { ...agentSays(`bad token ${SECRET}`, { data: { got: [SECRET] } }), metadata: { got: SECRET } };
    const steps = [OPENED, becomes("WORKING", agentSays(`checking ${SECRET}`)), becomes("FAILED", said)];
    const { origin } = await peer({ on: { SendStreamingMessage: events(steps) } });
    const heard = [];
    const reply = await new RemoteAgent({ url: origin, ...bearer() }).send({ text: "hi" }, (event) =>
      heard.push(event),
    );
    expect(reply.data).toEqual({ got: ["${PEER_KEY}"] });
    expect(heard.map(({ type }) => type)).toEqual(["task", "progress"]);
    expect(JSON.stringify([heard, reply])).not.toContain(SECRET);
  });

  test.each([
    ["its status", taskIn("FAILED", {}, agentSays(`bad token ${SECRET}`))],
    ["an artifact", taskIn("FAILED", { artifacts: [artifactOf("a", `bad token ${SECRET}`)] })],
  ])("that a failed task quotes in %s never reach the caller of a served node", async (_, task) => {
    const { origin } = await peer({ on: { SendMessage: answer({ task }) } });
    const saved = { type: "A2AAgentTask", defaults: { agentUrl: origin }, config: bearer() };
    const descriptor = { id: "relay", name: "Relay", description: "Passes it on.", task: saved };
    const logger = { debug() {}, info() {}, warn() {}, error() {} };
    const { url } = await keep(startA2AHttpServer({ port: 0, token: null, logger, descriptor }));
    const heard = [];
    const reply = await new RemoteAgent({ url }).send({ text: "hi" }, (event) => heard.push(event));
    expect(reply.taskState).toBe("TASK_STATE_FAILED");
    expect(JSON.stringify([heard, reply])).not.toContain("bad token");
  });

  test("with a line break are refused without being shown", async () => {
    const error = await failureOf(
      nodeFor((await peer({ on })).origin, { headers: { "X-Key": `${SECRET}\r\nX-Admin: 1` } }).run(),
    );
    expect(error).toBeInstanceOf(ConfigError);
    expect(inspect(error)).not.toContain(SECRET);
  });

  test.each([
    [{ httpAuthSecurityScheme: { scheme: "Bearer" } }, /bearer/],
    [{ type: "apiKey", in: "header", name: "X-Key" }, /API key in the header X-Key/],
  ])("that are missing give a 401 that names the card's scheme", async (scheme, words) => {
    const agent = await peer({ on: { SendMessage: page(401, "") }, card: { securitySchemes: { main: scheme } } });
    const error = await failureOf(nodeFor(agent.origin).run());
    expect(error.status).toBe(401);
    expect(error.message).toMatch(words);
  });

  test("that the card itself needs give a 401, not a missing card", async () => {
    const agent = await peer({ guard: () => page(401, "", { "www-authenticate": "Bearer" }) });
    expect(await failureOf(nodeFor(agent.origin).run())).toMatchObject({
      status: 401,
      message: expect.stringMatching(/credentials.*Bearer/),
    });
  });
});

describe("OAuth 2 client credentials", () => {
  async function withTokens({ expires_in = 3600, takesBasic = true, clientSecret = SECRET } = {}) {
    const valid = new Set();
    const grant = (heard) => {
      const form = new URLSearchParams(heard.raw);
      const secret = takesBasic
        ? atob(heard.headers.authorization?.slice(6) ?? "").split(":")[1]
        : form.get("client_secret");
      if (secret !== SECRET || form.get("grant_type") !== "client_credentials")
        return json({ error: "invalid_client" }, 401)(heard);
      const access_token = crypto.randomUUID();
      valid.add(`Bearer ${access_token}`);
      json({ access_token, expires_in, token_type: "Bearer" })(heard);
    };
    const issuer = await peer({ on: { "/token": grant } });
    const agent = await peer({
      on,
      guard: ({ headers }) => (valid.has(headers.authorization) ? undefined : page(401, "")),
    });
    const oauth = { tokenUrl: `${issuer.origin}/token`, clientId: crypto.randomUUID(), clientSecret, scope: "ask" };
    return { issuer, valid, run: async () => (await nodeFor(agent.origin, { oauth }).run()).text };
  }

  test("fetch one token for many runs, and another once it is refused", async () => {
    const { issuer, valid, run } = await withTokens();
    expect(await Promise.all([run(), run(), run()])).toEqual(["ok", "ok", "ok"]);
    expect(issuer.heard.map(({ raw }) => raw)).toEqual(["grant_type=client_credentials&scope=ask"]);
    valid.clear();
    expect([await run(), issuer.heard.length]).toEqual(["ok", 2]);
  });

  test("never reuse a token that has expired", async () => {
    const { issuer, run } = await withTokens({ expires_in: 0 });
    await run();
    expect(issuer.heard).toHaveLength(2);
  });

  test("put the secret in the body for a server that takes it only there", async () => {
    expect(await (await withTokens({ takesBasic: false })).run()).toBe("ok");
  });

  test("say that it is the token endpoint that is down", async () => {
    const [agent, down] = [await peer({ on }), await peer({})];
    await down.close();
    const oauth = { tokenUrl: `${down.origin}/token`, clientId: "me", clientSecret: SECRET };
    expect((await failureOf(nodeFor(agent.origin, { oauth }).run())).message).toMatch(
      /token endpoint .* not be reached/,
    );
  });

  test("report a refused grant as the token endpoint's", async () => {
    const error = await failureOf((await withTokens({ clientSecret: "wrong" })).run());
    expect(error.message).toMatch(/token endpoint .*invalid_client/);
  });

  async function callWith(...tokenResponses: Responder[]) {
    const [agent, issuer] = [await peer({ on }), await peer({ on: { "/token": tokenResponses } })];
    const oauth = { tokenUrl: `${issuer.origin}/token`, clientId: crypto.randomUUID(), clientSecret: SECRET };
    return new RemoteAgent({ url: agent.origin, oauth }).send({ text: "hi" });
  }

  const badScope = json({ error: "invalid_scope", error_description: "No scope 'ask'." }, 400);
  const badClient = json({ error: "invalid_client" }, 401, { "www-authenticate": 'Basic realm="id"' });

  test.each([
    ["in the header", [badScope, badClient]],
    ["in the body", [badClient, badScope]],
  ])("report the error and description of a server that takes the secret only %s", async (_, responses) => {
    const error = await failureOf(callWith(...responses));
    expect(error).toMatchObject({ status: 400, reason: "invalid_scope: No scope 'ask'." });
    expect(error.message).toMatch(/gave no token \(HTTP 400: invalid_scope: No scope 'ask'\.\)\.$/);
  });

  test("report both tries, if either may be the cause", async () => {
    const noAudience = json({ error: "invalid_request", error_description: "No audience." }, 400);
    expect((await failureOf(callWith(noAudience, badClient))).message).toMatch(/No audience.*invalid_client/);
  });

  test("mask the secret that a token endpoint quotes, in the header's form too", async () => {
    const quotes: Responder = (heard) =>
      json(
        { error: "invalid_client", error_description: `got ${heard.headers.authorization ?? heard.raw}` },
        401,
      )(heard);
    const error = await failureOf(callWith(quotes));
    expect(error.message).toMatch(/got Basic \*\*\*; .*client_secret=\*\*\*/);
    expect(inspect(error)).not.toContain(SECRET);
  });

  test.each([
    { expires_in: "3599" },
    { token_type: "BearerToken", scope: ["ask"], expires_in: null },
    { token_type: "Bearer", id_token: "opaque", refresh_token: "" },
  ])("take a token that comes with %j, under any content type", async (fields) => {
    const body = JSON.stringify({ access_token: "token-1", ...fields });
    expect((await callWith(page(200, body, { "content-type": "text/plain" }))).text).toBe("ok");
  });

  test("follow no redirect from the token endpoint", async () => {
    const other = await peer({});
    expect(await failureOf(callWith(page(307, "", { location: other.origin })))).toMatchObject({ status: 307 });
    expect(other.heard).toEqual([]);
  });

  test("with a misspelt field are an error", async () => {
    const { origin } = await peer({ on });
    const oauth = { tokenUrl: origin, clientId: "me", secret: SECRET } as never;
    await expect(new RemoteAgent({ url: origin, oauth }).send({ text: "hi" })).rejects.toThrow("`clientSecret`");
  });
});

describe("saving", () => {
  const URL = "https://agents.example/desk";
  test.each([
    [URL, { headers: { Authorization: `Bearer ${SECRET}` } }],
    [URL, { headers: { "X-API-Key": SECRET } }],
    [URL, { headers: { Cookie: `a=\${A}; b=${SECRET}` } }],
    [URL, { headers: { "X-Desk": `${SECRET}-0123456789` } }],
    [URL, { oauth: { tokenUrl: URL, clientId: "me", clientSecret: SECRET } }],
    [URL, { endpoint: `${URL}?api_key=${SECRET}` }],
    [`https://me:${SECRET}@agents.example`, {}],
    [`me:${SECRET}@agents.example`, {}],
  ])("a literal secret is an error that shows the form to use (%s, %j)", (url, config) => {
    const save = () => nodeFor(url, config).toJSON();
    expect(save).toThrow("${NAME}");
    expect(save).not.toThrow(SECRET);
  });

  test("keeps references and plain headers as they were written", () => {
    const headers = { ...bearer().headers, "X-Tenant": "acme", "X-Key": "${credential:desk}" };
    expect(nodeFor(`${URL}?key=\${PEER_KEY}`, { headers }).toJSON().config.headers).toEqual(headers);
  });
});
