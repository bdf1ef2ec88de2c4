import { isLoopback } from "../../util/card/interfaces.ts";
import { FetchResponse, type HttpResponse } from "./http-response.ts";
import { type HttpRequest, requestOverNodeHttp } from "./node-http.ts";

export type { HttpRequest };

const runtime = globalThis.process as NodeJS.Process | undefined;

/** Bun's own `fetch`. Undefined elsewhere, or if the program has put another in its place. */
const BUN_FETCH = runtime?.versions?.bun && String(fetch).includes("[native code]") ? fetch : undefined;

/** Bun gives up on a peer that is silent for five minutes, whatever the caller's `timeout`. Others ignore this key. */
const NO_RUNTIME_TIMEOUT = { timeout: false };

const HAS_PROXY = Object.entries(runtime?.env ?? {}).some(([name, value]) => value && /^https?_proxy$/i.test(name));

export function mustSkipProxy(url: URL): boolean {
  return HAS_PROXY && isLoopback(url);
}

/**
 * `fetch`, except where it fails a caller of agents. Bun's runs 256 requests at once for the whole process, so open
 * streams stall every other call. And a runtime that uses a proxy sends it even a loopback request, with its token.
 * If the program has replaced `fetch`, that is used. `BUN_CONFIG_MAX_HTTP_REQUESTS` then raises Bun's limit.
 */
export function sendRequest(url: URL, request: HttpRequest): Promise<HttpResponse> {
  if (fetch === BUN_FETCH || mustSkipProxy(url)) return requestOverNodeHttp(url, request);
  const { holdBack: _, ...init } = request;
  return fetch(url, { ...init, ...NO_RUNTIME_TIMEOUT }).then((response) => new FetchResponse(response, url));
}
