import { FetchResponse, type HttpResponse, responseWith } from "./http-response.ts";

export type IncomingMessage = InstanceType<typeof import("node:http").IncomingMessage>;

const WITHOUT_BODY = new Set([204, 205, 304]);

class NodeResponse implements HttpResponse {
  readonly url: string;
  readonly status: number;
  readonly ok: boolean;
  readonly isOpaqueRedirect = false;
  readonly #message: IncomingMessage;
  #chunks: AsyncIterator<Uint8Array> | undefined;

  constructor(message: IncomingMessage, url: URL) {
    this.url = url.href;
    this.status = message.statusCode ?? 0;
    this.ok = this.status >= 200 && this.status < 300;
    this.#message = message;
  }

  header(name: string): string | undefined {
    return this.#message.headers[name]?.toString();
  }

  read(): Promise<{ value?: Uint8Array | undefined }> {
    this.#chunks ??= this.#message[Symbol.asyncIterator]();
    return this.#chunks.next();
  }

  close(): void {
    // The connection of a whole response can be used again.
    if (this.#message.complete && !this.#chunks) this.#message.resume();
    else this.#message.destroy();
  }

  toResponse(): Response {
    const { status } = this;
    const headers = Object.entries(this.#message.headers).map(([name, value]) => [name, String(value)]);
    const isEmpty = WITHOUT_BODY.has(status);
    if (isEmpty) this.#message.resume();
    const response = responseWith(isEmpty ? null : this.#webStream(), { status, headers: headers as HeadersInit });
    return Object.defineProperty(response, "url", { value: this.url });
  }

  #webStream(): ReadableStream {
    const body = process.getBuiltinModule("node:stream").Readable.toWeb(this.#message) as unknown as ReadableStream;
    return isGzipped(this) ? body.pipeThrough(new DecompressionStream("gzip")) : body;
  }
}

const isGzipped = (response: HttpResponse): boolean => response.header("content-encoding") === "gzip";

export function responseOf(message: IncomingMessage, url: URL): HttpResponse {
  const response = new NodeResponse(message, url);
  return isGzipped(response) ? new FetchResponse(response.toResponse(), url) : response;
}
