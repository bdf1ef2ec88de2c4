import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT, UnsecuredJWT } from "jose";
import { afterEach, expect, test } from "vitest";
import { closeAgents, envelope, saying, serveAgent } from "../../support/http-agent.ts";

afterEach(closeAgents);

const [issuerKeys, strangerKeys] = await Promise.all([generateKeyPair("ES256"), generateKeyPair("ES256")]);
const jwks = { keys: [{ ...(await exportJWK(issuerKeys.publicKey)), kid: "one" }] };
const jwt = { jwks, issuer: "https://issuer.test", audience: "echo" };
const now = Math.floor(Date.now() / 1000);
const claims = { iss: jwt.issuer, aud: jwt.audience, sub: "billing", exp: now + 3600 };
const hello = envelope("SendMessage", saying("hi"));

function sign(
  changes: JWTPayload = {},
  key: CryptoKey | Uint8Array = issuerKeys.privateKey,
  alg = "ES256",
): Promise<string> {
  return new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg, kid: "one" }).sign(key);
}

function bearer(token: string): { authorization: string } {
  return { authorization: `Bearer ${token}` };
}

test("a JWT's subject is the caller, and the executor sees its claims", async () => {
  const agent = await serveAgent({ token: undefined, jwt });
  const { id } = (await agent.rpc("SendMessage", saying("hi"), bearer(await sign({ scope: "read" })))).result.task;
  expect(agent.turns[0]?.request.context.user).toMatchObject({ userName: "jwt:billing", claims: { scope: "read" } });
  expect((await agent.rpc("GetTask", { id }, bearer(await sign()))).result.id).toBe(id);
  expect((await agent.rpc("GetTask", { id }, bearer(await sign({ sub: "support" })))).error.code).toBe(-32001);
  const card = await (await fetch(agent.cardUrl)).json();
  expect(card.securitySchemes.bearer.httpAuthSecurityScheme.bearerFormat).toBe("JWT");
});

test("a subject is never taken for the holder of a token of the same name", async () => {
  const agent = await serveAgent({ tokens: { billing: "b-token" }, jwt });
  const { id } = (await agent.rpc("SendMessage", saying("hi"), bearer("b-token"))).result.task;
  expect((await agent.rpc("GetTask", { id }, bearer(await sign()))).error.code).toBe(-32001);
});

test("the same subject from two issuers is two callers", async () => {
  const other = "https://other.test";
  const agent = await serveAgent({ token: undefined, jwt: { ...jwt, issuer: [jwt.issuer, other] } });
  const { id } = (await agent.rpc("SendMessage", saying("hi"), bearer(await sign()))).result.task;
  expect(agent.turns[0]?.request.context.user?.userName).toBe("jwt:https://issuer.test billing");
  expect((await agent.rpc("GetTask", { id }, bearer(await sign({ iss: other })))).error.code).toBe(-32001);
});

test.each([
  ["expired", () => sign({ exp: now - 60 }), "expired"],
  ["without an expiry", () => sign({ exp: undefined }), '"exp"'],
  ["not yet valid", () => sign({ nbf: now + 3600 }), '"nbf"'],
  ["from another issuer", () => sign({ iss: "https://other.test" }), '"iss"'],
  ["for another audience", () => sign({ aud: "other" }), '"aud"'],
  ["without a subject", () => sign({ sub: undefined }), '"sub"'],
  ["signed by a stranger", () => sign({}, strangerKeys.privateKey), "not signed"],
  ["signed with a shared secret", () => sign({}, new Uint8Array(32), "HS256"), "not signed"],
  ["unsigned", async () => new UnsecuredJWT(claims).encode(), "not signed"],
  ["no JWT at all", async () => "a.b.c", "not signed"],
])("a token that is %s is refused", async (_, token, cause) => {
  const agent = await serveAgent({ token: undefined, jwt });
  const response = await agent.post(hello, bearer(await token()));
  expect(response.status).toBe(401);
  expect((await response.json()).error.message).toContain(cause);
  expect(agent.turns).toEqual([]);
});

test("keys that cannot be fetched are a 503, and once fetched they are kept", async () => {
  let fetches = 0;
  const issuer = createServer((_, response) => {
    response.writeHead(++fetches === 1 ? 500 : 200, { connection: "close" }).end(JSON.stringify(jwks));
  });
  await once(issuer.listen(0, "127.0.0.1"), "listening");
  try {
    const url = `http://127.0.0.1:${(issuer.address() as AddressInfo).port}/keys`;
    const agent = await serveAgent({ token: undefined, jwt: { ...jwt, jwks: url } });
    const headers = bearer(await sign());
    const refused = await agent.post(hello, headers);
    expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
    await agent.post(hello, headers);
    await agent.post(hello, headers);
    expect([agent.turns.length, fetches]).toEqual([2, 2]);
  } finally {
    issuer.close();
  }
});
