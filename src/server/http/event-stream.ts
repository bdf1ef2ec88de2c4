import { formatSSEErrorEvent, formatSSEEvent } from "@a2a-js/sdk";
import type { Logger } from "../../util/logger.ts";
import type { Binding } from "./bindings/binding.ts";
import { failureOf } from "./failure.ts";
import type { Results } from "./protocol/protocol.ts";
import type { RpcId } from "./refusal.ts";

/** Under the 10 s after which Bun, by default, cuts a silent connection. Proxies commonly allow 30 s or more. */
export const KEEP_ALIVE_MS = 5000;

const encoder = new TextEncoder();
const KEEP_ALIVE = ": keep-alive\n\n";

type Batch = unknown[] | undefined;

// One timer serves every open stream, and runs only while there is one.
const openStreams = new Set<SseSource>();
let ticker: NodeJS.Timeout | undefined;

function track(source: SseSource): void {
  openStreams.add(source);
  ticker ??= setInterval(() => {
    for (const stream of openStreams) stream.keepAlive();
  }, KEEP_ALIVE_MS).unref();
}

function untrack(source: SseSource): void {
  openStreams.delete(source);
  if (openStreams.size > 0) return;
  clearInterval(ticker);
  ticker = undefined;
}

export interface StreamOptions {
  results: Results;
  binding: Binding;
  id: RpcId;
  logger: Logger;
}

/** Takes a batch only when the socket wants more, so a slow reader's backlog stays with the lifecycle, which caps it. */
class SseSource implements UnderlyingDefaultSource<Uint8Array> {
  readonly #options: StreamOptions;
  #first: Promise<Batch> | undefined;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;

  constructor(options: StreamOptions, first: Promise<Batch>) {
    this.#options = options;
    this.#first = first;
  }

  start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    this.#controller = controller;
    track(this);
  }

  async pull(): Promise<void> {
    const { results, binding, id, logger } = this.#options;
    const next = this.#first ?? results.next();
    this.#first = undefined;
    try {
      const batch = await next;
      if (batch) this.#write(batch.map((result) => formatSSEEvent(binding.result(id, result))).join(""));
      else this.#end();
    } catch (error) {
      this.#write(formatSSEErrorEvent(binding.error(id, failureOf(error, logger))));
      this.#end();
    }
  }

  cancel(): void {
    this.#controller = undefined;
    this.#options.results.close();
    untrack(this);
  }

  /** A reader that is behind needs none. */
  keepAlive(): void {
    if ((this.#controller?.desiredSize ?? 0) > 0) this.#write(KEEP_ALIVE);
  }

  #write(text: string): void {
    this.#controller?.enqueue(encoder.encode(text));
  }

  #end(): void {
    this.#controller?.close();
    this.cancel();
  }
}

/** Whether the first batch is overdue. Until it is, a refusal can still be an HTTP error. */
function isOverdue(first: Promise<Batch>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, KEEP_ALIVE_MS, true);
    first.then(() => resolve(false), reject).finally(() => clearTimeout(timer));
  });
}

/** An operation's results as server-sent events. Rejects where the operation is refused. */
export async function eventStream(
  options: StreamOptions,
  hangUp: AbortSignal,
): Promise<ReadableStream<Uint8Array> | null> {
  const first = options.results.next();
  const overdue = await isOverdue(first);
  // Nobody would read or cancel the body of a response to a caller that has already gone.
  if (hangUp.aborted) {
    options.results.close();
    return null;
  }
  const source = new SseSource(options, first);
  const stream = new ReadableStream(source);
  if (overdue) source.keepAlive();
  return stream;
}
