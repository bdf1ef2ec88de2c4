import type { FetchLike } from "@modelcontextprotocol/client";
import { readStart, tooLarge } from "../../client/http/body.ts";
import { Credentials } from "../../client/http/credentials.ts";
import { FetchResponse, responseWith } from "../../client/http/http-response.ts";
import { PeerHttp } from "../../client/http/peer-http.ts";
import { MAX_ERROR_BYTES, MAX_REPLY_BYTES } from "../../client/limits.ts";
import type { RemoteAgentOptions } from "../../client/types.ts";
import { looksSecret } from "../../util/literal-secrets.ts";
import { MIN_SECRET_IN_RESULT, SecretMask } from "../../util/secret-mask.ts";
import { type Link, loadClient } from "./link.ts";

interface Listener {
  /** Holds a stream open for what the server sends unasked, which keeps the program alive. */
  listens: boolean;
  /** The library would try an oversized stream again, and wait for the timeout. */
  onTooLarge(error: Error): void;
}

function capped(response: Response, url: URL, { onTooLarge }: Listener): Response {
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      size += bytes.length;
      if (size <= MAX_REPLY_BYTES) return controller.enqueue(bytes);
      const error = tooLarge("The reply", url.href, MAX_REPLY_BYTES);
      onTooLarge(error);
      controller.error(error);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}

/** Streamable HTTP, with an agent's rules for credentials, redirects, proxies and sizes. */
export async function httpLink(options: RemoteAgentOptions, listener: Listener): Promise<Link> {
  const { StreamableHTTPClientTransport } = await loadClient();
  const credentials = await Credentials.resolve(options);
  // The connection shows its messages itself.
  const http = new PeerHttp(credentials, { onWire() {} });
  const secrets = new SecretMask();
  const keepSecret = ([name, value]: [string, string]): void => {
    const token = value.replace(/^[A-Za-z]+ +/, "");
    if (looksSecret(name, value) && token.length >= MIN_SECRET_IN_RESULT) secrets.add(token);
  };
  for (const parameter of credentials.agentUrl.searchParams) keepSecret(parameter);

  const fetch: FetchLike = async (url, { method = "GET", body, ...init } = {}) => {
    const headers = Object.fromEntries(new Headers(init.headers));
    if (method === "GET" && !listener.listens && !headers["last-event-id"]) return new Response(null, { status: 405 });
    const signal = init.signal ?? new AbortController().signal;
    const request = { url: new URL(url), method, headers, body: body as string | undefined, signal };
    const response = (await http.fetch({ kind: "call", ...request })).toResponse();
    if (!response.ok)
      return responseWith((await readStart(new FetchResponse(response, url), MAX_ERROR_BYTES)) || null, response);
    Object.entries(await credentials.headers(signal)).forEach(keepSecret);
    return capped(response, request.url, listener);
  };
  const transport = new StreamableHTTPClientTransport(credentials.agentUrl, { fetch });
  const leave = (): Promise<void> => transport.terminateSession();
  return { transport, negotiation: "auto", mask: credentials.mask, secrets, clue: () => "", leave };
}
