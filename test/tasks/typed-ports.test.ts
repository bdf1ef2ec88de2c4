import { A2AAgentTask, AgentInputError, AgentResponseError, registerA2ATasks } from "@workglow/a2a/tasks";
import { MEDIA_TYPE_SCHEMAS_URI } from "@workglow/a2a/util";
import { createTaskFromGraphJSON } from "@workglow/task-graph";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import { answer, asks, completed, completes, refuse } from "../support/scripted-peer.ts";

const { peer } = usePeers();
const object = (properties, required?) => ({ type: "object", properties, required, additionalProperties: false });
const INPUT = object({ amount: { type: "number" }, to: { enum: ["USD", "GBP"] } }, ["amount", "to"]);
const OUTPUT = object({ converted: { type: "number" } }, ["converted"]);
const RESULT = completes("5.4 USD", { data: { converted: 5.4 } });

function published(input = INPUT, output = OUTPUT) {
  const schemas = [
    { mediaType: "application/vnd.in+json", schema: input },
    { mediaType: "application/vnd.out+json", schema: output },
  ];
  const skill = { id: "convert", inputModes: ["application/vnd.in+json"], outputModes: ["application/vnd.out+json"] };
  return {
    capabilities: { extensions: [{ uri: MEDIA_TYPE_SCHEMAS_URI, params: { schemas } }] },
    skills: [skill, { id: "chat" }],
  };
}

async function discovered(card, SendMessage = RESULT, config = {}) {
  const agent = await peer({ card, on: { SendMessage } });
  const node = nodeFor(agent.origin, config, {});
  await node.discover();
  return { agent, node };
}

describe("discover()", () => {
  test("turns the skill's schemas into ports, which travel under its media type", async () => {
    const { agent, node } = await discovered(published());
    expect(node.inputSchema().properties.to).toEqual({ enum: ["USD", "GBP"] });
    expect((await node.run({ amount: 5, to: "USD" })).converted).toBe(5.4);
    expect(agent.messages()[0].parts).toEqual([
      { data: { amount: 5, to: "USD" }, mediaType: "application/vnd.in+json" },
    ]);
  });

  test("refuses a field that is a port in another spelling, and sends nothing", async () => {
    const input = object({ ...INPUT.properties, dryRun: { type: "boolean" } }, INPUT.required);
    const { agent, node } = await discovered(published(input));
    const error = await failureOf(node.run({ amount: 5, to: "USD", data: { dry_run: true } }));
    expect(error).toBeInstanceOf(AgentInputError);
    expect(error.message).toContain('"dry_run" is no port of this skill. Write "dryRun"');
    expect(agent.messages()).toEqual([]);
  });

  test("refuses such an input of the node too, and names the other inputs that it does not send", async () => {
    const input = object({ ...INPUT.properties, dryRun: { type: "boolean" } }, INPUT.required);
    const { agent, node } = await discovered(published(input));
    const order = { amount: 5, to: "USD" };
    await expect(node.run({ ...order, DryRun: true })).rejects.toThrow('no port "DryRun". Write "dryRun"');
    expect(agent.messages()).toEqual([]);
    const reply = await node.run({ ...order, preview: true, data: { memo: "x" } });
    expect(reply.ignoredFields).toEqual(["preview", "memo"]);
    expect(await node.run({ ...reply, ...order, data: {} })).not.toHaveProperty("ignoredFields");
  });

  test("says that the ports changed, and takes them back for another skill", async () => {
    const { node } = await discovered(published());
    const changed = node.waitOn("schemaChange");
    node.config.skill = "chat";
    await node.discover();
    expect((await changed)[0]).toEqual(A2AAgentTask.inputSchema());
  });

  test("names the skills where the config's is not one", async () => {
    expect((await failureOf(discovered(published(), RESULT, { skill: "conver" }))).message).toMatch(/convert, chat/);
  });

  test("saves the ports, so that the node opens with no request", async () => {
    registerA2ATasks();
    const { agent, node } = await discovered(published());
    const opened = createTaskFromGraphJSON(JSON.parse(JSON.stringify(node.toJSON())));
    expect([opened.inputSchema(), opened.outputSchema()]).toEqual([node.inputSchema(), node.outputSchema()]);
    expect(opened.toJSON()).toEqual(node.toJSON());
    expect(agent.heard).toHaveLength(1);
    expect((await opened.run({ amount: 5, to: "USD" })).converted).toBe(5.4);
  });

  test("leaves the node's own ports alone: a skill's fields of those names are reached through data", async () => {
    const clashing = object({ prompt: { type: "string" }, agentUrl: { type: "number" }, usage: { type: "number" } }, [
      "prompt",
    ]);
    const reply = completes({ data: { contextId: "theirs" } });
    const { agent, node } = await discovered(published(clashing, object({ contextId: { type: "string" } })), reply);
    expect(node.inputSchema()).toEqual(A2AAgentTask.inputSchema());
    expect(await node.run({ prompt: "hi", data: { agentUrl: 1, usage: 2 } })).toMatchObject({
      contextId: "context-1",
      data: { contextId: "theirs" },
    });
    expect(agent.messages()[0].parts.map(({ data }) => data)).toEqual([{ prompt: "hi", agentUrl: 1, usage: 2 }]);
  });
});

