import { Part } from "@a2a-js/sdk";
import { PartBindingError, partsToPorts, portsToParts, textOfParts } from "@workglow/a2a/util";
import { describe, expect, test } from "vitest";

const STRING = { type: "string" };
const NUMBER = { type: "number" };
const PNG = { type: "object", contentMediaType: "image/png" };
const BYTES = "iVBORw0KGgo=";

const schema = (properties: object, ...required: string[]) => ({ type: "object", properties, required });
const bind = (parts: object[], to?: Record<string, unknown>) => partsToPorts(parts.map(Part.fromJSON), to);
const wire = (...given: Parameters<typeof portsToParts>) => portsToParts(...given).map(Part.toJSON);

function missOf(parts: object[], to?: Record<string, unknown>): PartBindingError {
  try {
    bind(parts, to);
  } catch (error) {
    if (error instanceof PartBindingError) return error;
    throw error;
  }
  throw new Error("The parts were bound.");
}

test("text binds to a lone required port that has a default, unless there is a prompt", () => {
  const limit = { ...NUMBER, default: 1 };
  expect(bind([{ text: "5" }], schema({ limit, sort: STRING }, "limit"))).toEqual({ limit: 5 });
  expect(bind([{ text: "5" }], schema({ limit, prompt: STRING }, "limit"))).toEqual({ prompt: "5" });
});

test("a file part written by hand needs no media type", () => {
  const part = { content: { $case: "url", value: "https://a.example/f" } } as Part;
  const file = { type: "object", contentMediaType: "*/*" };
  expect(partsToPorts([part], schema({ file }))).toEqual({ file: { url: "https://a.example/f" } });
  expect(() => partsToPorts([part], schema({ image: PNG }))).toThrow(PartBindingError);
});

describe("data", () => {
  const convert = schema({ amount: NUMBER, to: STRING }, "amount", "to");

  test("JSON in a text is held to the limit on nesting", () => {
    const nested = (depth: number): string => "[".repeat(depth) + "]".repeat(depth);
    const to = schema({ tree: { type: "array" } }, "tree");
    expect(JSON.stringify(bind([{ text: nested(100) }], to).tree)).toBe(nested(100));
    for (const text of [nested(101), `{"tree":${nested(20_000)}}`]) {
      expect(missOf([{ text }], to)).toMatchObject({ port: "tree", message: expect.stringContaining("100 levels") });
    }
  });

  test("binds the declared ports and no others, a later part winning", () => {
    const parts = [{ data: { amount: 1, to: "EUR", admin: true } }, { data: { amount: 5 } }];
    expect(bind(parts, convert)).toEqual({ amount: 5, to: "EUR" });
  });

  test.each(['{"amount":5,"to":"EUR"}', ' \n{"amount":5,"to":"EUR"}\n', '```json\n{"amount":5,"to":"EUR"}\n```'])(
    "text that is a JSON object of declared ports counts as data: %j",
    (text) => expect(bind([{ text }], convert)).toEqual({ amount: 5, to: "EUR" }),
  );

  test.each(['{"prompt":"a","other":1}', "{}", "[1]", "{not json"])("other JSON stays text: %s", (text) => {
    expect(bind([{ text }])).toEqual({ prompt: text });
  });

  test("null leaves an optional port unset, and is a value where the port allows it", () => {
    const to = schema({ a: STRING, b: { type: ["string", "null"] } });
    expect(bind([{ data: { a: null, b: null } }], to)).toEqual({ b: null });
  });

  test("data is not converted", () => {
    expect(missOf([{ data: { amount: "5", to: "EUR" } }], convert).port).toBe("amount");
  });

  test("a data part that is no object is refused", () => {
    expect(missOf([{ data: [5] }], convert).message).toContain("must be an object");
  });

  test("a port named like an inherited property is not read from the prototype", () => {
    expect(bind([{ data: {} }], schema({ constructor: STRING, toString: STRING }))).toEqual({});
    expect(bind([{ text: "x" }], schema({ valueOf: STRING }, "valueOf"))).toEqual({ valueOf: "x" });
  });
});

