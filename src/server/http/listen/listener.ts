import type { Hono } from "hono";

/** Longer than the 60 s of common load balancers, so that they, and not we, close an idle connection. */
export const IDLE_SECONDS = 75;

export interface ListenOptions {
  fetch: Hono["fetch"];
  address: string;
  port: number;
  maxBodyBytes: number;
}

/** A listening socket, on either runtime. */
export interface Listener {
  readonly port: number;
  /** Takes no more connections, and resolves when the open ones have finished their responses. */
  stop(): Promise<void>;
  /** Cuts the connections that are left. */
  destroy(): void;
}
