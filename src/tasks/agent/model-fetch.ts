import { requestOverNodeHttp } from "../../client/http/node-http.ts";
import { type HttpRequest, mustSkipProxy } from "../../client/http/send-request.ts";

interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

// Where Node's `fetch` keeps its connections, and any proxy that the host has set.
const NODE_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

const dispatcher: Dispatcher = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, NODE_DISPATCHER) as Dispatcher).dispatch(
      { ...options, headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ),
};

/** `fetch`, without the runtime's limit of five silent minutes. A local model's key and prompts go to no proxy. */
export function fetchForModel(target: string | URL | Request, init?: RequestInit): Promise<Response> {
  const url = new URL(String(target));
  if (mustSkipProxy(url))
    return requestOverNodeHttp(url, init as HttpRequest).then((response) => response.toResponse());
  // Bun reads `timeout`, and Node reads `dispatcher`.
  return fetch(target, { ...init, timeout: false, dispatcher } as RequestInit);
}
