import { CallerError, NEEDS_PERSON, RunStopError } from "../util/caller-error.ts";
import { A2AClientError } from "../util/errors/index.ts";
import { messageOf } from "../util/message-of.ts";
import { excerpt } from "../util/printable.ts";
import { InterruptedError } from "../util/step-journal.ts";

export { CallerError, NEEDS_PERSON, RunStopError };

/** The code of a run that an `AgentTask` ended at its round limit. */
export const MAX_ROUNDS = "max_rounds";

/** Whether an error fails the whole run, past any `[error]` wire, fallback or retry. */
export function isFatal(error: unknown): boolean {
  return error instanceof InterruptedError || error instanceof RunStopError || error instanceof GraphChangedError;
}

/** A remote agent's code for its failure, unless that is prose. By name, since the error may come from the journal. */
export function peerCodeOf(error: unknown): string | undefined {
  const { name, failureCode: code } = Object(error);
  return name === "RemoteTaskError" && typeof code === "string" && /^[\w.:/-]{1,100}$/.test(code) ? code : undefined;
}

/** The code has changed under a run, so that a stored step no longer fits. */
export class GraphChangedError extends Error {
  override readonly name = "GraphChangedError";
  readonly code = "graph_changed";
}

/** The reason for aborting a run that goes on later, or elsewhere. Its remote tasks are left running. */
export const SUSPENDED = new Error("The run is suspended.");

/** A run failed at one step. `cause` is the value that the node threw. */
export class StepError extends Error {
  override readonly name = "StepError";
  /** Such as `pay` or `rows[17]/classify`. */
  readonly path: string;
  /** Set if the node calls an agent. It has no password and no query. */
  readonly agentUrl: string | undefined;
  /** Set if that agent had opened a task. */
  readonly taskId: string | undefined;
  /** The retry of a container would only come to this failure again. */
  isFinal = false;

  constructor(path: string, cause: unknown, agentUrl?: unknown) {
    const url = typeof agentUrl === "string" ? agentUrl.replace(/(?<=^|\/\/)[^/?#]*@|[?#].*/gs, "") : undefined;
    const taskId = cause instanceof A2AClientError ? cause.taskId : undefined;
    const remote = url ? ` (agent ${excerpt(url)}${taskId ? `, task ${excerpt(taskId)}` : ""})` : "";
    super(`${path ? `The node "${excerpt(path)}"` : "The function"}${remote} failed: ${messageOf(cause)}`, { cause });
    this.path = path;
    this.agentUrl = url;
    this.taskId = taskId;
    // A log should point into the node, and not into the runner.
    this.stack = `${this.name}: ${this.message}\n${Object(cause).stack ?? ""}`;
  }
}
