import { AgentConnectionError, AgentResponseError } from "../../util/errors/index.ts";
import { isJsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { shownUrl } from "../http/agent-url.ts";
import { BodyReader, parseJson, readStart, readWhole } from "../http/body.ts";
import type { PeerHttp, PeerRequest } from "../http/peer-http.ts";
import { refusalOf } from "../http/refusal.ts";
import { MAX_ERROR_BYTES, MAX_NESTING, MAX_REPLY_BYTES } from "../limits.ts";
import { eventBatches } from "./event-stream.ts";
import { type PeerEvent, readEvent } from "./read-event.ts";

function nestsWithin(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((item) => nestsWithin(item, depth - 1));
}

/** Reads one response within the size caps. A refusal throws. */
export class ReplyReader {
  readonly #http: PeerHttp;
  readonly #request: PeerRequest;
  readonly #response: Response;
  readonly #isLegacyRest: boolean;
  #body: BodyReader | undefined;

  constructor(http: PeerHttp, request: PeerRequest, response: Response, isLegacyRest: boolean) {
    this.#http = http;
    this.#request = request;
    this.#response = response;
    this.#isLegacyRest = isLegacyRest;
  }

  /** Peers answer either kind of request with either kind of response. */
  get isStream(): boolean {
    return this.#response.ok && /^\s*text\/event-stream/i.test(this.#response.headers.get("content-type") ?? "");
  }

  async only(): Promise<PeerEvent> {
    const response = this.#response;
    const text = await (response.ok
      ? readWhole(response, MAX_REPLY_BYTES, "The reply")
      : readStart(response, MAX_ERROR_BYTES));
    this.#http.received("call", this.#request, response.status, text);
    if (!response.ok) throw refusalOf(response, text, this.#http.credentials);
    const json = parseJson(text);
    const event = this.#eventIn(json, text);
    if (event) return event;
    const start = excerpt(this.#http.credentials.mask(text), 120) || "nothing";
    const wanted = json === undefined ? "JSON" : "an A2A task or message";
    throw new AgentResponseError(`The reply from ${shownUrl(response.url)} is not ${wanted}. It begins: ${start}`);
  }

  /** Hands over each event until `take` has had enough, or the stream closes. */
  async each(take: (event: PeerEvent) => "more" | "enough"): Promise<void> {
    this.#body = new BodyReader(this.#response);
    for await (const batch of eventBatches(this.#body)) {
      for (const { event: name, data } of batch) {
        this.#http.received("event", this.#request, this.#response.status, data);
        if (name === "error") throw refusalOf(this.#response, data, this.#http.credentials);
        const json = parseJson(data);
        // A garbled event may have held part of the answer, so the stream counts as broken. `[DONE]` and pings do not.
        if (json === undefined && /^\s*\{/.test(data)) {
          throw new AgentConnectionError(
            `The stream from ${shownUrl(this.#response.url)} was cut inside an event.`,
            false,
          );
        }
        const event = this.#eventIn(json, data);
        if (event && take(event) === "enough") return;
      }
    }
  }

  /** Ends `each` as though the peer had closed the stream. */
  close(): void {
    this.#body?.close();
  }

  #eventIn(json: unknown, text: string): PeerEvent | undefined {
    if (!isJsonObject(json)) return undefined;
    if (text.length > 2 * MAX_NESTING && !nestsWithin(json, MAX_NESTING)) {
      throw new AgentResponseError(
        `The reply from ${shownUrl(this.#response.url)} nests over ${MAX_NESTING} levels deep.`,
      );
    }
    const event = readEvent(json.result ?? json, this.#isLegacyRest);
    if (!event && json.error) throw refusalOf(this.#response, text, this.#http.credentials);
    return event;
  }
}
