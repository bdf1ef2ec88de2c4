import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { IDLE_SECONDS, type Listener, type ListenOptions, type NodeEnv } from "./listener.ts";

/** Node closes the connections that are idle when it stops, but not those that become idle later. */
const IDLE_SWEEP_MS = 10;

/** Past Node's default of 511, a burst of new connections is reset. The system lowers this to its own limit. */
const BACKLOG = 65_535;

function envFor(outgoing: ServerResponse): NodeEnv {
  return {
    requestHeaders: outgoing.req.headers as NodeEnv["requestHeaders"],
    sendJson(json, headers) {
      const body = JSON.stringify(json);
      outgoing.writeHead(200, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
      return RESPONSE_ALREADY_SENT;
    },
  };
}

export async function listenOnNode({ fetch, address, port }: ListenOptions): Promise<Listener> {
  // The adapter would otherwise replace the process's global Request and Response.
  const respond = getRequestListener((request, { outgoing }) => fetch(request, envFor(outgoing as ServerResponse)), {
    overrideGlobalObjects: false,
  });
  // Repeated headers are joined, as in a `Request`. Node would drop a second `Authorization` in silence.
  const server = createServer({ keepAliveTimeout: IDLE_SECONDS * 1000, joinDuplicateHeaders: true }, respond);
  await once(server.listen({ port, host: address, backlog: BACKLOG }), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
      await once(server.close(), "close");
      clearInterval(sweep);
    },
    destroy: () => server.closeAllConnections(),
  };
}
