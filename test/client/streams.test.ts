import { AgentConnectionError, AgentResponseError, RemoteAgent } from "@workglow/a2a/tasks";
import * as fc from "fast-check";
import { firstValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { failureOf, nodeFor, usePeers } from "../support/calling.ts";
import { until } from "../support/http-agent.ts";
import {
  agentSays,
  answer,
  appends,
  artifactOf,
  becomes,
  completed,
  completes,
  events,
  hangUp,
  OPENED,
  page,
  refuse,
  sayNothing,
  taskIn,
  writes,
} from "../support/scripted-peer.ts";

const { ask, peer } = usePeers();
const DONE = becomes("COMPLETED");
const streamed = (steps, ending?) => ask({ SendStreamingMessage: events(steps, ending) });
const frame = (result, end = "\n\n") => `data: ${JSON.stringify({ result })}${end}`;

describe("a stream", () => {
  test.each(["\n\n", "\r\n\r\n", "\r\r", ""])("may end its event with %j", async (end) => {
    expect((await streamed([frame({ task: completed("ok") }, end)])).text).toBe("ok");
  });

  test("may carry comments, pings and [DONE]", async () => {
    const noise = [": hi\n\n", "event: ping\ndata: {}\n\n", "data: [DONE]\n\n"];
    expect((await streamed([OPENED, ...noise, writes("a", "ok"), DONE])).text).toBe("ok");
  });

  test("is closed by us where the peer leaves it open", async () => {
    const agent = await peer({ on: { SendStreamingMessage: events([OPENED, writes("a", "ok"), DONE], "stay") } });
    expect((await nodeFor(agent.origin).run()).text).toBe("ok");
    await until(() => agent.to("SendStreamingMessage")[0].closed);
  });

  test("leaves its connection for the next call, where its end trails its last event", async () => {
    let end = Promise.withResolvers<void>();
    const stream = events([OPENED, writes("a", "ok"), DONE, () => end.promise]);
    const sockets = new Set();
    const agent = await peer({
      on: { SendStreamingMessage: (heard) => sockets.add(heard.response.socket) && stream(heard) },
    });
    for (let call = 0; call < 8; call++) {
      await nodeFor(agent.origin).run();
      end.resolve();
      await until(() => agent.to("SendStreamingMessage")[call].closed);
      end = Promise.withResolvers();
    }
    // A pool may open a second connection while it is still putting the first back.
    expect(sockets.size).toBeLessThanOrEqual(4);
  });

  test("of bare messages is read to its end, through a pause", async () => {
    const says = (text) => ({ message: agentSays(text) });
    const pause = () => new Promise((resolve) => setTimeout(resolve, 1300));
    expect((await streamed([says("It"), says(" works"), pause, says(" well")])).text).toBe("It works well");
  });

  test("of one bare message ends where it falls silent", async () => {
    expect((await streamed([{ message: agentSays("ok") }], "stay")).text).toBe("ok");
  });

  test("does not end on a first message whose task is still at work", async () => {
    const asked = Promise.withResolvers<void>();
    const remark = { message: { ...agentSays("On it"), taskId: "task-1" } };
    const afterAsking = () => asked.promise.then(() => new Promise((resolve) => setTimeout(resolve, 100)));
    const reply = await ask({
      SendStreamingMessage: events([remark, afterAsking, writes("a", "ok"), DONE]),
      GetTask(heard) {
        answer(taskIn("WORKING"))(heard);
        asked.resolve();
      },
    });
    expect(reply.text).toBe("ok");
  });

  test.each([
    [["one", "two"], "one\ntwo"],
    [["one", "one two"], "one two"],
  ])("loses none of the artifacts %j that have no id", async (texts, whole) => {
    expect((await streamed([OPENED, ...texts.map((text) => writes("", text)), DONE])).text).toBe(whole);
  });

  test("keeps its chunks where the final task has none, and not twice where it has", async () => {
    const chunks = [OPENED, writes("a", "o"), appends("a", "k")];
    expect((await streamed([...chunks, { task: taskIn("COMPLETED") }])).text).toBe("ok");
    expect((await streamed([...chunks, { task: completed("ok") }])).text).toBe("ok");
  });

  test("keeps an artifact that an empty chunk closes", async () => {
    expect((await streamed([OPENED, writes("a", "ok"), writes("a", "", { lastChunk: true }), DONE])).text).toBe("ok");
  });

  test("does not end with another task's end", async () => {
    const other = { statusUpdate: { ...DONE.statusUpdate, taskId: "inner" } };
    expect((await streamed([OPENED, writes("a", "o"), other, appends("a", "k"), DONE])).text).toBe("ok");
  });

  test("that carries only states has its answer fetched", async () => {
    expect((await ask({ SendStreamingMessage: events([OPENED, DONE]), GetTask: answer(completed("ok")) })).text).toBe(
      "ok",
    );
  });

  test("carries a file larger than the SDK's reader takes", async () => {
    const raw = Buffer.alloc(5 * 1024 * 1024, 7).toString("base64");
    const { files } = await streamed([OPENED, writes("a", { raw }), DONE]);
    expect(files[0].base64 === raw).toBe(true);
  });

  test("that answers a question is not ended by the task as it was", async () => {
    const before = { task: taskIn("INPUT_REQUIRED", {}, agentSays("Which city?")) };
    const on = { SendStreamingMessage: events([before, becomes("WORKING"), writes("a", "Sunny"), DONE]) };
    expect((await ask(on, {}, { prompt: "Oslo", taskId: "task-1" })).text).toBe("Sunny");
  });

  test("shows, in deltas and replacements, exactly the reply's text", async () => {
    const agent = await peer({ on: { SendStreamingMessage: sayNothing } });
    const chunk = fc.record({
      id: fc.constantFrom("a", "b", "c"),
      text: fc.stringMatching(/^[xy]{0,2}$/),
      append: fc.boolean(),
    });
    const holds = fc.asyncProperty(fc.array(chunk, { maxLength: 12 }), async (chunks) => {
      const steps = chunks.map(({ id, text, append }) => writes(id, text, { append }));
      agent.script.on = { SendStreamingMessage: events([OPENED, ...steps, DONE]) };
      const expected = new Map();
      for (const { id, text, append } of chunks) expected.set(id, (append ? (expected.get(id) ?? "") : "") + text);
      const all = await firstValueFrom(new RemoteAgent({ url: agent.origin }).exchange({ text: "go" }).pipe(toArray()));
      const shown = all.reduce(
        (text, event) => (event.type === "delta" ? text + event.text : event.type === "replace" ? event.text : text),
        "",
      );
      expect(shown).toBe([...expected.values()].filter(Boolean).join("\n"));
      expect(all.at(-1).reply.text).toBe(shown);
    });
    await fc.assert(holds, { seed: 11, numRuns: 120 });
  });
});

describe("after a broken stream", () => {
  const broken = (ending) => events([OPENED, writes("a", "one ")], ending);
  const soFar = { task: taskIn("WORKING", { artifacts: [artifactOf("a", "one two ")] }) };

  test.each(["close", "break"])("(%s) we subscribe again, and the message is not sent twice", async (ending) => {
    const agent = await peer({
      on: { SendStreamingMessage: broken(ending), SubscribeToTask: events([soFar, appends("a", "three"), DONE]) },
    });
    expect((await nodeFor(agent.origin).run()).text).toBe("one two three");
    expect(agent.messages()).toHaveLength(1);
  });

  test("a subscription that skips what was missed is checked against the stored task", async () => {
    const SubscribeToTask = events([appends("a", "three"), DONE]);
    const reply = await ask({
      SendStreamingMessage: broken("close"),
      SubscribeToTask,
      GetTask: answer(completed("one two three")),
    });
    expect(reply.text).toBe("one two three");
  });

  test("we poll where there is no subscribing", async () => {
    const GetTask = [answer(soFar.task), page(503, "busy"), answer(completed("one two three"))];
    expect((await ask({ SendStreamingMessage: broken("break"), GetTask })).text).toBe("one two three");
  });

  test("an event cut in half counts as a break", async () => {
    const SendStreamingMessage = events([OPENED, 'data: {"result":{"artifactUp\n\n', appends("a", "three"), DONE]);
    expect((await ask({ SendStreamingMessage, GetTask: answer(completed("one two three")) })).text).toBe(
      "one two three",
    );
  });

  test.each([
    ["cannot be fetched", refuse(-32001, "Task not found")],
    ["has kept no artifacts", answer(taskIn("COMPLETED"))],
  ])("a part never passes as the whole where the task %s", async (_, GetTask) => {
    const error = await failureOf(ask({ SendStreamingMessage: broken("close"), GetTask }));
    expect(error.message).toMatch(/incomplete/);
    expect(error).toMatchObject({ taskId: "task-1", contextId: "context-1" });
  });

  test("an error event is the error", async () => {
    const failed = 'event: error\ndata: {"error":{"code":-32603,"message":"model offline"}}\n\n';
    const error = await failureOf(
      ask({ SendStreamingMessage: events([OPENED, writes("a", "one"), failed]), GetTask: answer(taskIn("WORKING")) }),
    );
    expect(error).toMatchObject({ code: -32603, reason: "model offline" });
  });

  test.each([
    ["closed", events([]), AgentResponseError],
    ["cut", hangUp, AgentConnectionError],
  ])("that was %s before any event, the message is not sent again", async (_, SendStreamingMessage, type) => {
    const agent = await peer({ on: { SendStreamingMessage, SendMessage: completes("twice") } });
    expect(await failureOf(nodeFor(agent.origin).run())).toBeInstanceOf(type);
    expect(agent.messages()).toHaveLength(1);
  });
});
