import { A2AAgentTask } from "@workglow/a2a/tasks";
import { afterEach, describe, expect, test } from "vitest";
import { closeAgents } from "../support/http-agent.ts";
import { boundary, graphOf, NUMBER, STRING, serveSaved } from "../support/saved-agent.ts";

afterEach(closeAgents);

/** Serves a graph that answers with its inputs, each under its name and `Out`. Gives what a node gets back. */
async function sentAndReturned(ports, values) {
  const names = Object.keys(ports).map((name) => name.replace("?", ""));
  const returned = Object.entries(ports).map(([name, port]) => [name.replace(/\??$/, (mark) => `Out${mark}`), port]);
  const graph = graphOf(
    { in: boundary("InputTask", ports), out: boundary("OutputTask", Object.fromEntries(returned)) },
    ...names.map((name) => `in.${name} > out.${name}Out`),
  );
  const agent = await serveSaved({ graph });
  const node = new A2AAgentTask({ defaults: { agentUrl: agent.cardUrl } });
  await node.discover();
  const reply = await node.run(values);
  return Object.fromEntries(Object.keys(values).map((name) => [name, reply[`${name}Out`]]));
}

const PNG = { name: "dot.png", mediaType: "image/png", base64: "iVBORw0KGgo=" };
const LINKED = { name: "far.png", mediaType: "image/png", url: "https://files.example/far.png" };
const IMAGE = { type: "object", contentMediaType: "image/png" };
const IMAGES = { type: "array", items: IMAGE };
const IMAGE_URL = { type: "string", format: "uri", contentMediaType: "image/png" };
const IMAGE_BYTES = { type: "string", contentEncoding: "base64", contentMediaType: "image/png" };
const CSV = { type: "string", contentMediaType: "text/csv" };
const OBJECT = { type: "object" };

describe("a value comes back from a served graph as it was sent", () => {
  test.each([
    ["a file", { image: IMAGE }, { image: PNG }],
    ["a linked file", { image: IMAGE }, { image: LINKED }],
    ["two ports of one media type", { a: IMAGE, b: IMAGE }, { a: PNG, b: LINKED }],
    ["a list of files", { images: IMAGES }, { images: [PNG, LINKED] }],
    ["an empty list of files", { images: IMAGES, n: NUMBER }, { images: [], n: 1 }],
    ["a file's URL", { link: IMAGE_URL }, { link: LINKED.url }],
    ["a file's URL of another scheme", { link: IMAGE_URL }, { link: "s3://bucket/far.png" }],
    ["a file's bytes", { bytes: IMAGE_BYTES }, { bytes: PNG.base64 }],
    ["a file's text", { sheet: CSV }, { sheet: "a,é\n1,2\n" }],
    ["a file's text that starts like a URL", { sheet: CSV }, { sheet: "https://a.example,1\n" }],
    ["a file on a port that names no media type", { thing: OBJECT }, { thing: PNG }],
    ["files on a list that names no media type", { things: { type: "array" } }, { things: [PNG, LINKED] }],
    ["files on two such ports", { a: OBJECT, b: OBJECT }, { a: PNG, b: LINKED }],
    ["a file on such a port, beside a file port", { a: OBJECT, b: IMAGE }, { a: PNG, b: LINKED }],
    ["both a prompt and a text", { prompt: STRING, text: STRING }, { prompt: "Shorten it", text: "A long story" }],
    ["a required text beside an optional prompt", { "prompt?": STRING, text: STRING, n: NUMBER }, { text: "Hi", n: 1 }],
    ["a string that reads as its own port", { note: STRING }, { note: '{"noteOut":"inner"}' }],
    ["an empty string", { note: STRING }, { note: "" }],
    ["zero and false", { n: NUMBER, on: { type: "boolean" } }, { n: 0, on: false }],
    ["an empty object and list", { o: OBJECT, l: { type: "array" } }, { o: {}, l: [] }],
  ])("%s", async (_, ports, values) => {
    expect(await sentAndReturned(ports, values)).toEqual(values);
  });
});