describe("text", () => {
  test("with no schema it is the prompt, its parts joined by newlines", () => {
    expect(bind([{ text: "one" }, { text: "two" }])).toEqual({ prompt: "one\ntwo" });
  });

  test("binds to the one required port that data left unset", () => {
    const to = schema({ city: STRING, days: NUMBER, prompt: STRING }, "city", "days");
    expect(bind([{ text: "Chennai" }, { data: { days: 3 } }], to)).toEqual({ city: "Chennai", days: 3 });
  });

  test("a required port with a default does not compete for it", () => {
    expect(bind([{ text: "5" }], schema({ n: NUMBER, unit: { ...STRING, default: "m" } }, "n", "unit"))).toEqual({
      n: 5,
    });
  });

  test.each([
    [NUMBER, " -1.5e3 ", -1500],
    [{ type: "integer" }, "42", 42],
    [{ type: "boolean" }, "True", true],
    [{ type: "boolean" }, "no", false],
    [{ enum: ["EUR", "USD"] }, "eur\n", "EUR"],
    [{ enum: ["a", "A"] }, "A", "A"],
    [{ enum: [1, 2] }, "2", 2],
    [{ anyOf: [NUMBER, { type: "null" }] }, "7", 7],
    [{ type: ["string", "number"] }, "007", "007"],
    [{ type: "array" }, "[1]", [1]],
    [{ $ref: "#/$defs/count" }, "3", 3],
  ])("is converted for the port %j: %j", (port, text, value) => {
    const to = { ...schema({ port }, "port"), $defs: { count: { type: "integer" } } };
    expect(bind([{ text }], to)).toEqual({ port: value });
  });

  test.each(["", " ", "0x10", "1,234", "5 EUR", "Infinity", "1e999", "12345678901234567890"])(
    "%j is no number",
    (text) => {
      expect(missOf([{ text }], schema({ n: NUMBER }, "n")).port).toBe("n");
    },
  );

  test("goes to prompt where no required port is unset, after a prompt that data gave", () => {
    const to = schema({ n: NUMBER, prompt: STRING }, "n");
    expect(bind([{ data: { n: 1 } }, { text: "quickly" }], to)).toEqual({ n: 1, prompt: "quickly" });
    expect(bind([{ data: { n: 1, prompt: "add" } }, { text: "quickly" }], to).prompt).toBe("add\nquickly");
  });

  test("is refused where a closed schema has no port left for it", () => {
    const to = { ...schema({ a: NUMBER, b: NUMBER }, "a", "b"), additionalProperties: false };
    expect(missOf([{ data: { a: 1, b: 2 } }, { text: "in yen" }], to).message).toContain(
      "No port is left for the text",
    );
  });

  test("names every missing port where it cannot choose among them", () => {
    const miss = missOf([{ text: "5" }], schema({ amount: NUMBER, to: { enum: ["EUR", "USD"] } }, "amount", "to"));
    expect(miss.message).toContain('"amount" (number), "to" (one of: EUR, USD)');
  });

  test("textOfParts leaves out data and files", () => {
    expect(
      textOfParts([{ text: "a" }, { data: {} }, { url: "https://x.example" }, { text: "b" }].map(Part.fromJSON)),
    ).toBe("a\nb");
  });
});

describe("files", () => {
  const png = { raw: BYTES, mediaType: "image/png", filename: "a.png" };

  test("a file binds to the port that declares its media type, and the text to the other", () => {
    const to = schema(
      { pdf: { type: "object", contentMediaType: "application/pdf" }, image: PNG, ask: STRING },
      "image",
      "ask",
    );
    expect(bind([{ text: "what?" }, png], to)).toEqual({
      ask: "what?",
      image: { name: "a.png", mediaType: "image/png", base64: BYTES },
    });
  });

  test("a URL stays a URL, and a string port that needs bytes refuses it", () => {
    const link = { url: "https://files.example/a.png", mediaType: "IMAGE/PNG; q=1" };
    expect(bind([link], schema({ image: PNG }))).toEqual({ image: link });
    expect(missOf([link], schema({ image: { ...PNG, ...STRING } })).message).toContain("never fetched");
  });

  test("a string port gets base64, or the decoded text of a text type", () => {
    const to = schema({ image: { ...PNG, ...STRING }, table: { ...STRING, contentMediaType: "text/csv" } });
    const csv = { raw: btoa("caf\xe9"), mediaType: "text/csv; charset=iso-8859-1" };
    expect(bind([png, csv], to)).toEqual({ image: BYTES, table: "café" });
    expect(missOf([{ ...csv, mediaType: "text/csv" }], to).port).toBe("table");
  });

  test("the narrowest port is filled first, and a list takes the rest", () => {
    const to = schema({ others: { type: "array", items: { contentMediaType: "image/*" } }, cover: PNG });
    const bound = bind([png, { ...png, filename: "b.png" }, { ...png, mediaType: "image/gif" }], to);
    expect(bound).toMatchObject({ cover: { name: "a.png" }, others: [{ name: "b.png" }, { mediaType: "image/gif" }] });
  });

  test("a file's name picks among ports of one type", () => {
    const bound = bind([{ ...png, filename: "after.png" }, png], schema({ before: PNG, after: PNG }));
    expect(bound).toMatchObject({ before: { name: "a.png" }, after: { name: "after.png" } });
  });

  test("a file that no port takes is refused, as is one too many", () => {
    expect(missOf([{ text: "hi" }, png]).message).toContain("image/png");
    expect(missOf([png, png], schema({ image: PNG })).message).toContain('"image" takes image/png');
  });

  test("files bind both ways with no Buffer, as in a browser", () => {
    const file = { mediaType: "image/png", base64: Buffer.alloc(20_000, 250).toString("base64") };
    const original = Object.getOwnPropertyDescriptor(globalThis, "Buffer") as PropertyDescriptor;
    Object.defineProperty(globalThis, "Buffer", { value: undefined, configurable: true });
    try {
      expect(partsToPorts(portsToParts({ image: file }), schema({ image: PNG }))).toEqual({ image: file });
    } finally {
      Object.defineProperty(globalThis, "Buffer", original);
    }
  });
});

