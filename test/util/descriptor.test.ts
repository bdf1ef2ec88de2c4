import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { AgentCard } from "@a2a-js/sdk";
import { buildAgentCard, MEDIA_TYPE_SCHEMAS_URI, parseDescriptor, parseJsonc, readAgentCard } from "@workglow/a2a/util";
import { compileSchema } from "@workglow/util/schema";
import { describe, expect, test } from "vitest";
import { agentFileJsonSchema } from "../../src/util/agent-file-schema.ts";
import type { Json } from "../support/http-agent.ts";

const FX = { id: "fx", name: "FX", description: "Converts." };
const AMOUNT = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
const WIRE = { sourceTaskId: "a", sourceTaskPortId: "x", targetTaskId: "b", targetTaskPortId: "x" };
const URL_ = "https://fx.example/a2a";

describe("parseJsonc", () => {
  const text = '{\r\n  // note\r\n  "name": "café // not a comment", /* x */ "list": [1, 2,],\r\n}\r\n';
  const utf16 = Buffer.from(`\uFEFF${text}`, "utf16le");

  test.each([
    ["text", text],
    ["text with a byte order mark", `\uFEFF${text}`],
    ["a Markdown fence", `\`\`\`jsonc\r\n${text}\`\`\`\r\n`],
    ["UTF-8", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16", utf16],
    ["UTF-16 with no mark", utf16.subarray(2)],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
  ])("reads comments and trailing commas in %s", (_, source) => {
    expect(parseJsonc(source)).toEqual({ name: "café // not a comment", list: [1, 2] });
  });

  test.each([
    ['{\n "a": 1\n "b": 2 }', "line 3, column 2: a comma is missing"],
    ["{ “a”: 1 }", "straight double quotes"],
    ['{ "a": 1,\n "a": 2 }', 'line 2, column 2: "a" is given twice'],
    ['{ "path": "C:\\dir" }', "backslash"],
    ['{ "a": [1', "closing ]"],
    ["", "a value is missing"],
    [Buffer.from('{\n"a": "caf\xe9"}', "latin1"), "line 2, column 10: this is not UTF-8"],
  ])("says where a mistake is, and what: %#", (source, message) => {
    expect(() => parseJsonc(source)).toThrow(message);
  });

  test("keeps __proto__ a plain property", () => {
    expect(Object.keys(parseJsonc('{"__proto__": {"a": 1}}') as object)).toEqual(["__proto__"]);
  });
});

describe("parseDescriptor", () => {
  test("an agent with no skills has one, like itself", () => {
    expect(parseDescriptor({ $schema: "agent.schema.json", ...FX })).toMatchObject({ version: "1.0.0", skills: [FX] });
  });

  test.each([
    [{ name: undefined }, "name: is missing. Add a string"],
    [{ version: 1 }, "version: is a number. Make it a string"],
    [{ skils: [] }, 'skils: is not a known field. Did you mean "skills"?'],
    [
      { skills: [{ id: "a", input_schema: {} }] },
      'skills[0].input_schema: is not a known field. Did you mean "inputSchema"?',
    ],
    [{ skills: [{ id: "a", tags: "x" }] }, "skills[0].tags: is a string. Make it a list"],
    [{ skills: [{ id: "a" }, { id: "a" }] }, "skills[1].id: is also the id of an earlier skill"],
    [{ skills: [{ id: "a", inputSchema: { type: "string" } }] }, "skills[0].inputSchema: must describe an object"],
    [{ skills: [{ id: "a", inputSchema: { properties: { n: { type: "int" } } } }] }, "#/properties/n/type"],
    [{ skills: [{ id: "a", inputSchema: { ...AMOUNT, required: ["amont"] } }] }, 'requires "amont"'],
    [{ askForInput: "true" }, "askForInput: is a string. Make it true or false"],
    [{ agentInput: {}, task: { type: "A" } }, 'task: cannot stand beside "agentInput"'],
    [
      { graph: { tasks: [{ id: "a", type: "A" }], dataflows: [WIRE] } },
      'graph.dataflows[0].targetTaskId: "b" is no task\'s id',
    ],
  ])("a mistake is reported with the file, the field and the fix: %j", (change, message) => {
    const parse = () => parseDescriptor({ ...FX, ...change }, "fx.json");
    expect(parse).toThrow(/^fx\.json has a mistake/);
    expect(parse).toThrow(message);
  });

  test("every mistake is listed at once, and no value is quoted", () => {
    const parse = () => parseDescriptor({ ...FX, name: "", apiKey: "sk-secret", skills: "sk-secret" });
    expect(parse).toThrow("3 mistakes");
    expect(parse).not.toThrow("sk-secret");
  });
});

describe("buildAgentCard", () => {
  const cardOf = (descriptor: object, options = {}): Json =>
    AgentCard.toJSON(buildAgentCard({ ...FX, ...descriptor }, { url: URL_, ...options }));

  test("publishes each schema under a media type that its skill lists", () => {
    const card = cardOf({ skills: [{ id: "convert", inputSchema: AMOUNT }] });
    const mediaType = "application/vnd.fx.convert.in+json";
    expect(card.skills[0].inputModes).toEqual(["text/plain", mediaType]);
    expect(card.capabilities.extensions).toMatchObject([
      { uri: MEDIA_TYPE_SCHEMAS_URI, params: { schemas: [{ mediaType, schema: AMOUNT }] } },
    ]);
  });

  test("skills whose ids fold to one name keep their own schemas", () => {
    const ids = ["Tax Bot", "tax-bot", "税", "金"];
    const skills = ids.map((id) => ({
      id,
      outputSchema: { type: "object", properties: { [id]: { type: "number" } } },
    }));
    const read = readAgentCard(cardOf({ skills }), URL_);
    expect(read.skills.map((skill) => Object.keys(skill.outputSchema?.properties ?? {})[0])).toEqual(ids);
  });

  test("names no model, prompt or tool, nor a port for one", () => {
    const inputSchema = { type: "object", properties: { prompt: {}, systemPrompt: {}, model: {} } };
    const agentInput = { model: "secret", systemPrompt: "secret", tools: ["secret"] };
    expect(JSON.stringify(cardOf({ agentInput, skills: [{ id: "a", inputSchema }] }))).not.toMatch(
      /secret|systemPrompt|model/,
    );
  });

  test("states the bearer scheme only where there is one", () => {
    expect(cardOf({}, { bearer: true }).securitySchemes).toEqual({
      bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } },
    });
    expect(cardOf({}).securitySchemes).toBeUndefined();
  });
});

describe("agent.schema.json", () => {
  const published = JSON.parse(
    readFileSync(createRequire(import.meta.url).resolve("@workglow/a2a/agent.schema.json"), "utf8"),
  );
  const isValid = (file: unknown): boolean => compileSchema(published).validate(file).valid;

  test("is what `npm run schema` writes", () => {
    expect(published).toEqual(JSON.parse(JSON.stringify(agentFileJsonSchema())));
  });

  test.each(["currency/agent", "news/agent", "news/own-feed", "researcher/agent"])(
    "accepts examples/%s.json",
    (name) => {
      expect(isValid(parseJsonc(readFileSync(new URL(`../../examples/${name}.json`, import.meta.url))))).toBe(true);
    },
  );

  test("takes a graph or its path, and marks a stray field, or nothing or two things to run", () => {
    const graph = { tasks: [{ id: "a", type: "A" }] };
    const changes = [
      { graph },
      { graph: "g.json" },
      { graph, skils: [] },
      {},
      { graph, agentInput: {} },
      { graph: { tasks: [{}] } },
    ];
    expect(changes.map((change) => isValid({ ...FX, ...change }))).toEqual([true, true, false, false, false, false]);
  });
});
