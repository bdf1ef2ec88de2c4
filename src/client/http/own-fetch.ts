import { defer, firstValueFrom, fromEvent, takeUntil } from "rxjs";
import type { Fetch } from "../types.ts";
import { FetchResponse, type HttpResponse, responseWith } from "./http-response.ts";
import type { HttpRequest } from "./node-http.ts";

const ids = new WeakMap<Fetch, string>();

/** Tells one `fetch` from another, for caches: two of them may reach different agents at one URL. */
export function idOfFetch(fetch: Fetch | undefined): string {
  if (!fetch) return "";
  if (!ids.has(fetch)) ids.set(fetch, crypto.randomUUID());
  return ids.get(fetch) as string;
}

/** One request through the host's own `fetch`. An app or a stub pays no heed to the signal, so that is done here. */
export async function requestThrough(
  fetch: Fetch,
  url: URL,
  { holdBack: _, ...init }: HttpRequest,
): Promise<HttpResponse> {
  const { signal } = init;
  signal.throwIfAborted();
  const answered = defer(async () => fetch(new Request(url, init)));
  const response = await firstValueFrom(answered.pipe(takeUntil(fromEvent(signal, "abort"))));
  if (typeof response?.status !== "number") throw new TypeError("the option `fetch` gave no Response");
  if (!response.body) return new FetchResponse(response, url);
  const body = response.body.pipeThrough(new TransformStream(), { signal });
  const stoppable = responseWith(body, response);
  return new FetchResponse(stoppable, response.url || url);
}
