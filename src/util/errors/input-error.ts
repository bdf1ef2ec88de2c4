import { A2AClientError } from "./client-error.ts";

/** There is nothing to send, or it misses the skill's input schema. Nothing was sent. */
export class AgentInputError extends A2AClientError {
  override name = "AgentInputError";
}
