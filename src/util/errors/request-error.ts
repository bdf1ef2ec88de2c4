import { A2AClientError } from "./client-error.ts";

/** The peer refused a request, with an HTTP `status`, an A2A `code`, or both. */
export class AgentRequestError extends A2AClientError {
  override name = "AgentRequestError";
}
