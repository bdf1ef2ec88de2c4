import { agent, parseAgentsConfig } from "@workglow/a2a/tools";
import { expect, test } from "vitest";

const url = "https://desk.example";

test.each<[string, unknown]>([
  ["a whole config", { mcpServers: { files: { command: "x" } }, agents: { desk: { url } } }],
  ["the block alone", { desk: { card: url } }],
  ["a UTF-16 file's bytes", Buffer.from(`\uFEFF{ "desk": "${url}" }`, "utf16le")],
  ["a URL alone", { $schema: "schema.json", desk: url }],
  ["mcpServers habits", { desk: { type: "http", url, disabled: false, headers: null } }],
  ["text as people save it", `\uFEFF{\r\n // ours\r\n "agents": { "desk": { "url": " ${url} ", }, }, }`],
])("the agents config is read from %s", (_, json) => {
  expect(parseAgentsConfig(json)).toEqual([agent(url)]);
});

test("settings are kept, with ${NAME} unexpanded", () => {
  const options = { headers: { Authorization: "Bearer ${UNSET}" }, timeout: 5_000, pollEvery: 50, typed: true };
  expect(parseAgentsConfig({ desk: { url, ...options } })).toEqual([{ card: url, ...options }]);
});

test("a header copied from a web page is sent with plain spaces", () => {
  const [desk] = parseAgentsConfig({ desk: { url, headers: { Authorization: " Bearer\u00a0${TOKEN} " } } });
  expect(desk?.headers).toEqual({ Authorization: "Bearer ${TOKEN}" });
});

test("agents that are switched off, and configs that have none, give nothing", () => {
  const empty = [
    { a: { url, disabled: true }, b: { enabled: false } },
    { mcpServers: { a: { url } } },
    { agents: {} },
    undefined,
  ];
  expect(empty.flatMap(parseAgentsConfig)).toEqual([]);
});

test.each<[unknown, RegExp]>([
  [{ desk: { headers: {} } }, /agents\.desk: needs the agent's URL/],
  [{ desk: { url, timeout: "60s" } }, /agents\.desk\.timeout: is a string\. Make it a number/],
  [{ desk: { url, header: {} } }, /Did you mean "headers"/],
  [{ agents: [url] }, /agents: is a list\. Make it an object/],
  [`{ "desk": "${url}"\n  "news": "${url}" }`, /line 2.*comma/],
])("a mistake is named with its field and fix: %j", (json, message) => {
  expect(() => parseAgentsConfig(json)).toThrow(message);
});
