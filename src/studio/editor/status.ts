import { type NodeStatus, type RunState, runOfNode } from "../run/run-state.ts";

export type ShownStatus = NodeStatus | "waiting";

export const STATUS_WORDS: Record<ShownStatus, string> = {
  queued: "Queued",
  running: "Running",
  streaming: "Streaming",
  waiting: "Waiting",
  done: "Done",
  failed: "Failed",
  stopped: "Stopped",
  skipped: "Not run",
};

export function nodeStatus(run: RunState, id: string): ShownStatus | undefined {
  return run.questions.some((question) => question.node === id) ? "waiting" : runOfNode(run, id)?.status;
}

/** A wire shows what became of the value that it was to carry. */
export function wireStatus(run: RunState, source: string): "flowing" | "carried" | "failed" | undefined {
  const status = nodeStatus(run, source);
  if (status === "running" || status === "streaming") return "flowing";
  if (status === "done") return "carried";
  return status === "failed" ? "failed" : undefined;
}

export function durationInWords(milliseconds: number): string {
  return milliseconds < 1_000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1_000).toFixed(1)} s`;
}
