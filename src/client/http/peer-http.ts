import { context, propagation } from "@opentelemetry/api";
import type { Trust } from "../../util/card/trust.ts";
import { AgentResponseError, CredentialOriginError } from "../../util/errors/index.ts";
import type { RemoteAgentOptions, WireEntry } from "../types.ts";
import { currentWireWatcher } from "../wire-watcher.ts";
import { shownUrl } from "./agent-url.ts";
import { connect, parseJson } from "./body.ts";
import { type Credentials, otherOriginError } from "./credentials.ts";
import type { HttpResponse } from "./http-response.ts";

const MAX_REDIRECTS = 5;
// A 303 says that the request has run, so it is not made again.
const REDIRECTS = new Set([301, 302, 307, 308]);

export const inBrowser = (): boolean => "location" in globalThis;

export interface PeerRequest {
  kind: "card" | "call";
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  signal: AbortSignal;
  /** Keeps a request from leaving, but does not stop one that has. */
  holdBack?: AbortSignal | undefined;
}

/** HTTP to one agent. Credentials go only to the origins they were set for, through any redirect. */
export class PeerHttp {
  readonly credentials: Credentials;
  /** Who may sign the agent's cards. */
  readonly trust: Trust | undefined;
  readonly #onWire: ((entry: WireEntry) => void) | undefined;

  constructor(credentials: Credentials, { onWire, trust }: Pick<RemoteAgentOptions, "onWire" | "trust">) {
    this.trust = trust;
    this.credentials = credentials;
    this.#onWire = onWire ?? currentWireWatcher();
  }

  async fetch(request: PeerRequest): Promise<HttpResponse> {
    const secret = await this.credentials.headers(request.signal);
    const response = await this.#follow(request, secret);
    // A 401 shows that the request did not run.
    if (response.status !== 401 || !this.credentials.renew(secret)) return response;
    response.close();
    return this.#follow(request, await this.credentials.headers(request.signal));
  }

  /** All that a request carries: the credentials, its own headers, and the trace. */
  headersOf(request: PeerRequest, secret: Record<string, string>): Record<string, string> {
    const headers = mergeHeaders(secret, request.headers);
    if (request.kind === "call") propagation.inject(context.active(), headers);
    return headers;
  }

  /** Shows a body that has been read to whoever watches the wire. */
  received(kind: WireEntry["kind"], { method, url }: PeerRequest, status: number, body: string): void {
    this.#onWire?.({
      direction: "in",
      at: Date.now(),
      kind,
      method,
      url: this.#shown(url),
      status,
      body: this.#masked(body),
    });
  }

  async #follow(request: PeerRequest, secret: Record<string, string>): Promise<HttpResponse> {
    const { method, body, signal, holdBack } = request;
    const headers = this.headersOf(request, secret);
    // A browser hides where a redirect leads, so there it is followed only with nothing to lose.
    const redirect = !this.credentials.areSet && inBrowser() ? "follow" : "manual";
    let url = request.url;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      if (!this.credentials.allows(url)) {
        throw otherOriginError(url, `${shownUrl(request.url)} redirects to a URL`, "To trust it, call it directly.");
      }
      holdBack?.throwIfAborted();
      if (this.#onWire) this.sent({ ...request, url, headers }, secret);
      const response = await connect(
        url,
        { method, headers, body, signal, holdBack, redirect },
        this.credentials.fetch,
      );
      const next = redirectTarget(response, url, method);
      if (!next) return response;
      response.close();
      url = next;
    }
    throw new AgentResponseError(`${shownUrl(request.url)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  /** Shows a request to whoever watches the wire. */
  sent({ kind, method, url, headers, body }: PeerRequest, secret: Record<string, string>): void {
    this.#onWire?.({
      direction: "out",
      at: Date.now(),
      kind,
      method,
      url: this.#shown(url),
      headers: Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name, name in secret ? "***" : value]),
      ),
      body: body && this.#masked(body),
    });
  }

  #shown(url: URL): string {
    return this.credentials.mask.text(shownUrl(url));
  }

  #masked(body: string): unknown {
    const masked = this.credentials.mask.text(body);
    return parseJson(masked) ?? masked;
  }
}

/** `fetch` would join two spellings of one name into a value that no server takes. The protocol's own wins. */
function mergeHeaders(hosts: Record<string, string>, own: Record<string, string>): Record<string, string> {
  const merged = { ...hosts };
  for (const name in own) {
    const lower = name.toLowerCase();
    if (lower in merged && !lower.endsWith("a2a-extensions")) delete merged[lower];
    merged[name] = own[name] as string;
  }
  return merged;
}

function redirectTarget(response: HttpResponse, from: URL, method: string): URL | undefined {
  if (response.isOpaqueRedirect) {
    throw new CredentialOriginError(
      `${shownUrl(from)} redirects, and a browser does not say to which origin. Credentials are not sent on blind.`,
    );
  }
  if (!REDIRECTS.has(response.status) && !(response.status === 303 && method === "GET")) return undefined;
  const location = response.header("location");
  const target = location === undefined ? null : URL.parse(location, from);
  return target && /^https?:$/.test(target.protocol) ? target : undefined;
}
