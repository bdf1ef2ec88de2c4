// The blocks that are no whole programs: settings are loaded, requests are sent, and commands are parsed.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { connect, RemoteAgent } from "@workglow/a2a/client";
import { defineAgent, startA2AHttpServer } from "@workglow/a2a/server";
import { parseAgentsConfig } from "@workglow/a2a/tools";
import { parseDescriptor, parseJsonc } from "@workglow/a2a/util";
import { expect, test } from "vitest";
import { z } from "zod";
import { createProgram } from "../../src/cli/program.ts";
import { TOKEN } from "../support/http-agent.ts";
import { OPERATORS, serveOperated } from "../support/operated-agent.ts";
import { graphOf } from "../support/saved-agent.ts";
import { useTeardown } from "../support/teardown.ts";
import { blocksOf, isWalkthrough, PAGES, textOf } from "./pages.ts";

const { keep, setEnv } = useTeardown();
const blocks = PAGES.filter((page) => !isWalkthrough(page)).flatMap(blocksOf);
const codeOf = (page, language) =>
  blocksOf(`docs/reference/${page}.md`).find((each) => each.language === language).code;
const lines = blocks.filter(({ language }) => language === "sh").flatMap(({ code }) => code.split("\n"));
const bash = async (code, env = {}) =>
  (await promisify(execFile)("bash", ["-ec", code], { env: { PATH: process.env.PATH, ...env } })).stdout;
const serveShouter = () => serveOperated(graphOf({ in: "InputTask", up: "StringUpperCaseTask" }, "in.text > up.text"));
const serve = (descriptor) => keep(startA2AHttpServer({ port: 0, token: null, descriptor }));

test("each block of settings has a test here", () => {
  const others = blocks.filter(({ language }) => !["", "text", "ts", "sh"].includes(language));
  expect(others.map(({ place }) => /([\w-]+)\.md/.exec(place)[1]).sort()).toEqual([
    "command",
    "mcp-tools",
    "tools-and-chat",
  ]);
});

test("the agent file is served", async () => {
  const { cardUrl } = await serve(parseDescriptor(parseJsonc(codeOf("command", "jsonc"))));
  expect((await (await fetch(cardUrl)).json()).name).toBe("Poet");
});

test("the agents config gives the agents that are not disabled", () => {
  setEnv({ DESK_TOKEN: "desk-token" });
  expect(parseAgentsConfig(codeOf("tools-and-chat", "jsonc"))).toHaveLength(2);
});

test("a model takes the MCP entries, and would refuse a misspelt one", async () => {
  setEnv({ SHOP_TOKEN: "shop-token", STOCK_TOKEN: "stock-token" });
  const code = codeOf("mcp-tools", "jsonc").replace(
    "https://shop.example",
    (await serveShouter()).url.replace(/\/$/, ""),
  );
  const serveWith = (text) =>
    serve({ id: "shop", name: "Shop", description: "", agentInput: { model: "llama3.2", tools: parseJsonc(text) } });
  await serveWith(code);
  await expect(serveWith(code.replace('"only"', '"onyl"'))).rejects.toThrow("onyl");
});

test("the curl commands send a message, and list the runs", async () => {
  const { origin } = new URL((await serveShouter()).url);
  const env = { A2A_TOKEN: TOKEN, MARIA_TOKEN: OPERATORS.maria };
  const curl = async (page) => JSON.parse(await bash(codeOf(page, "sh").replace("http://127.0.0.1:8789", origin), env));
  expect((await curl("serving")).task.artifacts[0].parts).toMatchObject([{ text: "THE SEA" }]);
  expect(await curl("operators")).toEqual({ runs: [] });
});

test.each(lines.filter((line) => /^(\w+=\S+ )?workglow-a2a /.test(line)))("the command takes: %s", async (line) => {
  const words = (await bash(line.replace("workglow-a2a", "printf '%s\\n'"))).trimEnd().split("\n");
  const [program, called] = [createProgram(), []];
  for (const command of program.commands) command.action(() => void called.push(command.name()));
  await program.parseAsync(words, { from: "user" });
  expect(called).toEqual([words[0]]);
});

test("the scripts that the commands name exist", () => {
  const named = lines.flatMap((line) => /^(?:npm|bun run) (?!install)(\S+)/.exec(line)?.[1] ?? []);
  expect(named).not.toEqual([]);
  expect(Object.keys(JSON.parse(textOf("package.json")).scripts)).toEqual(expect.arrayContaining(named));
});

test("the file port in zod takes a file of its type", async () => {
  const [, code] = /a file port is `(.*?)`/.exec(textOf("docs/reference/binding.md"));
  const input = z.object({ photo: new Function("z", `return ${code}`)(z) });
  const { url } = await serve(
    defineAgent({ id: "photos", name: "Photos", description: "", input, run: ({ photo }) => JSON.stringify(photo) }),
  );
  const photo = { name: "dent.png", mediaType: "image/png", base64: "AQID" };
  expect(JSON.parse((await new RemoteAgent({ url }).send({ files: [photo] })).text)).toEqual(photo);
  expect(JSON.parse((await connect(url).call({ photo })).text)).toEqual(photo);
});
