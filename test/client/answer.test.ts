import { describe, expect, test } from "vitest";
import { failureOf, usePeers } from "../support/calling.ts";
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
  taskIn,
  userSays,
  writes,
} from "../support/scripted-peer.ts";

const { ask } = usePeers();
const sent = (result) => ask({ SendMessage: answer(result) });
const streamed = (...steps) => ask({ SendStreamingMessage: events([OPENED, ...steps]) });

describe("the answer", () => {
  test("is the artifacts: parts join with nothing, artifacts with a newline", async () => {
    const artifacts = [artifactOf("a", "sun", "ny"), artifactOf("b", { data: { n: 1 } }), artifactOf("c", "windy")];
    expect(await sent({ task: taskIn("COMPLETED", { artifacts }, agentSays("Done")) })).toEqual({
      text: "sunny\nwindy",
      statusText: "Done",
      contextId: "context-1",
      taskId: "task-1",
      taskState: "TASK_STATE_COMPLETED",
      data: { n: 1 },
      files: [],
    });
  });

  test("is the final status where the artifacts have no text", async () => {
    const task = taskIn("COMPLETED", { artifacts: [artifactOf("a", { data: { n: 1 } })] }, agentSays("one", "two"));
    expect((await sent({ task })).text).toBe("one\ntwo");
  });

  test("is the agent's messages after the user's last, and never an earlier turn's", async () => {
    const history = [userSays("a"), agentSays("old"), userSays("b"), agentSays("new"), agentSays("newer")];
    expect((await sent({ task: taskIn("COMPLETED", { history }) })).text).toBe("new\nnewer");
    expect((await sent({ task: taskIn("COMPLETED", { history: history.slice(0, 3) }) })).text).toBe("");
  });

  test("is not doubled by a history that has its message twice", async () => {
    const said = agentSays("42");
    expect((await sent({ task: taskIn("COMPLETED", { history: [said, said] }) })).text).toBe("42");
  });

  test("has a waiting task's tool call as its data, and no other task's", async () => {
    const call = agentSays({ data: { name: "approve" }, metadata: { adk_type: "function_call" } });
    expect((await sent({ task: taskIn("INPUT_REQUIRED", {}, call) })).data).toEqual({ name: "approve" });
    expect((await sent({ task: taskIn("COMPLETED", {}, call) })).data).toEqual({});
  });

  test("leaves out a part that is itself marked as thought, and keeps one made with thinking on", async () => {
    const task = completed({ text: "hmm", thought: true }, { text: "Yes", metadata: { enable_thinking: true } });
    expect((await sent({ task })).text).toBe("Yes");
  });

  test("of a bare message counts as completed", async () => {
    const reply = await sent({ message: { ...agentSays("hi", { data: { ok: true } }), contextId: "c" } });
    expect(reply).toMatchObject({
      text: "hi",
      data: { ok: true },
      contextId: "c",
      taskId: "",
      taskState: "TASK_STATE_COMPLETED",
    });
  });

  test.each(["INPUT_REQUIRED", "AUTH_REQUIRED"])("is the question while the task is %s", async (state) => {
    const reply = await streamed(writes("a", "half a draft"), becomes(state, agentSays("Which city?")));
    expect(reply).toMatchObject({ text: "Which city?", taskState: `TASK_STATE_${state}` });
  });

  test.each([
    [["Looking", "Found it"], "Looking\nFound it"],
    [["It", " is", " sun", "ny"], "It is sunny"],
    [["It", "It is", "It is sunny"], "It is sunny"],
    [["It", " is", "It is"], "It is"],
  ])("is the working updates %j where there is nothing else", async (updates, text) => {
    const working = updates.map((update) => becomes("WORKING", agentSays(update)));
    expect((await streamed(...working, becomes("COMPLETED"))).text).toBe(text);
  });

  test.each([
    { adk_thought: true },
    { kagent_thought: "true" },
    { thought: true },
    { isThinking: true },
    { type: "reasoning" },
  ])("leaves out a part marked %j", async (metadata) => {
    expect((await sent({ task: completed({ text: "hmm", metadata }, "Yes") })).text).toBe("Yes");
  });

  test("leaves out an artifact marked as reasoning, with its later chunks, and keeps a part marked as not", async () => {
    const thought = writes("t", "let me");
    Object.assign(thought.artifactUpdate.artifact, { metadata: { thought: true } });
    const kept = writes("a", { text: "Yes", metadata: { adk_thought: false } });
    expect((await streamed(thought, appends("t", " think"), kept, becomes("COMPLETED"))).text).toBe("Yes");
  });

  test("merges data, later parts winning, and never sets a prototype", async () => {
    const hostile = JSON.parse('{ "__proto__": { "admin": true }, "b": 2 }');
    const { data } = await sent({ task: completed({ data: { a: 1, b: 1 } }, { data: hostile }, { data: [1, 2] }) });
    expect(Object.entries(data)).toEqual([
      ["a", 1],
      ["b", 2],
      ["value", [1, 2]],
    ]);
    expect(data.admin).toBeUndefined();
  });

  test("of a failed task that has only data is the error's reason", async () => {
    const error = await failureOf(sent({ task: taskIn("FAILED", {}, agentSays({ data: { error: "quota" } })) }));
    expect(error.message).toContain('{"error":"quota"}');
  });

  test("gives each file once, as bytes or as a URL", async () => {
    const bytes = { raw: "AAEC", filename: "a.bin", mediaType: "application/octet-stream" };
    const link = { url: "https://files.example/b.png", mediaType: "image/png" };
    const task = taskIn("COMPLETED", { artifacts: [artifactOf("a", bytes, link)] }, agentSays(bytes));
    expect((await sent({ task })).files).toEqual([
      { name: "a.bin", mediaType: "application/octet-stream", base64: "AAEC" },
      link,
    ]);
  });
});

