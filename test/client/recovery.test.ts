import { describe, expect, test } from "vitest";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import {
  agentSays,
  answer,
  appends,
  artifactOf,
  becomes,
  completed,
  events,
  OPENED,
  page,
  refuse,
  sayNothing,
  taskIn,
  writes,
} from "../support/scripted-peer.ts";

const { ask, peer } = usePeers();
const DONE = becomes("COMPLETED");
const WHOLE = answer(completed("one two three"));
const textOf = async (on, input?) => (await ask(on, { timeout: 10_000 }, input)).text;

describe("the stored task has the answer", () => {
  test.each([
    ["said only how it was getting on", [OPENED, becomes("WORKING", agentSays("Thinking")), DONE]],
    ["ended with only a remark", [OPENED, becomes("COMPLETED", agentSays("Done"))]],
    ["ended with a blank remark", [OPENED, becomes("COMPLETED", agentSays(""))]],
    ["closed on a passing remark", [OPENED, { message: agentSays("One moment") }]],
  ])("where the stream %s", async (_, steps) => {
    expect(await textOf({ SendStreamingMessage: events(steps), GetTask: WHOLE })).toBe("one two three");
  });

  test("where the reply to a message is a completed task with nothing in it", async () => {
    expect(await textOf({ SendMessage: answer({ task: taskIn("COMPLETED") }), GetTask: WHOLE })).toBe("one two three");
  });

  test("where a remark cuts an artifact short", async () => {
    const SendStreamingMessage = events([OPENED, writes("a", "one "), { message: agentSays("One moment") }]);
    expect(await textOf({ SendStreamingMessage, GetTask: [answer(taskIn("WORKING")), WHOLE] })).toBe("one two three");
  });

  test("and a fault in fetching it never passes as an empty answer", async () => {
    const SendStreamingMessage = events([OPENED, DONE]);
    expect(await textOf({ SendStreamingMessage, GetTask: [page(503, ""), WHOLE] })).toBe("one two three");
    expect((await failureOf(ask({ SendStreamingMessage, GetTask: page(503, "") }))).status).toBe(503);
    expect(await textOf({ SendStreamingMessage })).toBe("");
  });

  test("where the stream, or a subscription, falls silent for good", async () => {
    const started = [OPENED, writes("a", "one ")];
    const peers = [
      { SendStreamingMessage: events(started, "stay") },
      { SendStreamingMessage: events(started), SubscribeToTask: sayNothing },
    ];
    const texts = await Promise.all(peers.map((on) => textOf({ ...on, GetTask: WHOLE })));
    expect(texts).toEqual(["one two three", "one two three"]);
  });

  test.each([
    ["keeps no artifacts", [OPENED], OPENED],
    ["lags", [OPENED, writes("a", "one two ")], { task: taskIn("WORKING", { artifacts: [artifactOf("a", "one ")] }) }],
  ])("where a subscription begins with a task that %s", async (_, steps, first) => {
    const on = { SendStreamingMessage: events(steps), SubscribeToTask: events([first, appends("a", "three"), DONE]) };
    expect(await textOf({ ...on, GetTask: WHOLE })).toBe("one two three");
    expect((await failureOf(ask(on))).message).toMatch(/incomplete/);
  });

  test("after a peer has been down for longer than a few short polls", async () => {
    let firstAsked: number | undefined;
    const GetTask = (heard) => {
      firstAsked ??= Date.now();
      return (Date.now() - firstAsked < 700 ? page(502, "") : WHOLE)(heard);
    };
    expect(await textOf({ SendMessage: answer(OPENED), GetTask })).toBe("one two three");
  });
});

describe("a peer that cannot be asked for its task", () => {
  test.each([
    ["an answer", becomes("COMPLETED", agentSays("42"))],
    ["a question", becomes("INPUT_REQUIRED", agentSays("42"))],
    ["a failure", becomes("FAILED", agentSays("42"))],
  ])("may end a subscription with %s in the status", async (_, last) => {
    const on = { SendStreamingMessage: events([OPENED]), SubscribeToTask: events([OPENED, last]) };
    expect((await ask(on, { onFailure: "output" })).text).toBe("42");
  });

  test("may end its task with a message", async () => {
    expect(await textOf({ SendStreamingMessage: events([OPENED, { message: agentSays("42") }]) })).toBe("42");
  });

  test("may send the artifact after the last state", async () => {
    for (const last of [DONE, becomes("COMPLETED", agentSays("Done"))]) {
      expect(await textOf({ SendStreamingMessage: events([OPENED, last, writes("a", "42")]) })).toBe("42");
    }
  });

  test("does not hold up an answer that it gave in the status", async () => {
    const SendStreamingMessage = events([OPENED, becomes("COMPLETED", agentSays("42"))]);
    expect(await textOf({ SendStreamingMessage, GetTask: sayNothing })).toBe("42");
  });

  test("may meet an answer with its next question alone", async () => {
    const SendStreamingMessage = events([{ task: taskIn("INPUT_REQUIRED", {}, agentSays("When?")) }]);
    expect(await textOf({ SendStreamingMessage }, { prompt: "Oslo", taskId: "task-1" })).toBe("When?");
  });
});

describe("a refusal", () => {
  test.each([
    ["upstream", { SendStreamingMessage: refuse(-32602, "The upstream service refused") }],
    ["terminal", { SendMessage: refuse(-32602, "No such terminal"), GetTask: answer(taskIn("INPUT_REQUIRED")) }],
  ])("that happens to say %s is no reason to send again", async (word, on) => {
    const agent = await peer({ on });
    const error = await failureOf(nodeFor(agent.origin).run({ contextId: "context-1", taskId: "task-1" }));
    expect(error.reason).toContain(word);
    expect(agent.messages()).toHaveLength(1);
  });
});
