import { RemoteAgent } from "@workglow/a2a/client";
import { conversationTool } from "@workglow/a2a/tools";
import { afterEach, describe, expect, test } from "vitest";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import { closeAgents } from "../support/http-agent.ts";
import { kagentAsking } from "../support/kagent.ts";
import { graphOf, NUMBER, ports, serveSaved } from "../support/saved-agent.ts";
import { agentSays, answer, artifactOf, completes, rpcAt, taskIn } from "../support/scripted-peer.ts";

const { peer } = usePeers();
afterEach(closeAgents);

const idsOf = ({ taskId, contextId }) => ({ taskId, contextId });
const answering = (reply, content, action = "accept") => ({
  ...idsOf(reply),
  answer: { question: reply.question, action, content },
});

/** A peer that asks with `status`, and completes at the next message. */
async function asking(status) {
  const task = taskIn("INPUT_REQUIRED", {}, status);
  const remote = await peer({
    on: {
      SendMessage: [answer({ task }), completes("Done")],
      GetTask: (heard) => answer(remote.to("CancelTask").length > 0 ? taskIn("CANCELED") : task)(heard),
      CancelTask: answer(taskIn("CANCELED")),
    },
  });
  const agent = new RemoteAgent({ url: remote.origin });
  return { remote, agent, asked: await agent.send({ text: "Pay" }) };
}

describe("our own question", () => {
  const config = { message: "How many?", contentSchema: ports({ count: NUMBER }) };
  async function ours(version = "1.0") {
    const graph = graphOf({ ask: { type: "HumanInputTask", config } });
    const { url } = await serveSaved({ graph, askForInput: true }, { legacy: true });
    const agent = new RemoteAgent({ url, card: { name: "Ours", skills: [], ...rpcAt(url, version) } });
    return { agent, asked: await agent.send({ text: "Order 7" }) };
  }

  test.each(["1.0", "0.3"])("is read into `question`, and is no data, in %s", async (version) => {
    const { agent, asked } = await ours(version);
    expect(asked.question).toMatchObject({ message: "How many?\n\nOrder 7", schema: ports({ count: NUMBER }) });
    expect([asked.data, asked.dataParts]).toEqual([{}, []]);
    const done = await agent.send(answering(asked, { count: 3 }));
    expect([done.data.count, done.question]).toEqual([3, undefined]);
  });

  test("stays open after an answer that does not fit, and takes a refusal", async () => {
    const { agent, asked } = await ours();
    const error = await failureOf(agent.send(answering(asked, { count: "many" })));
    expect([error.name, error.message]).toEqual(["AgentInputError", expect.stringContaining("count")]);
    expect((await agent.send(answering(asked, undefined, "decline"))).data).toEqual({ action: "decline" });
  });

  test("keeps the first answer, and says that the second was not sent", async () => {
    const { agent, asked } = await ours();
    await agent.send(answering(asked, { count: 3 }));
    const late = await agent.send(answering(asked, { count: 4 }));
    expect([late.data.count, late.ignoredFields]).toEqual([3, ["answer"]]);
  });
});

describe("a question in words", () => {
  test("has one field, and shows what came with it", async () => {
    const { remote, agent, asked } = await asking(agentSays("Which city?", { data: { near: "Oslo" } }));
    expect(asked.question).toMatchObject({
      message: "Which city?",
      schema: { properties: { answer: { type: "string" } }, required: ["answer"] },
      attachments: [{ data: { near: "Oslo" } }],
    });
    await agent.send(answering(JSON.parse(JSON.stringify(asked)), { answer: "Bergen" }));
    expect(remote.messages()[1]).toMatchObject({ taskId: "task-1", parts: [{ text: "Bergen" }] });
  });

  test("has no way to say no, so a refusal cancels its task", async () => {
    const { remote, agent, asked } = await asking(agentSays("Which city?"));
    const reply = await agent.send(answering(asked, undefined, "decline"));
    expect([reply.taskState, remote.messages().length]).toEqual(["TASK_STATE_CANCELED", 1]);
  });
});

