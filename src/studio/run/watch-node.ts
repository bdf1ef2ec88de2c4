import { type ITask, type StreamEvent, TaskStatus } from "@workglow/task-graph";
import { type CardInfo, RemoteAgent, type WireEntry } from "../../client/index.ts";
import { A2AAgentTask } from "../../tasks/index.ts";
import { readAgentCard } from "../../util/card/read.ts";
import { expandEnv } from "../../util/env.ts";
import type { JsonObject } from "../../util/json.ts";
import type { Redactor } from "../server/redact.ts";
import { displayable } from "./display.ts";
import { reasonOf } from "./failure.ts";
import type { NodeRun, RunEvent } from "./run-state.ts";

/** The card that a call went by: the one that came just before it, or else the one in the cache. */
async function cardBehindCall(task: A2AAgentTask, fetched: WireEntry | undefined): Promise<CardInfo | undefined> {
  const { agentUrl } = task.defaults;
  const isHosts = agentUrl !== undefined && agentUrl === task.runInputData.agentUrl;
  // An entry's URL is masked, and so is no URL at all where it began with `${NAME}`.
  if (fetched)
    return readAgentCard(fetched.body, isHosts && !URL.canParse(fetched.url) ? expandEnv(agentUrl) : fetched.url);
  if (!isHosts) return undefined;
  const { headers, oauth, endpoint } = task.config;
  return new RemoteAgent({ url: agentUrl, headers, oauth, endpoint }).card();
}

function watchWire(task: A2AAgentTask, emit: (event: RunEvent) => void): void {
  const node = String(task.id);
  let fetched: WireEntry | undefined;
  let hasCalled = false;
  task.onWire = (entry) => {
    emit({ type: "wire", node, entry });
    if (entry.kind === "card" && entry.status === 200) fetched = entry;
    if (entry.kind !== "call" || hasCalled) return;
    hasCalled = true;
    // The call says what is wrong with a card, if anything is.
    cardBehindCall(task, fetched).then(
      (card) => emit({ type: "node", node, change: { card } }),
      () => {},
    );
  };
}

/** Workglow fills an output in the order of its wires' ids. */
function inPortOrder(task: ITask): JsonObject {
  const schema = task.outputSchema();
  const ports = Object.keys((typeof schema === "object" && schema.properties) || {});
  const output = task.runOutputData;
  return { ...Object.fromEntries(ports.filter((port) => port in output).map((port) => [port, undefined])), ...output };
}

/** Tells of all that happens to one node. The function that it returns resolves once the last of that is told. */
export function watchNode(task: ITask, redactor: Redactor, emit: (event: RunEvent) => void): () => Promise<void> {
  const node = String(task.id);
  const change = (change: Partial<NodeRun>): void => emit({ type: "node", node, change });
  let redactChunk = redactor.stream();
  let startedAt = 0;
  let told = Promise.resolve();

  task.on("start", () => {
    startedAt = performance.now();
    change({ status: "running" });
  });
  task.on("status", (status) => status === TaskStatus.STREAMING && change({ status: "streaming" }));
  task.on("progress", (_share, message) => message && change({ progress: message }));
  task.on("stream_chunk", (event: StreamEvent) => {
    if (event.type === "text-delta") emit({ type: "text", node, text: redactChunk(event.textDelta) });
    if (event.type === "snapshot" && typeof event.data.text === "string") {
      redactChunk = redactor.stream();
      change({ text: redactChunk(event.data.text) });
    }
  });
  task.on("complete", () => {
    const milliseconds = performance.now() - startedAt;
    told = displayable(inPortOrder(task)).then(
      (output) => change({ status: "done", output: output as JsonObject, milliseconds }),
      (error) => change({ status: "done", error: `Its output cannot be shown: ${reasonOf(error)}` }),
    );
  });
  task.on("error", (error) => change({ status: "failed", error: reasonOf(error) }));
  // Workglow reports a node's own timeout as an abort.
  task.on("abort", (error) =>
    change(error?.name === "TaskTimeoutError" ? { status: "failed", error: reasonOf(error) } : { status: "stopped" }),
  );
  task.on("disabled", () => change({ status: "skipped" }));
  if (task instanceof A2AAgentTask) watchWire(task, emit);
  return () => told;
}
