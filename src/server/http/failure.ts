import { A2AError, restStatusFor, toJsonRpcError, toRestErrorBody } from "@a2a-js/sdk/errors";
import type { Logger } from "../../util/logger.ts";
import { RetryLaterError } from "../lifecycle/index.ts";
import { Refusal } from "./refusal.ts";

/** What a caller is told of an error, in the terms of both bindings. */
export interface Failure {
  readonly error: A2AError;
  /** The JSON-RPC code. */
  readonly code: number;
  /** The HTTP+JSON status. */
  readonly status: number;
  readonly details: object[];
  readonly headers: Record<string, string> | undefined;
}

const BAD_REQUEST_TYPE = "type.googleapis.com/google.rpc.BadRequest";

// The names of google.rpc.Code, for the statuses that the SDK has no name for.
const STATUS_NAMES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  405: "UNIMPLEMENTED",
  413: "RESOURCE_EXHAUSTED",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
};

/** Only the protocol's own errors speak to a caller. Any other goes to the host's log, under an id that both see. */
export function failureOf(thrown: unknown, logger: Logger): Failure {
  if (thrown instanceof A2AError) return describe(thrown);
  const errorId = crypto.randomUUID();
  logger.error("A request failed", { errorId, error: thrown });
  return describe(new A2AError(`Internal error. The server's log has the cause, under ${errorId}.`));
}

function describe(error: A2AError): Failure {
  const details: object[] = [error.toErrorInfo()];
  if (error instanceof Refusal) {
    const { violations, headers } = error.extras;
    if (violations) details.push({ "@type": BAD_REQUEST_TYPE, fieldViolations: violations });
    return { error, code: error.code, status: error.status, details, headers };
  }
  const { code } = toJsonRpcError(error);
  if (error instanceof RetryLaterError) {
    return { error, code, status: error.status, details, headers: { "retry-after": String(error.retryAfter) } };
  }
  return { error, code, status: restStatusFor(error), details, headers: undefined };
}

/** The `google.rpc.Status` body of an HTTP error. */
export function statusBody({ error, status, details }: Failure): object {
  const body = toRestErrorBody(error, status).error;
  return { error: { ...body, status: body.status === "UNKNOWN" ? STATUS_NAMES[status] : body.status, details } };
}
