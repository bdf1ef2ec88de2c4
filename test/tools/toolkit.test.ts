import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { AgentTask } from "@workglow/a2a/tasks";
import { agent, agentTools, conversationTool, createToolkit, toAiSdkTools } from "@workglow/a2a/tools";
import { generateText, isStepCount } from "ai";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { toolName } from "../../src/tools/names.ts";
import { startScriptedModel, transcriptOf } from "../support/scripted-model.ts";
import { completes, scriptedPeer } from "../support/scripted-peer.ts";
import { downUrl, startTalkingPeer } from "../support/talking-peer.ts";
import { useTeardown } from "../support/teardown.ts";

const { keep, setEnv } = useTeardown();
const start = (...args: Parameters<typeof startTalkingPeer>) => keep(startTalkingPeer(...args));
const FORECAST = "weather-desk_forecast";
const VALID_NAME = /^[A-Za-z0-9_-]{1,64}$/;
const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name);

function quiet() {
  const warnings: string[] = [];
  return { warnings, logger: { ...console, warn: (message: string) => void warnings.push(message) } };
}

/** A server whose card is this text, or which never answers. */
async function serveCard(body?: string): Promise<string> {
  const server = createServer((_, response) => body !== undefined && response.end(body));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  await keep({ close: () => server.close().closeAllConnections() });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe("agent()", () => {
  test("is plain data with the defaults, and keeps ${NAME} unexpanded", () => {
    const headers = { Authorization: "Bearer ${UNSET}" };
    expect(agent("http://desk", { headers })).toEqual({
      card: "http://desk",
      headers,
      timeout: 300_000,
      pollEvery: 1_000,
    });
  });

  test("${NAME} expands at each call", async () => {
    const peer = await start();
    setEnv({ DESK_KEY: "one" });
    const [tool] = await agentTools(agent(peer.url, { headers: { Authorization: "Bearer ${DESK_KEY}" } }));
    setEnv({ DESK_KEY: "two" });
    await tool?.execute({ task: "hi" });
    expect(peer.heard[0]?.authorization).toBe("Bearer two");
  });
});

describe("an agent's tools", () => {
  const inputSchema = { type: "object", properties: { city: { type: "string", pattern: "^a" } }, required: ["city"] };
  const skills = [
    { id: "forecast", name: "Forecast", description: "Tells the forecast.", examples: ["Rain in Pune?"], inputSchema },
    { id: "stormAlerts", name: "Alerts" },
  ];

  test("are one for each skill, each taking a task, and calling its own skill", async () => {
    const peer = await start({ skills });
    const tools = await agentTools(agent(peer.url));
    expect(namesOf(tools)).toEqual([FORECAST, "weather-desk_stormAlerts"]);
    expect(tools[0]).toMatchObject({
      source: "a2a",
      description: "Tells the forecast. For example: Rain in Pune?",
      inputSchema: { properties: { task: { type: "string" } }, required: ["task"] },
    });
    expect(await tools[0]?.execute({ task: "Pune?" })).toMatchObject({ output: "re: Pune?", isError: false });
    await tools[1]?.execute({ task: "any?" });
    expect(peer.heard.map(({ skill }) => skill)).toEqual(["forecast", "stormAlerts"]);
  });

  test("take the skill's own schema, cleaned, with typed", async () => {
    const peer = await start({ skills }, () => ({ text: "Hot", data: { celsius: 31 } }));
    const toolkit = await createToolkit({ agents: [agent(peer.url, { typed: true })] });
    const [typed, untyped] = toolkit.tools().map((tool) => (tool.inputSchema as typeof inputSchema).properties);
    expect([typed, Object.keys(untyped ?? {})]).toEqual([{ city: { type: "string" } }, ["task"]]);
    expect((await toolkit.execute(FORECAST, { city: 5 })).isError).toBe(true);
    expect((await toolkit.execute(FORECAST, { city: "Pune" })).output).toBe('Hot\n{"celsius":31}');
    expect(peer.heard.map(({ data }) => data)).toEqual([{ city: "Pune" }]);
  });

  test("are one tool for a card with no skills", async () => {
    expect(namesOf(await agentTools((await start({ skills: [] })).url))).toEqual(["weather-desk"]);
  });

  test("have valid, distinct names, each reaching its own agent", async () => {
    const names = ["Tax Bot", "tax-bot", "天気", "税金", "x".repeat(90), `${"x".repeat(90)}y`, "Météo"];
    const peers = await Promise.all(names.map((name) => start({ name }, () => name)));
    const toolkit = await createToolkit({ agents: peers.map(({ url }) => url) });
    const tools = namesOf(toolkit.tools());
    expect(tools.filter((name) => VALID_NAME.test(name))).toHaveLength(names.length);
    expect([tools[0], tools[1], tools[6]]).toEqual(["tax-bot_forecast", "tax-bot_forecast_2", "meteo_forecast"]);
    expect(await Promise.all(tools.map(async (name) => (await toolkit.execute(name, { task: "?" })).output))).toEqual(
      names,
    );
  });

  test("have a valid name whatever the card says", async () => {
    const text = fc.string({ unit: "binary", maxLength: 100, size: "max" });
    await fc.assert(
      fc.property(text, text, (name, skill) => VALID_NAME.test(toolName(name, skill))),
      { seed: 7 },
    );
  });
});

describe("a call that goes wrong is a result", () => {
  test("where a tool's own schema throws", async () => {
    const inputSchema = z.object({ url: z.string().transform((text) => new URL(text)) });
    const toolkit = await createToolkit({ tools: [{ name: "open", inputSchema, execute: () => "ok" }] });
    expect(await toolkit.execute("open", { url: "nowhere" })).toMatchObject({ isError: true });
  });

  test("where a typed tool's answer misses its schema, though words will do for an untyped one", async () => {
    const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
    const card = { skills: [{ id: "count", inputSchema: schema, outputSchema: schema }] };
    const { origin } = await keep(scriptedPeer({ card, on: { SendMessage: completes("I only count.") } }));
    const [[typed], [untyped]] = [await agentTools(agent(origin, { typed: true })), await agentTools(origin)];
    expect(await typed.execute({ n: 1 })).toMatchObject({ isError: true });
    expect(await untyped.execute({ task: "Sing" })).toMatchObject({ isError: false, output: "I only count." });
  });

  test("for a failed task", async () => {
    const peer = await start({ capabilities: {} }, () => ({ state: "FAILED", text: "No such city" }));
    const toolkit = await createToolkit({ agents: [agent(peer.url, { pollEvery: 10 })] });
    expect(await toolkit.execute(FORECAST, { task: "Atlantis?" })).toMatchObject({
      isError: true,
      output: expect.stringContaining("No such city"),
      metadata: { state: "failed", polls: expect.any(Number), agent: "Weather Desk", skill: "forecast" },
    });
  });

  test("for a timeout, which cancels the task", async () => {
    const peer = await start({}, () => ({ state: "WORKING" }));
    const [tool] = await agentTools(agent(peer.url, { timeout: 1_000 }));
    expect(await tool?.execute({ task: "?" })).toMatchObject({ isError: true, metadata: { state: "timeout" } });
    await peer.canceled;
  });

  test("for an agent that has gone, an unknown tool, and a local tool that throws", async () => {
    const peer = await start();
    const boom = { name: "boom", execute: () => Promise.reject(new Error("disk full")) };
    const toolkit = await createToolkit({ agents: [peer.url], tools: [boom] });
    await peer.close();
    expect(await toolkit.execute(FORECAST, { task: "?" })).toMatchObject({
      isError: true,
      metadata: { state: "error" },
    });
    expect(await toolkit.execute("nope", {})).toMatchObject({ isError: true, output: expect.stringContaining("boom") });
    expect(await toolkit.execute("boom", {})).toMatchObject({ isError: true, output: "disk full" });
  });

  test("and a question is not an error", async () => {
    const [tool] = await agentTools((await start({}, () => ({ state: "INPUT_REQUIRED", text: "Which city?" }))).url);
    expect(await tool?.execute({ task: "?" })).toMatchObject({
      isError: false,
      output: expect.stringContaining("Which city?"),
      metadata: { state: "input_required" },
    });
  });
});

describe("a toolkit", () => {
  test("logs agents that are down, malformed or silent, without their secrets, and keeps the rest", async () => {
    const { logger, warnings } = quiet();
    setEnv({ URL_KEY: "s3cret" });
    const bad = [
      `${await downUrl()}/\${URL_KEY}?key=\${URL_KEY}`,
      await serveCard("<html>"),
      await serveCard("[]"),
      agent(await serveCard(), { timeout: 200 }),
      "not a url",
      agent(await downUrl(), { headers: { Authorization: "${UNSET_KEY}" } }),
    ];
    const toolkit = await createToolkit({ agents: [...bad, (await start()).url], logger });
    expect(namesOf(toolkit.tools())).toEqual([FORECAST]);
    expect(warnings).toHaveLength(bad.length);
    expect(warnings.join()).toContain("UNSET_KEY");
    expect(warnings.join()).not.toContain("s3cret");
  });

  test("reads cards side by side", async () => {
    const bothAsked = Promise.withResolvers<void>();
    let asked = 0;
    const server = createServer(async (request, response) => {
      if (++asked === 2) bothAsked.resolve();
      await bothAsked.promise;
      response.setHeader("cache-control", "no-store").end(JSON.stringify({ name: request.url?.[1], url: "/rpc" }));
    });
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    await keep({ close: () => server.close().closeAllConnections() });
    const agents = ["a", "b"].map((name) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}.json`);
    expect(namesOf((await createToolkit({ agents })).tools())).toEqual(["a", "b"]);
  });

  test("gives a contested name to agents before the config, and numbers the later", async () => {
    const [given, configured] = [await start({}, () => "given"), await start({}, () => "configured")];
    const toolkit = await createToolkit({ config: { agents: { c: { url: configured.url } } }, agents: [given.url] });
    const results = [FORECAST, `${FORECAST}_2`].map((name) => toolkit.execute(name, { task: "?" }));
    expect(await Promise.all(results)).toMatchObject([{ output: "given" }, { output: "configured" }]);
  });

  test("lets a local tool take the place of an agent's, and says so", async () => {
    const { logger, warnings } = quiet();
    const { url } = await start({ skills: [{ id: "forecast" }, { id: "alerts" }] });
    const tools = [{ name: FORECAST, execute: () => "local" }];
    const toolkit = await createToolkit({ agents: [url], tools, logger });
    expect(namesOf(toolkit.tools())).toEqual([FORECAST, "weather-desk_alerts"]);
    expect(toolkit.get(FORECAST)).toBe(tools[0]);
    expect(warnings).toEqual([expect.stringContaining(FORECAST)]);
  });

  test("logs a config's entry that has a mistake, and keeps the rest", async () => {
    const { logger, warnings } = quiet();
    const config = { agents: { broken: { headers: {} }, desk: (await start()).url } };
    expect(namesOf((await createToolkit({ config, logger })).tools())).toEqual([FORECAST]);
    expect(warnings).toEqual([expect.stringContaining("agents.broken: needs the agent's URL")]);
    await expect(createToolkit({ agents: config.agents as never })).rejects.toThrow("goes in `config`");
  });

  test("adds an agent once, however its URL is written, and takes more later", async () => {
    const { url } = await start();
    const toolkit = await createToolkit({
      agents: [url, agent(`${url}/`)],
      config: { d: `${url}/.well-known/agent-card.json` },
    });
    await Promise.all([toolkit.addAgent(`${url}/rpc`), toolkit.addAgent(agent(url))]);
    await toolkit.addAgent((await start({ name: "News" })).url);
    expect(namesOf(toolkit.tools())).toEqual([FORECAST, "news_forecast"]);
  });

  test("cancels the calls under way when it is closed", async () => {
    const peer = await start({}, () => ({ state: "WORKING" }));
    const toolkit = await createToolkit({ agents: [peer.url] });
    const call = toolkit.execute(FORECAST, { task: "?" });
    while (peer.heard.length === 0) await new Promise((resolve) => setTimeout(resolve, 5));
    await toolkit.close();
    expect(await call).toMatchObject({ isError: true, metadata: { state: "canceled" } });
    await peer.canceled;
    expect((await toolkit.execute(FORECAST, { task: "?" })).output).toBe("The toolkit is closed.");
  });

  test("marks a conversation tool's failure as an error", async () => {
    const toolkit = await createToolkit({ tools: [conversationTool(await downUrl(), { name: "desk" })] });
    expect(await toolkit.execute("desk", { message: "hi" })).toMatchObject({
      isError: true,
      output: expect.stringContaining("request_failed"),
    });
  });
});

describe("a model calls an agent", () => {
  const script = [{ toolCalls: [{ name: FORECAST, args: { task: "Pune?" } }] }, "done"];

  test.each<[string, (url: string) => unknown]>([
    ["{ agent: url }", (url) => ({ agent: url })],
    ["a URL", (url) => url],
    ["a descriptor", (url) => agent(url)],
    ["{ agent: descriptor }", (url) => ({ agent: agent(url) })],
    ["an agents block", (url) => ({ agents: { desk: { url } } })],
    ["one of agentTools", async (url) => (await agentTools(url))[0]],
  ])("in AgentTask, given as %s", async (_, entry) => {
    const llm = await keep(startScriptedModel(script));
    await new AgentTask({
      defaults: { model: llm.model, prompt: "go", tools: [(await entry((await start()).url)) as never] },
    }).run();
    expect(transcriptOf(llm.requests[1]).at(-1)).toBe("tool: re: Pune?");
  });

  test("through toAiSdkTools, which checks arguments and holds back a call that needs approval", async () => {
    const peer = await start();
    const llm = await keep(startScriptedModel([{ toolCalls: [{ name: FORECAST }] }, ...script, ...script]));
    const model = createOpenAICompatible({ name: "own", baseURL: llm.baseUrl }).chatModel("m");
    const run = async (requiresApproval: boolean) => {
      const tools = toAiSdkTools(await agentTools(agent(peer.url, { requiresApproval })));
      return generateText({ model, prompt: "go", tools, stopWhen: isStepCount(5) });
    };
    expect((await run(false)).text).toBe("done");
    expect(transcriptOf(llm.requests[1]).at(-1)).toMatch(/`task`.*missing/);
    expect(transcriptOf(llm.requests[2]).at(-1)).toBe("tool: re: Pune?");
    expect((await run(true)).content.map(({ type }) => type)).toContain("tool-approval-request");
    expect(peer.heard).toHaveLength(1);
  });
});
