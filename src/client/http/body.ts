import { AgentConnectionError, AgentResponseError } from "../../util/errors/index.ts";
import { parseExactJson } from "../../util/exact-json.ts";
import { excerpt } from "../../util/printable.ts";
import { inMebibytes } from "../limits.ts";
import type { Fetch } from "../types.ts";
import { shownUrl } from "./agent-url.ts";
import type { HttpResponse } from "./http-response.ts";
import { requestThrough } from "./own-fetch.ts";
import { type HttpRequest, sendRequest } from "./send-request.ts";

// As Node and Bun name a failure to connect at all.
const NEVER_CONNECTED =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|ConnectionRefused|FailedToOpenSocket)$/;

/** A stream's end follows its last event closely, or not at all. Without it, each call would cost a new handshake. */
export const END_WAIT_MS = 250;

function connectionError(error: unknown, url: URL | string): AgentConnectionError {
  const { cause, ...rest } = error as { cause?: { code?: string; message?: string }; code?: string };
  const code = String(cause?.code ?? rest.code ?? "");
  if (NEVER_CONNECTED.test(code)) {
    return new AgentConnectionError(`Could not connect to ${shownUrl(url)} (${code}). Is the agent running?`, true);
  }
  // The runtime's own message may quote the whole URL, key and all.
  const reason = code || (cause?.message ?? (error as Error).message).replace(/https?:\S+/g, "…");
  return new AgentConnectionError(`The connection to ${shownUrl(url)} failed (${excerpt(reason, 100)}).`, false);
}

/** `fetch`, with a typed error where the network fails. */
export async function connect(url: URL, init: HttpRequest, fetch: Fetch | undefined): Promise<HttpResponse> {
  try {
    return await (fetch ? requestThrough(fetch, url, init) : sendRequest(url, init));
  } catch (error) {
    init.signal.throwIfAborted();
    throw connectionError(error, url);
  }
}

/** A body's text as it arrives. */
export class BodyReader {
  readonly url: string;
  /** The bytes read so far. */
  size = 0;
  readonly #response: HttpResponse;
  readonly #decoder = new TextDecoder();
  #peeked = "";

  constructor(response: HttpResponse) {
    this.url = response.url;
    this.#response = response;
  }

  /** The first characters that are not white space, where there are as many. `read` gives them again. */
  async peek(length: number): Promise<string> {
    let start = "";
    while (start.length < length) {
      const piece = await this.read();
      if (piece === undefined) break;
      start = (start + piece).trimStart();
    }
    this.#peeked = start;
    return start.slice(0, length);
  }

  /** The next piece, or nothing at the end. */
  async read(): Promise<string | undefined> {
    const peeked = this.#peeked;
    this.#peeked = "";
    if (peeked !== "") return peeked;
    try {
      const bytes = (await this.#response.read()).value;
      this.size += bytes?.length ?? 0;
      return bytes && this.#decoder.decode(bytes, { stream: true });
    } catch (error) {
      throw connectionError(error, this.url);
    }
  }

  /** Leaves a body that has said all that matters. Its end is waited for, so that its connection can be used again. */
  leave(): void {
    const overdue = setTimeout(() => this.close(), END_WAIT_MS);
    const close = (): void => {
      clearTimeout(overdue);
      this.close();
    };
    this.read().then(close, close);
  }

  /** Closes the connection where the body has not ended. */
  close(): void {
    this.#response.close();
  }
}

async function readUpTo(body: BodyReader, limit: number): Promise<{ text: string; isWhole: boolean }> {
  let text = "";
  for (let piece = await body.read(); piece !== undefined; piece = await body.read()) {
    text += piece;
    if (body.size <= limit) continue;
    body.close();
    return { text, isWhole: false };
  }
  return { text, isWhole: true };
}

/** The start of a body, where the rest would say nothing more. */
export async function readStart(response: HttpResponse, limit: number): Promise<string> {
  return (await readUpTo(new BodyReader(response), limit).catch(() => ({ text: "" }))).text;
}

export async function readWhole(body: BodyReader, limit: number, what: string): Promise<string> {
  const { text, isWhole } = await readUpTo(body, limit);
  if (isWhole) return text;
  throw tooLarge(what, body.url, limit);
}

export function tooLarge(what: string, url: string, limit: number): AgentResponseError {
  return new AgentResponseError(`${what} from ${shownUrl(url)} is too large: the limit is ${inMebibytes(limit)}.`);
}

/** Gives `undefined` for what is not JSON. The peer has done its work, so a long number keeps its digits as a string. */
export function parseJson(text: string): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return undefined;
  }
}
