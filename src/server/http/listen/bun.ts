import type { Context } from "hono";
import { IDLE_SECONDS, type Listener, type ListenOptions } from "./listener.ts";

// The little that we use of Bun's API, so that the package needs none of its types.
interface BunServer {
  port: number;
  stop(force?: boolean): Promise<void>;
  timeout(request: Request, seconds: number): void;
}

/** Bun's own 413 has no body. Within this much over the cap, ours is sent, which says what the cap is. */
const BODY_MARGIN_BYTES = 128 * 1024 * 1024;

const { Bun } = globalThis as { Bun?: { serve(options: object): BunServer } };

/** Undefined on Node. */
export function listenOnBun({ fetch, address, port, maxBodyBytes }: ListenOptions): Listener | undefined {
  const server = Bun?.serve({
    fetch,
    port,
    hostname: address,
    idleTimeout: IDLE_SECONDS,
    maxRequestBodySize: maxBodyBytes + BODY_MARGIN_BYTES,
    development: false,
    reusePort: false,
  });
  return server && { port: server.port, stop: () => server.stop(), destroy: () => void server.stop(true) };
}

/** Bun cuts a request that stays silent, as a long turn does. Hono's `env` is Bun's server, whoever started it. */
export function holdOpen(c: Context): void {
  if (Bun) (c.env as Partial<BunServer> | undefined)?.timeout?.(c.req.raw, 0);
}

/** A hold outlasts its request, so without this the connection would stay open for ever once its caller has gone. */
export function endHold(c: Context): void {
  if (Bun) (c.env as Partial<BunServer> | undefined)?.timeout?.(c.req.raw, IDLE_SECONDS);
}
