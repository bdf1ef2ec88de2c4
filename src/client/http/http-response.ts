/** A response as the client reads it. Over `node:http`, a whole `Response` would cost a third as much as the request. */
export interface HttpResponse {
  readonly url: string;
  readonly status: number;
  readonly ok: boolean;
  /** A browser does not say where a redirect leads. */
  readonly isOpaqueRedirect: boolean;
  /** `name` is in lower case. */
  header(name: string): string | undefined;
  /** The next bytes of the body. */
  read(): Promise<{ value?: Uint8Array | undefined }>;
  /** Closes the connection if the body has not ended. */
  close(): void;
  /** For a library that takes what `fetch` gives. The body must be unread. */
  toResponse(): Response;
}

/** `new Response()`, which would refuse a status such as a firewall's 999. */
export function responseWith(
  body: BodyInit | null,
  { status, headers }: { status: number; headers: HeadersInit },
): Response {
  if (status >= 200 && status <= 599) return new Response(body, { status, headers });
  return Object.defineProperty(new Response(body, { status: 599, headers }), "status", { value: status });
}

/** What `fetch` gave. */
export class FetchResponse implements HttpResponse {
  readonly url: string;
  readonly status: number;
  readonly ok: boolean;
  readonly isOpaqueRedirect: boolean;
  readonly #response: Response;
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(response: Response, requested: URL | string) {
    // A response that was made with `new Response()` has no URL.
    this.url = response.url || String(requested);
    this.status = response.status;
    this.ok = response.ok;
    this.isOpaqueRedirect = response.type === "opaqueredirect";
    this.#response = response;
  }

  header(name: string): string | undefined {
    return this.#response.headers.get(name) ?? undefined;
  }

  read(): Promise<{ value?: Uint8Array | undefined }> {
    this.#reader ??= this.#response.body?.getReader();
    return this.#reader?.read() ?? Promise.resolve({});
  }

  close(): void {
    (this.#reader ?? this.#response.body)?.cancel().catch(() => {});
  }

  toResponse(): Response {
    return this.#response;
  }
}
