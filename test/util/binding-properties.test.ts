import { Part } from "@a2a-js/sdk";
import { PartBindingError, partsToPorts, portsToParts } from "@workglow/a2a/util";
import * as fc from "fast-check";
import { expect, test } from "vitest";

const RUNS = { seed: 20_260_301, numRuns: 400 };
const HOST_PORTS =
  "model systemPrompt tools approval maxRounds maxTokens messages outputSchema agentUrl contextId taskId".split(" ");
const OWN_PORTS = ["text", "prompt", "a", "b", "città", "constructor", "toString"];

// Text that spells a JSON object counts as data, which is another rule.
const prose = fc.string({ unit: "grapheme" }).filter((text) => !text.includes("{"));
const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
const file = fc.record({
  name: fc.constantFrom("a.png", "b", "x y.png"),
  mediaType: fc.constant("image/png"),
  base64: fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes).toString("base64")),
});

const portAndValue = fc.oneof(
  fc.tuple(fc.constant({ type: "string" }), prose),
  fc.tuple(fc.constant({ type: "number" }), number),
  fc.tuple(fc.constant({ type: "boolean" }), fc.boolean()),
  fc.tuple(fc.constant({ type: "string", enum: ["x", "y"] }), fc.constantFrom("x", "y")),
  fc.tuple(fc.constant({ type: "array" }), fc.array(fc.integer())),
  fc.tuple(fc.constant({ type: "object" }), fc.record({ n: fc.integer(), note: prose })),
  fc.tuple(fc.constant({ type: "object", contentMediaType: "image/png" }), file),
  fc.tuple(fc.constant({ type: "array", items: { contentMediaType: "image/*" } }), fc.array(file, { minLength: 1 })),
);

const overTheWire = (parts: Part[]): Part[] =>
  parts.map((part) => Part.fromJSON(JSON.parse(JSON.stringify(Part.toJSON(part)))));

function tryBind(parts: Part[], schema: Record<string, unknown>): Record<string, unknown> | undefined {
  try {
    return partsToPorts(parts, schema);
  } catch (error) {
    if (error instanceof PartBindingError) return undefined;
    throw error;
  }
}

test("ports come back the same from their parts", async () => {
  const entries = fc.uniqueArray(fc.tuple(fc.constantFrom(...OWN_PORTS), portAndValue), { selector: ([name]) => name });
  const property = fc.property(entries, (ports) => {
    const properties = Object.fromEntries(ports.map(([name, [port]]) => [name, port]));
    const values = Object.fromEntries(ports.map(([name, [, value]]) => [name, value]));
    const schema = { type: "object", properties, required: Object.keys(values), additionalProperties: false };
    expect(JSON.parse(JSON.stringify(partsToPorts(overTheWire(portsToParts(values, schema)), schema)))).toEqual(
      JSON.parse(JSON.stringify(values)),
    );
  });
  await fc.assert(property, RUNS);
});

test("a number comes back the same from its text", async () => {
  const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const exact = number.filter((n) => Math.abs(n) <= Number.MAX_SAFE_INTEGER);
  await fc.assert(
    fc.property(exact, (n) => partsToPorts([Part.fromJSON({ text: String(n) })], schema).n === n),
    RUNS,
  );
});

test("no message sets an undeclared port, one of the host's, or __proto__", async () => {
  const name = fc.constantFrom(...HOST_PORTS, ...OWN_PORTS, "__proto__");
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant(JSON.parse('{"__proto__":{"polluted":true}}')));
  const data = fc.array(fc.tuple(name, value)).map((entries) => Object.fromEntries(entries));
  const part = fc.oneof(
    data.map((object) => ({ data: object })),
    data.map((object) => ({ text: JSON.stringify(object) })),
    prose.map((text) => ({ text })),
    name.map((port) => ({ raw: "AA==", filename: port, metadata: { port } })),
  );
  const port = fc.constantFrom({}, { contentMediaType: "*/*" });
  let accepted = 0;
  const property = fc.property(
    fc.array(fc.tuple(name, port, fc.boolean())),
    fc.array(part, { maxLength: 3 }),
    (declared, parts) => {
      const properties = Object.fromEntries(declared);
      const required = declared.filter(([, , isRequired]) => isRequired).map(([each]) => each);
      const bound = tryBind(parts.map(Part.fromJSON), {
        type: "object",
        properties,
        required,
        additionalProperties: false,
      });
      if (!bound) return;
      accepted += Object.keys(bound).length;
      const allowed = OWN_PORTS.filter((each) => Object.hasOwn(properties, each));
      expect(Object.keys(bound).filter((key) => !allowed.includes(key))).toEqual([]);
      expect(Object.getPrototypeOf(bound)).toBe(Object.prototype);
      expect(Object.values(bound).filter((item) => Object.hasOwn(Object(item), "__proto__"))).toEqual([]);
    },
  );
  await fc.assert(property, { ...RUNS, numRuns: 1000 });
  expect(accepted).toBeGreaterThan(50);
  expect("polluted" in {}).toBe(false);
});

test("text is bound or refused, and never dropped", async () => {
  const declared = fc.array(fc.tuple(fc.constantFrom(...OWN_PORTS, "model"), fc.boolean(), fc.boolean()));
  const words = prose.filter((text) => text.trim() !== "");
  const property = fc.property(declared, words, fc.boolean(), (ports, text, isOpen) => {
    const schema = {
      type: "object",
      properties: Object.fromEntries(ports.map(([name]) => [name, { type: "string" }])),
      required: ports.filter(([, isRequired]) => isRequired).map(([name]) => name),
      additionalProperties: isOpen,
    };
    const data = Object.fromEntries(ports.filter(([, , isGiven]) => isGiven).map(([name]) => [name, "given"]));
    const bound = tryBind([{ data }, { text }].map(Part.fromJSON), schema);
    return !bound || Object.values(bound).some((value) => String(value).includes(text));
  });
  await fc.assert(property, RUNS);
});
