import { isJsonObject } from "../../../util/json.ts";
import { RetryLaterError } from "../../lifecycle/index.ts";
import type { Rpc } from "../protocol/protocol.ts";
import { Refusal, type RefusalKind, type RpcId } from "../refusal.ts";
import type { Binding } from "./binding.ts";

/** An id is repeated in every event of a stream. */
const MAX_RPC_ID_LENGTH = 256;

// JSON-RPC's own errors travel in a 200. These are HTTP's, and proxies and clients act on their status.
const HTTP_REFUSALS: Partial<Record<RefusalKind, number>> = {
  unauthenticated: 401,
  forbidden: 403,
  verb: 405,
  tooLarge: 413,
  mediaType: 415,
};

function isId(id: unknown): id is RpcId {
  return id === null || Number.isInteger(id) || (typeof id === "string" && id.length <= MAX_RPC_ID_LENGTH);
}

function invalid(problem: string, id: RpcId = null): Refusal {
  return new Refusal("request", `Invalid request: ${problem}.`, { id });
}

function readEnvelope(body: unknown): Rpc {
  if (body === undefined) throw new Refusal("parse", "The body is not valid JSON: it is empty.");
  if (Array.isArray(body)) throw invalid("a batch is not supported. Send one request at a time");
  if (!isJsonObject(body)) throw invalid("the body must be a JSON-RPC object");
  const { jsonrpc, id = null, method, params } = body;
  if (!isId(id)) throw invalid(`id must be a whole number, or a string of at most ${MAX_RPC_ID_LENGTH} characters`);
  if (jsonrpc !== "2.0") throw invalid('jsonrpc must be "2.0"', id);
  if (typeof method !== "string" || method === "") throw invalid("method must be a method's name", id);
  return { id, method, params };
}

/** JSON-RPC 2.0: every operation is a POST to the one endpoint. */
export const jsonRpc: Binding = {
  name: "JSONRPC",
  contentType: "application/json",
  read(c, body) {
    if (c.req.method === "POST") return readEnvelope(body);
    const message = "This is an A2A endpoint, which takes a POST. Its card is at /.well-known/agent-card.json.";
    throw new Refusal("verb", message, { headers: { allow: "POST" } });
  },
  result: (id, result) => ({ jsonrpc: "2.0", id, result }),
  error: (id, { error, code, details }) => ({
    jsonrpc: "2.0",
    id: id ?? (error instanceof Refusal ? (error.extras.id ?? null) : null),
    error: { code, message: error.message, data: details },
  }),
  statusOf({ error, status }) {
    if (error instanceof RetryLaterError) return status;
    return (error instanceof Refusal && HTTP_REFUSALS[error.kind]) || 200;
  },
};
