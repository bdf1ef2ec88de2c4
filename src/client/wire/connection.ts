import { type AgentCard, HTTP_EXTENSION_HEADER, type SendMessageRequest, type Task } from "@a2a-js/sdk";
import { JsonRpcTransportFactory, RestTransportFactory, type Transport } from "@a2a-js/sdk/client";
import type { CardInterface } from "../../util/card/types.ts";
import { AgentResponseError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { shownUrl } from "../http/agent-url.ts";
import type { PeerHttp, PeerRequest } from "../http/peer-http.ts";
import { ReplyReader } from "./reply-reader.ts";

export interface Endpoint extends CardInterface {
  /** Each part says its `kind`, as in 0.3, though the version is 1.0. */
  namesKinds?: boolean;
}

/** A JSON-RPC request whose message's parts say their `kind`. */
function withKinds(body: string): string {
  const request: { params?: { message?: { parts?: JsonObject[] } } } = JSON.parse(body);
  for (const part of request.params?.message?.parts ?? [])
    part.kind = ["text", "data"].find((kind) => kind in part) ?? "file";
  return JSON.stringify(request);
}

type Operation = (transport: Transport) => Promise<unknown>;

/** The SDK's codecs use `Buffer` for files, and for all data in 0.3. A browser has none. */
export async function provideBuffer(): Promise<void> {
  globalThis.Buffer ??= (await import("buffer/index.js")).default.Buffer as unknown as typeof Buffer;
}

/**
 * The operations of one endpoint. The SDK's transports write each request, in any version and binding. The response
 * is read here, since theirs has no caps, no status and no tolerance.
 */
export class Connection {
  readonly endpoint: Endpoint;
  readonly #http: PeerHttp;
  readonly #headers: Record<string, string>;

  constructor(http: PeerHttp, endpoint: Endpoint, extensions: string[]) {
    this.#http = http;
    this.endpoint = endpoint;
    this.#headers = { "A2A-Version": endpoint.version };
    const extensionsHeader = endpoint.version === "1.0" ? HTTP_EXTENSION_HEADER : `X-${HTTP_EXTENSION_HEADER}`;
    if (extensions.length > 0) this.#headers[extensionsHeader] = extensions.join(",");
  }

  get isLegacyRest(): boolean {
    return this.endpoint.binding !== "JSONRPC" && this.endpoint.version === "0.3";
  }

  send(
    message: Omit<SendMessageRequest, "tenant">,
    asStream: boolean,
    signal: AbortSignal,
    holdBack: AbortSignal,
  ): Promise<ReplyReader> {
    const request = { ...message, tenant: this.endpoint.tenant };
    return this.#call(
      (sdk) => (asStream ? sdk.sendMessageStream(request).next() : sdk.sendMessage(request)),
      signal,
      holdBack,
    );
  }

  subscribe(id: string, signal: AbortSignal): Promise<ReplyReader> {
    return this.#call((sdk) => sdk.resubscribeTask({ id, tenant: this.endpoint.tenant }).next(), signal);
  }

  async getTask(id: string, signal: AbortSignal): Promise<Task> {
    const reader = await this.#call((sdk) => sdk.getTask({ id, tenant: this.endpoint.tenant }), signal);
    const event = await reader.only();
    if (event.$case === "task") return event.value;
    throw new AgentResponseError(`Asked for a task, ${shownUrl(this.endpoint.url)} answered with a ${event.$case}.`);
  }

  async cancel(id: string, signal: AbortSignal): Promise<void> {
    const request = { id, tenant: this.endpoint.tenant, metadata: undefined };
    await (await this.#call((sdk) => sdk.cancelTask(request), signal)).only();
  }

  async #call(operation: Operation, signal: AbortSignal, holdBack?: AbortSignal): Promise<ReplyReader> {
    const [url, { method = "POST", headers, body }] = await this.#write(operation);
    const request: PeerRequest = {
      kind: "call",
      url: new URL(url),
      method,
      headers: { ...(headers as Record<string, string>), ...this.#headers },
      body: this.endpoint.namesKinds ? withKinds(body as string) : (body as string | undefined),
      signal,
      holdBack,
    };
    this.#restoreQuery(request.url);
    return new ReplyReader(this.#http, request, await this.#http.fetch(request), this.isLegacyRest);
  }

  /** The request that the SDK would make. It is left waiting for a response, and is collected with its promise. */
  #write(operation: Operation): Promise<[url: string, init: RequestInit]> {
    const { url, binding, version } = this.endpoint;
    // The REST transport appends its paths, which must come before any query.
    const root = url.replace(/\?.*/s, "");
    const card = {
      supportedInterfaces: [{ url: root, protocolBinding: binding, protocolVersion: version }],
    } as AgentCard;
    const Factory = binding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
    return new Promise((resolve, reject) => {
      const fetchImpl = (to: unknown, init?: RequestInit): Promise<Response> =>
        new Promise(() => resolve([String(to), init ?? {}]));
      new Factory({ fetchImpl: fetchImpl as typeof fetch, legacyCompat: { enabled: true } })
        .create(root, card)
        .then(operation)
        .catch(reject);
    });
  }

  #restoreQuery(url: URL): void {
    const query = /\?(.*)/s.exec(this.endpoint.url)?.[1];
    if (query) url.search = url.search ? `${url.search}&${query}` : query;
  }
}