describe("kagent", () => {
  const tool = (id, name, args) => ({ id, call_id: `call-${id}`, name, args });
  const TOOLS = [tool("a1", "delete_file", { path: "/tmp/old" }), tool("a2", "restart", { name: "api" })];
  async function paused(request) {
    const { origin } = await peer(kagentAsking(request));
    const agent = new RemoteAgent({ url: origin });
    return { origin, agent, asked: await agent.send({ text: "Tidy up" }) };
  }

  test("has each tool call shown, and decided by itself", async () => {
    const { agent, asked } = await paused({ type: "tool_approval_request", tools: TOOLS });
    expect(asked.question.message).toContain('2. Allow the tool "restart" to run with {"name":"api"}?');
    expect(asked.question.schema.required).toEqual(["approved_1", "approved_2"]);
    const { data } = await agent.send(answering(asked, { approved_1: false, reason_1: "In use", approved_2: true }));
    expect(data.approvals).toEqual([
      { id: "a1", approved: false, rejection_reason: "In use" },
      { id: "a2", approved: true },
    ]);
  });

  test("has no question left once a message to its context has ended the task", async () => {
    const { origin, script, messages } = await peer(kagentAsking({ type: "tool_approval_request", tools: TOOLS }));
    const agent = new RemoteAgent({ url: origin });
    const { taskId, contextId } = await agent.send({ text: "Tidy up" });
    script.on = { SendMessage: completes("done"), GetTask: answer(taskIn("COMPLETED")) };
    await agent.send({ text: "Never mind", contextId });
    await agent.send({ data: { approved_1: true, approved_2: true }, taskId, contextId });
    expect(messages().at(-1).parts).toMatchObject([{ data: { approved_1: true, approved_2: true } }]);
  });

  test("has a sub-agent's call refused by the sub-agent's id", async () => {
    const request = { type: "tool_approval_request", tools: [TOOLS[1]], nested: { tools: [TOOLS[0]] } };
    const { agent, asked } = await paused(request);
    expect(asked.question.attachments).toEqual([{ data: { tool: "delete_file", args: { path: "/tmp/old" } } }]);
    const { data } = await agent.send(answering(asked, undefined, "decline"));
    expect(data.approvals).toEqual([{ id: "a1", approved: false }]);
  });

  test("has its questions answered in order", async () => {
    const questions = [
      { question: "Which database?", choices: ["PostgreSQL", "SQLite"], multiple: false },
      { question: "Which features?", choices: ["Auth", "Cache"], multiple: true },
    ];
    const { agent, asked } = await paused({ type: "ask_user_request", id: "q1", questions });
    const { data } = await agent.send(answering(asked, { answer_1: "MySQL", answer_2: ["Auth", "Cache"] }));
    expect([data.id, data.answers]).toEqual(["q1", [{ answer: ["MySQL"] }, { answer: ["Auth", "Cache"] }]]);
  });

  const ONE_CALL = { type: "tool_approval_request", tools: [TOOLS[0]] };

  test("shows the call on a node's ports, and takes the node's next prompt as the decision", async () => {
    const node = nodeFor((await paused(ONE_CALL)).origin);
    const asked = await node.run();
    expect([asked.text, "question" in asked]).toEqual([expect.stringContaining('{"path":"/tmp/old"}'), false]);
    expect((await failureOf(node.run({ ...asked, prompt: "perhaps" }))).message).toContain("still open");
    expect((await node.run({ ...asked, prompt: "yes" })).data.approvals).toEqual([{ id: "a1", approved: true }]);
  });

  test("shows the call to a model, whose next message does not approve it", async () => {
    const desk = conversationTool((await paused(ONE_CALL)).origin);
    expect((await desk.execute({ message: "Tidy up" })).agent_response).toMatch(/\/tmp\/old.*Only a person/s);
    for (const message of ["yes", '{"approved":true}'])
      expect((await desk.execute({ message })).message).toContain("only a person can give. Nothing was sent.");
  });

  test("shows a question's form to a model, whose next message answers", async () => {
    const request = { type: "ask_user_request", id: "q1", questions: [{ question: "Which database?" }] };
    const desk = conversationTool((await paused(request)).origin);
    expect((await desk.execute({ message: "Tidy up" })).agent_response).toMatch(/database.*"required":\["answer"\]/s);
    const { agent_response } = await desk.execute({ message: "SQLite" });
    expect(JSON.parse(agent_response).answers).toEqual([{ answer: ["SQLite"] }]);
  });
});

test.each([
  ["is sent while its task has not changed", "2030-01-01T00:00:00Z", [{ data: { resume: "yes" } }]],
  ["is not sent if its task has stopped again since", "2030-01-01T00:01:00Z", undefined],
])("the answer to LangGraph, whose stored task has no question, %s", async (_, timestamp, sent) => {
  const at = (timestamp) => ({ status: { state: "TASK_STATE_INPUT_REQUIRED", timestamp } });
  const artifacts = [{ ...artifactOf("i", { data: { id: "1", value: "Pay?" } }), name: "Interrupt" }];
  const first = answer({ task: taskIn("", { ...at("2030-01-01T00:00:00Z"), artifacts }) });
  const remote = await peer({ on: { SendMessage: [first, completes("Paid")] } });
  const agent = new RemoteAgent({ url: remote.origin });
  const asked = await agent.send({ text: "Pay" });
  remote.script.on.GetTask = answer(taskIn("", at(timestamp)));
  await agent.send(answering(asked, { answer: "yes" }));
  expect(remote.messages()[1]?.parts.map(({ data }) => ({ data }))).toEqual(sent);
});
