import type { Hono } from "hono";
import type { RequestHeaders } from "../../operations/call.ts";

/** Longer than the 60 s of common load balancers, so that they, and not we, close an idle connection. */
export const IDLE_SECONDS = 75;

export interface ListenOptions {
  fetch: Hono["fetch"];
  address: string;
  port: number;
  maxBodyBytes: number;
}

/** Hono's `env` on our own Node listener. A host's server gives none, since its middleware may read the response. */
export interface NodeEnv {
  /** As Node has parsed them, which saves making a `Headers`. */
  requestHeaders: RequestHeaders;
  /** Writes a 200 to the socket, and gives a response that stands for it. Node's `Response` is a fifth of a turn. */
  sendJson(json: unknown, headers: Record<string, string>): Response;
}

/** A listening socket, on either runtime. */
export interface Listener {
  readonly port: number;
  /** Takes no more connections, and resolves when the open ones have finished their responses. */
  stop(): Promise<void>;
  /** Cuts the connections that are left. */
  destroy(): void;
}
