import { A2AClientError } from "./client-error.ts";

/** The peer's answer is not A2A, is too large, is cut short, or misses the skill's output schema. */
export class AgentResponseError extends A2AClientError {
  override name = "AgentResponseError";
}