describe("typed ports", () => {
  test.each([
    [{ amount: "five", to: "USD" }, '"amount"'],
    [{ amount: 5, to: "XXX" }, '"to"'],
    [{ amount: 5 }, '"to"'],
    [{}, '"amount"'],
  ])("refuse %j before sending", async (input, port) => {
    const { agent, node } = await discovered(published());
    const error = await failureOf(node.run(input));
    expect(error).toBeInstanceOf(AgentInputError);
    expect(error.message).toContain(port);
    expect(agent.messages()).toEqual([]);
  });

  test("still let a prompt alone through", async () => {
    const { agent, node } = await discovered(published());
    await node.run({ prompt: "5 EUR in USD" });
    expect(agent.messages()[0]).toMatchObject({ parts: [{ text: "5 EUR in USD" }], metadata: { skillId: "convert" } });
  });

  test.each([completes({ data: { converted: "lots" } }), completes("I cannot")])(
    "refuse an answer that misses the schema",
    async (reply) => {
      const error = await failureOf((await discovered(published(), reply)).node.run({ amount: 5, to: "USD" }));
      expect(error).toBeInstanceOf(AgentResponseError);
      expect(error.message).toContain('"converted"');
    },
  );

  test("take a whole reply with new values, without sending its text", async () => {
    const { agent, node } = await discovered(published());
    await node.run({ ...(await node.run({ amount: 5, to: "USD" })), amount: 7, to: "GBP" });
    expect(agent.messages()[1]).toMatchObject({ contextId: "context-1", parts: [{ data: { amount: 7, to: "GBP" } }] });
  });

  test("take null as unset, unless the port allows it", async () => {
    const ports = { amount: { type: "number" }, note: { type: "string" }, limit: { type: ["number", "null"] } };
    const { agent, node } = await discovered(published(object(ports)));
    await node.run({ amount: 5, note: null, limit: null });
    expect(agent.messages()[0].parts[0].data).toEqual({ amount: 5, limit: null });
  });

  test("with a default do not turn waiting for a task into a message", async () => {
    const { agent, node } = await discovered(published(object({ to: { type: "string", default: "USD" } })));
    agent.script.on.GetTask = answer(completed({ data: { converted: 1 } }));
    expect((await node.run({ taskId: "task-1" })).converted).toBe(1);
    expect(agent.messages()).toEqual([]);
  });

  test("do not hold a question to the output schema", async () => {
    expect((await (await discovered(published(), asks("Which day?"))).node.run({ amount: 5, to: "USD" })).text).toBe(
      "Which day?",
    );
  });

  test("carry files both ways", async () => {
    const image = object({ image: { type: "string", contentMediaType: "image/png", contentEncoding: "base64" } }, [
      "image",
    ]);
    const { agent, node } = await discovered(
      published(image, image),
      completes({ raw: "BBBB", mediaType: "image/png" }),
    );
    expect((await node.run({ image: "AAAA" })).image).toBe("BBBB");
    expect(agent.messages()[0].parts).toContainEqual({ raw: "AAAA", mediaType: "image/png" });
  });

  describe("for a peer that reads and writes only text", () => {
    const card = { defaultInputModes: ["text"], skills: [{ id: "convert", parameters: INPUT, outputSchema: OUTPUT }] };
    const reply = completes('```json\n{ "converted": 5.4 }\n```');

    test("go as text too, and are read from its text", async () => {
      const { agent, node } = await discovered(card, reply);
      expect((await node.run({ prompt: "Convert", amount: 5, to: "USD" })).converted).toBe(5.4);
      expect(agent.messages()[0].parts).toMatchObject([
        { text: 'Convert\n\n{"amount":5,"to":"USD"}' },
        { data: { amount: 5 } },
      ]);
    });

    test("go as text alone where it refuses data", async () => {
      const { agent, node } = await discovered(card, [refuse(-32005, "Text only"), reply]);
      await node.run({ amount: 5, to: "USD" });
      expect(agent.messages()[1].parts).toEqual([{ text: '{"amount":5,"to":"USD"}' }]);
    });
  });
});

