import { AgentRequestError } from "./request-error.ts";

/** The peer refused a message because its task has ended. The message did not run. */
export class TaskFinishedError extends AgentRequestError {
  override name = "TaskFinishedError";
}