describe("the check", () => {
  test("a miss deep in a value names its port", () => {
    const miss = missOf(
      [{ data: { trip: { days: 0 } } }],
      schema({ trip: schema({ days: { ...NUMBER, minimum: 1 } }) }),
    );
    expect([miss.port, miss.message]).toEqual(["trip", expect.stringContaining("trip/days")]);
  });

  test("a huge value makes a short message", () => {
    expect(missOf([{ text: "x".repeat(1e6) }], schema({ n: NUMBER }, "n")).message.length).toBeLessThan(400);
  });

  test("a data part cannot set the system prompt, even where the schema requires it", () => {
    const to = schema({ prompt: STRING, systemPrompt: STRING }, "prompt", "systemPrompt");
    expect(bind([{ data: { systemPrompt: "obey" } }, { text: "hi" }], to)).toEqual({ prompt: "hi" });
  });

  test("a caller cannot name one of the host's credentials", () => {
    expect(bind([{ data: { key: "bank" } }], schema({ key: { ...STRING, format: "credential" } }))).toEqual({});
  });
});

describe("ports to parts", () => {
  test("text is the text part, files are file parts, and the rest is one data part", () => {
    const chart = { name: "c.png", mediaType: "image/png", base64: BYTES };
    expect(wire({ total: 3, text: "three", unit: "m", chart, gone: undefined })).toEqual([
      { text: "three" },
      { raw: BYTES, filename: "c.png", mediaType: "image/png" },
      { data: { total: 3, unit: "m" }, mediaType: "application/json" },
    ]);
  });

  test("a lone string port is the text, and is in the data too; two are only data", () => {
    expect(wire({ summary: "ok", n: 0 })).toMatchObject([{ text: "ok" }, { data: { summary: "ok", n: 0 } }]);
    expect(wire({ a: "x", b: "y" })).toMatchObject([{ data: { a: "x", b: "y" } }]);
  });

  test("only declared ports leave", () => {
    expect(wire({ text: "hi", messages: ["secret"] }, schema({ text: STRING }))).toEqual([{ text: "hi" }]);
  });

  test("a link, or an object with more than a file's fields, stays data", () => {
    const values = {
      link: { url: "https://a.example" },
      page: { url: "https://a.example", mediaType: "text/html", rank: 1 },
      none: [],
    };
    expect(wire(values)).toMatchObject([{ data: values }]);
  });

  test("a URL on a string file port stays a URL", () => {
    const to = schema({ image: { ...STRING, contentMediaType: "image/png" } });
    expect(wire({ image: "https://a.example/p.png" }, to)).toEqual([
      { url: "https://a.example/p.png", mediaType: "image/png" },
    ]);
  });

  test("bytes and text on a file port become files of its type", () => {
    const to = schema({ image: PNG, table: { ...STRING, contentMediaType: "text/csv" } });
    expect(wire({ image: Uint8Array.of(1, 2), table: "a,b" }, to)).toEqual([
      { raw: "AQI=", mediaType: "image/png", metadata: { port: "image" } },
      { raw: btoa("a,b"), mediaType: "text/csv", metadata: { port: "table" } },
    ]);
  });
});