describe("schemas that are written by hand, with no skill", () => {
  const order = { amount: 5, to: "USD" };
  async function written(card, config = {}, SendMessage = RESULT) {
    const agent = await peer({ card, on: { SendMessage } });
    const schemas = { skillInputSchema: INPUT, skillOutputSchema: OUTPUT, ...config };
    return { agent, node: nodeFor(agent.origin, schemas, {}) };
  }

  test("are the first skill's, as after discover()", async () => {
    const { agent, node } = await written(published());
    expect((await node.run(order)).converted).toBe(5.4);
    expect(agent.messages()).toMatchObject([
      { metadata: { skillId: "convert" }, parts: [{ data: order, mediaType: "application/vnd.in+json" }] },
    ]);
  });

  test("give their ports where the card has no schemas, and the agent chooses the skill", async () => {
    const { agent, node } = await written({ skills: [{ id: "one" }, { id: "two" }] });
    expect((await node.run(order)).converted).toBe(5.4);
    expect(agent.messages()[0].parts).toMatchObject([{ data: order }]);
    expect(agent.messages()[0].metadata?.skillId).toBeUndefined();
  });

  test("may be zod's, and are saved as JSON Schemas", async () => {
    const skillInputSchema = z.object({ amount: z.number(), to: z.enum(["USD", "GBP"]) });
    const skillOutputSchema = z.object({ converted: z.number() });
    const { agent, node } = await written(published(), { skillInputSchema, skillOutputSchema });
    expect((await node.run(order)).converted).toBe(5.4);
    expect(agent.messages()[0].parts).toMatchObject([{ data: order }]);
    expect(node.toJSON().config.skillOutputSchema.properties).toEqual(OUTPUT.properties);
    await expect(written({}, { skillInputSchema: z.string() })).rejects.toThrow("skillInputSchema must describe");
  });

  test("name an output that the answer lacks", async () => {
    const { node } = await written({}, {}, completes("No idea."));
    await expect(node.run(order)).rejects.toThrow('lacks the required port "converted"');
  });

  test.each([
    { inputModes: ["application/vnd.in+json"], outputModes: ["application/vnd.in+json"] },
    { inputModes: ["text/plain"] },
  ])("send nothing if they are a later skill's (%j)", async (first) => {
    const card = published();
    card.skills.unshift({ id: "pay", ...first });
    const { agent, node } = await written(card);
    await expect(node.run(order)).rejects.toThrow(/do not fit "pay".*Set `skill` to "convert"/);
    expect(agent.messages()).toEqual([]);
  });
});
