import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import express, { type RequestHandler } from "express";
import { BINDINGS, type Binding, MODES } from "../calling-suite.ts";
import type { Peer } from "../peer.ts";

export type Mount = (url: string, binding: Binding, streaming: boolean) => Record<"card" | "endpoint", RequestHandler>;

/** One Express app, with the agent under a path of its own for each binding and mode. */
export async function startExpressPeer(mount: Mount): Promise<Peer> {
  const app = express();
  const server = createServer(app).listen(0, "127.0.0.1");
  await once(server, "listening");
  const urls: Peer["urls"] = {};
  for (const binding of BINDINGS) {
    for (const mode of MODES) {
      const path = `/${binding === "JSONRPC" ? "rpc" : "rest"}-${mode}`;
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
      const { card, endpoint } = mount(url, binding, mode === "streaming");
      app.use(`${path}/.well-known/agent-card.json`, card).use(path, endpoint);
      urls[`${binding} ${mode}`] = url;
    }
  }
  return {
    urls,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** A `fetch` that adds headers, which is how both SDKs take a token. */
export function fetchWith(headers: Record<string, string>): typeof fetch {
  return ((url: string, init?: RequestInit) =>
    fetch(url, { ...init, headers: { ...init?.headers, ...headers } })) as typeof fetch;
}
