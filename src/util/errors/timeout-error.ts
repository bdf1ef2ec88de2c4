import { A2AClientError } from "./client-error.ts";

/** The exchange outlasted its `timeout`. */
export class AgentTimeoutError extends A2AClientError {
  override name = "AgentTimeoutError";
}
