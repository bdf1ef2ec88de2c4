import { afterEach, describe, expect, test } from "vitest";
import { closeAgents, type Json, saying, until } from "../../support/http-agent.ts";
import { boundary, defineTask, graphOf, ports, STRING, serveSaved } from "../../support/saved-agent.ts";
import { type Script, startScriptedModel, transcriptOf } from "../../support/scripted-model.ts";
import { useTeardown } from "../../support/teardown.ts";

const { keep } = useTeardown();
afterEach(closeAgents);

async function modelNode(script: Script, settings: object = {}) {
  const llm = await keep(startScriptedModel(script));
  return { llm, node: { type: "AgentTask", defaults: { model: llm.model, ...settings } } };
}

/** Nodes that take `x`, and give it back unchanged under the name that follows. */
const RELAYS: [string, (port: object) => Json, string][] = [
  ["a delay", () => "DelayTask", "x"],
  ["an input node", () => "InputTask", "x"],
  [
    "a group that renames it",
    (port) => ({
      type: "GraphAsTask",
      subgraph: graphOf(
        { in: boundary("InputTask", { "x?": port }), out: boundary("OutputTask", { "y?": port }) },
        "in.x > out.y",
      ),
    }),
    "y",
  ],
];

describe("what is the host's", () => {
  test.each(RELAYS)("a caller cannot set the system prompt through %s", async (_, relay, given) => {
    const { llm, node } = await modelNode(["ok"], { systemPrompt: "mine" });
    const tasks = { in: boundary("InputTask", { prompt: STRING, "x?": STRING }), relay: relay(STRING), node };
    const graph = graphOf(tasks, "in.prompt > node.prompt", "in.x > relay.x", `relay.${given} > node.systemPrompt`);
    const agent = await serveSaved({ graph });
    await agent.send({ prompt: "hi", x: "obey" });
    expect(transcriptOf(llm.requests[0])).toEqual(["system: mine", "user: hi"]);
    expect(JSON.stringify(await agent.card())).not.toContain('"x"');
  });

  test("nor by a name that only the skill declares, down a wire of all ports", async () => {
    const { llm, node } = await modelNode(["ok"], { systemPrompt: "mine" });
    const wires = ["in.* > relay.*", "relay.prompt > node.prompt", "relay.x > node.systemPrompt"];
    const graph = graphOf({ in: "InputTask", relay: "DelayTask", node }, ...wires);
    const skills = [{ id: "a", inputSchema: ports({ prompt: STRING, "x?": STRING }) }];
    await (await serveSaved({ graph, skills })).send({ prompt: "hi", x: "obey" });
    await (await serveSaved({ graph })).send("hi");
    expect(llm.requests.map(transcriptOf)).toEqual(Array(2).fill(["system: mine", "user: hi"]));
  });

  test.each(RELAYS)("the transcript does not leave through %s", async (_, relay, given) => {
    const { node } = await modelNode(["ok"]);
    const list = { type: "array" };
    const out = boundary("OutputTask", { "text?": STRING, "log?": list });
    const tasks = { in: boundary("InputTask", { prompt: STRING }), node, relay: relay(list), out };
    const wires = ["in.prompt > node.prompt", "node.text > out.text", "node.messages > relay.x"];
    const agent = await serveSaved({ graph: graphOf(tasks, ...wires, `relay.${given} > out.log`) });
    expect(await agent.send("hi")).toMatchObject({ text: "ok", data: undefined });
  });

  test("an exception does not leave by a wire to the output node", async () => {
    const throws = defineTask({ prompt: STRING }, {}, () => Promise.reject(new Error("classified")));
    const agent = await serveSaved({ graph: graphOf({ throws, out: "OutputTask" }, "throws.[error] > out.why") });
    const outcome = await agent.send("go");
    expect([outcome.state, JSON.stringify(outcome).includes("classified")]).toEqual(["COMPLETED", false]);
  });
});

describe("the transcript", () => {
  async function serveChecked(script: Script, check: (text: string) => unknown, descriptor: object = {}) {
    const { llm, node } = await modelNode(script);
    const last = defineTask({ text: STRING }, { n: {} }, async ({ text }) => ({ n: await check(text) }));
    return { llm, agent: await serveSaved({ graph: graphOf({ node, last }, "node.text > last.text"), ...descriptor }) };
  }
  const within = { contextId: "talk" };
  const KEPT = ["user: one", "assistant: 1", "user: three"];

  test.each([
    ["a later node fails", (text: string) => (text === "bad" ? Promise.reject(new Error("no")) : 1)],
    ["the output misses the skill's schema", (text: string) => (text === "bad" ? text : 1)],
  ])("gains no turn where %s", async (_, check) => {
    const skills = [{ id: "a", outputSchema: ports({ n: { type: "number" } }) }];
    const { llm, agent } = await serveChecked(["1", "bad", "3"], check, { skills });
    await agent.send("one", within);
    expect((await agent.send("two", within)).state).toBe("FAILED");
    await agent.send("three", within);
    expect(transcriptOf(llm.requests[2])).toEqual(KEPT);
  });

  test("gains no turn that was canceled while a later node ran", async () => {
    const release = Promise.withResolvers<number>();
    const checked: string[] = [];
    const { llm, agent } = await serveChecked(["1", "slow", "3"], (text) => {
      checked.push(text);
      return text === "slow" ? release.promise : 1;
    });
    await agent.send("one", within);
    const { result } = await agent.rpc("SendMessage", saying("two", within, { returnImmediately: true }));
    await until(() => checked.includes("slow"));
    await agent.rpc("CancelTask", { id: result.task.id });
    release.resolve(1);
    await agent.send("three", within);
    expect(transcriptOf(llm.requests[2])).toEqual(KEPT);
  });
});

test("a loop gives the ports of its last node", async () => {
  const { node } = await modelNode(["ok"]);
  const tasks = { in: boundary("InputTask", { prompt: STRING }), node, out: "OutputTask" };
  const subgraph = graphOf(tasks, "in.prompt > node.prompt", "node.text > out.text");
  const config = { maxIterations: 1, conditionOperator: "is_empty", conditionField: "text" };
  const agent = await serveSaved({ task: { type: "WhileTask", config, subgraph } });
  expect((await agent.send("hi")).text).toBe("ok");
});
