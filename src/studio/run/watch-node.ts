import { type ITask, type StreamEvent, TaskStatus } from "@workglow/task-graph";
import { RemoteAgent } from "../../client/index.ts";
import { A2AAgentTask } from "../../tasks/index.ts";
import type { JsonObject } from "../../util/json.ts";
import type { Redactor } from "../server/redact.ts";
import { displayable } from "./display.ts";
import { messageOf } from "./failure.ts";
import type { NodeRun, RunEvent } from "./run-state.ts";

function watchWire(task: A2AAgentTask, emit: (event: RunEvent) => void): void {
  const node = String(task.id);
  const showCard = (card: unknown): void => emit({ type: "node", node, change: { card } });
  let hasCard = false;
  task.onWire = (entry) => {
    emit({ type: "wire", node, entry });
    const isCard = entry.kind === "card" && entry.direction === "in" && entry.status === 200;
    if (isCard) showCard(entry.body);
    // A call with no card before it took the card from the cache, and so can this.
    else if (entry.kind === "call" && !hasCard && task.runInputData.agentUrl === task.defaults.agentUrl) {
      const { headers, oauth, endpoint } = task.config;
      new RemoteAgent({ url: task.defaults.agentUrl ?? "", headers, oauth, endpoint }).card().then(showCard, () => {});
    }
    hasCard ||= isCard || entry.kind === "call";
  };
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
    told = displayable(task.runOutputData).then(
      (output) => change({ status: "done", output: output as JsonObject, milliseconds }),
      (error) => change({ status: "done", error: `Its output cannot be shown: ${messageOf(error)}` }),
    );
  });
  task.on("error", (error) => change({ status: "failed", error: messageOf(error) }));
  // Workglow reports a node's own timeout as an abort.
  task.on("abort", (error) =>
    change(error?.name === "TaskTimeoutError" ? { status: "failed", error: messageOf(error) } : { status: "stopped" }),
  );
  task.on("disabled", () => change({ status: "skipped" }));
  if (task instanceof A2AAgentTask) watchWire(task, emit);
  return () => told;
}
