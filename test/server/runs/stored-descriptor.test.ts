import { expect, test } from "vitest";
import { z } from "zod";
import { runCommand } from "../../support/command-process.ts";
import { useRuns } from "../../support/defined-agents.ts";
import { saying, until } from "../../support/http-agent.ts";
import { boundary, graphOf, STRING, serveSaved } from "../../support/saved-agent.ts";
import { useStores } from "../../support/stores.ts";

const open = useRuns();
const stores = useStores();
const shouting = (config) => graphOf({ up: { type: "StringUpperCaseTask", config } });

test.each([
  [
    "skills[0].outputSchema is a Standard Schema",
    { graph: shouting({}), skills: [{ id: "s", outputSchema: z.object({ text: z.string() }) }] },
  ],
  ["graph.tasks[0].config.extras.hook holds code", { graph: shouting({ extras: { hook() {} } }) }],
  ["graph.tasks[0].config.extras.apiKey holds a literal secret", { graph: shouting({ extras: { apiKey: "sk-1" } }) }],
])("the warning for a graph that is not stored says: %s", async (reason, descriptor) => {
  const warnings = [];
  const logger = { debug() {}, info() {}, error() {}, warn: (message) => warnings.push(message) };
  const agent = await serveSaved(descriptor, { taskStore: await stores.sqlite(), logger });
  expect((await agent.send("Hi")).text).toBe("HI");
  expect(warnings.filter((message) => message.includes("is not stored"))).toEqual([expect.stringContaining(reason)]);
  expect(warnings.join()).not.toContain("sk-1");
});

test.each([
  ["the new schema is applied, if it has the same form", z.string(), { output: { text: "HI!" } }],
  ["the run fails, if the schema has changed", z.string().max(9), { error: { code: "graph_changed" } }],
])("after a deploy, where a parsed input could not be stored, %s", async (_, next, outcome) => {
  const taskStore = await stores.sqlite();
  const deploy = (text, last) => {
    const inputSchema = z.object({ text }).transform(({ text }) => ({ text: `${text}!`, hook() {} }));
    const graph = graphOf(
      { in: boundary("InputTask", { text: STRING }), wait: { type: "DelayTask", config: { delay: 400 } }, last },
      ...["in.text > wait.text", "wait.text > last.text"],
    );
    return serveSaved({ graph, skills: [{ id: "s", inputSchema }] }, { taskStore, limits: { parkAfter: 10 } });
  };
  const old = await deploy(z.string(), "StringUpperCaseTask");
  const { id } = (await old.rpc("SendMessage", saying("Hi", {}, { returnImmediately: true }))).result.task;
  await until(async () => (await old.runs.get(id)).state === "waiting");
  await old.close();
  const { runs } = await deploy(next, "StringLowerCaseTask");
  await until(async () => ["completed", "failed"].includes((await runs.get(id)).state));
  expect(await runs.get(id)).toMatchObject(outcome);
});

test("the command retries a run whose skill has a zod inputSchema, with no server's code", async () => {
  const taskStore = await stores.sqlite();
  const skills = [{ id: "s", inputSchema: z.object({ text: z.string().transform((text) => `${text}!`) }) }];
  const agent = await serveSaved({ graph: shouting({}), skills }, { taskStore });
  const { task } = await agent.send("Hi");
  const ended = await runCommand(["runs", "retry", task.id, "--from", "up", "--id", "again", "--store", taskStore]);
  expect(ended).toMatchObject({ code: 0 });
  expect((await agent.runs.wait("again")).output).toEqual({ text: "HI!" });
});

test("a graph whose agent node has zod schemas is stored, so another process can retry its run", async () => {
  const [store, peer] = [await stores.sqlite(), await serveSaved({ graph: shouting({}) }, { token: null })];
  const config = { skillInputSchema: z.object({ note: z.string().optional() }) };
  const graph = graphOf({ call: { type: "A2AAgentTask", config, defaults: { agentUrl: peer.url } } });
  const first = await open(store);
  const run = await first.run(graph, { prompt: "Hi" });
  await first.close();
  expect((await (await open(store)).again(run, { from: "call" })).output.text).toBe("HI");
});
