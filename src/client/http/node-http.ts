import type { HttpResponse } from "./http-response.ts";
import { type IncomingMessage, responseOf } from "./node-response.ts";
import { proxyEnvFor } from "./proxy.ts";

// Node's modules are asked for at call time, so that a bundle for a browser has no import of them.
type Agent = InstanceType<typeof import("node:http").Agent>;

export interface HttpRequest {
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  redirect: "follow" | "manual";
  signal: AbortSignal;
  /** Stops a request that is still connecting, but not one that has left. */
  holdBack?: AbortSignal | undefined;
}

/** Under the five seconds after which uvicorn and Node close an idle connection, so that none is reused as it closes. */
const IDLE_MS = 4000;

type HttpModule = Pick<typeof import("node:http"), "Agent" | "request">;

/** By protocol and proxy. */
const clients = new Map<string, { agent: Agent; request: HttpModule["request"] }>();

function clientFor(url: URL): { agent: Agent; request: HttpModule["request"] } {
  const { protocol } = url;
  const proxyEnv = proxyEnvFor(url);
  const key = proxyEnv ? `${protocol}${Object.values(proxyEnv)}` : protocol;
  let client = clients.get(key);
  if (!client) {
    const { Agent, request } = process.getBuiltinModule(
      protocol === "https:" ? "node:https" : "node:http",
    ) as HttpModule;
    const options = { keepAlive: true, timeout: IDLE_MS, proxyEnv: proxyEnv ?? {} };
    client = { agent: new Agent(options), request };
    clients.set(key, client);
  }
  return client;
}

/** One request, with no limit on how many run at once. It follows no redirect. Only loopback skips `HTTP_PROXY`. */
export async function requestOverNodeHttp(url: URL, init: HttpRequest): Promise<HttpResponse> {
  const { method, body, signal, holdBack } = init;
  signal.throwIfAborted();
  const client = clientFor(url);
  // Some firewalls refuse a request with no user agent.
  const headers = { "user-agent": navigator.userAgent, ...init.headers, "accept-encoding": "gzip" };
  const request = client.request(url, { method, headers, agent: client.agent });
  let message: IncomingMessage | undefined;
  // Node's own `signal` option would also destroy the connection of a response that is whole.
  const stop = (): void => {
    if (!message?.complete) request.destroy();
  };
  const stopIfUnsent = (): void => {
    if (request.socket?.connecting !== false) request.destroy();
  };
  signal.addEventListener("abort", stop);
  request.once("close", () => signal.removeEventListener("abort", stop));
  holdBack?.addEventListener("abort", stopIfUnsent);
  try {
    message = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject).end(body);
    });
    return responseOf(message, url);
  } catch (error) {
    request.destroy();
    throw error;
  } finally {
    holdBack?.removeEventListener("abort", stopIfUnsent);
  }
}