describe("a peer that strays from the protocol", () => {
  test.each([
    ["a task with no wrapper", completed("ok")],
    ["a state in lower case", { task: { ...completed("ok"), status: { state: "completed" } } }],
    ["a state with no object around it", { ...completed("ok"), status: "completed" }],
    [
      "snake_case keys",
      {
        task: {
          id: "t",
          context_id: "c",
          status: { state: 3 },
          artifacts: [{ artifact_id: "a", parts: [{ text: "ok" }] }],
        },
      },
    ],
    ["a status message that is a string", { task: { id: "t", status: { state: "completed", message: "ok" } } }],
    ["a 0.2 message with no kind or id", { role: "agent", parts: [{ type: "text", text: "ok" }] }],
    ["a task that calls its id taskId", { ...completed("ok"), id: undefined, taskId: "t" }],
    ["a part in its Python wrapper", { task: completed({ root: { kind: "text", text: "ok" } }) }],
    ["a part as the JavaScript SDK holds it", { task: completed({ content: { $case: "text", value: "ok" } }) }],
    ["null for a list", { task: { ...completed("ok"), history: null } }],
  ])("is understood when it sends %s", async (_, result) => {
    expect(await sent(result)).toMatchObject({ text: "ok", taskState: "TASK_STATE_COMPLETED" });
  });

  test("is understood when each part has every field, the unused ones empty", async () => {
    const url = "https://files.example/b.png";
    const parts = [{ text: "ok" }, { data: { n: 1 } }, { file: { bytes: "", uri: url } }];
    const task = completed(...parts.map((part) => ({ text: "", data: {}, file: {}, ...part })));
    expect(await sent({ task })).toMatchObject({ text: "ok", data: { n: 1 }, files: [{ url }] });
  });

  test("is understood when it answers under another JSON-RPC id, after a BOM", async () => {
    const body = `\ufeff${JSON.stringify({ id: null, result: { task: completed("ok") }, error: null })}`;
    expect((await ask({ SendMessage: page(200, body) })).text).toBe("ok");
  });

  const whole = JSON.stringify({ result: { task: completed("ok") } });
  test.each([
    ["text/event-stream", whole],
    ["application/json", `data: ${whole}\n\n`],
    ["text/plain", `\n: hi\n\ndata: ${whole}\n\n`],
  ])("is understood when it wrongly calls its reply %s", async (type, body) => {
    expect((await ask({ SendStreamingMessage: page(200, body, { "content-type": type }) })).text).toBe("ok");
  });

  test("is understood when its artifacts have an index for an id, and their flags inside", async () => {
    const chunk = (index, text, append) => ({ id: "task-1", artifact: { index, append, parts: [{ text }] } });
    const reply = await streamed(
      chunk(0, "o", false),
      chunk(0, "k", true),
      chunk(1, "go", false),
      becomes("COMPLETED"),
    );
    expect(reply.text).toBe("ok\ngo");
  });

  test("is understood when it streams to a request that did not ask for it", async () => {
    expect((await ask({ SendMessage: events([OPENED, writes("a", "ok"), becomes("COMPLETED")]) })).text).toBe("ok");
  });
});
