import type { Context } from "hono";
import type { Failure } from "../failure.ts";
import type { Rpc } from "../protocol/protocol.ts";
import type { RpcId } from "../refusal.ts";

/** How operations, results and errors look on the wire. */
export interface Binding {
  /** As the card names it. */
  readonly name: string;
  readonly contentType: string;
  /** The operation that a request asks for. `body` is undefined where there is none. */
  read(c: Context, body: unknown): Rpc;
  /** A result, or one event of a stream. Null is an empty response. */
  result(id: RpcId, result: unknown): unknown;
  error(id: RpcId, failure: Failure): unknown;
  statusOf(failure: Failure): number;
}
