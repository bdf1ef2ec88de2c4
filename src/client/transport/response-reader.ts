import { AgentConnectionError, AgentResponseError } from "../../util/errors/index.ts";
import { inStep } from "../../util/in-step.ts";
import { isJsonObject, nestsDeeperThan } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { shownUrl } from "../http/agent-url.ts";
import { BodyReader, parseJson, readStart, readWhole } from "../http/body.ts";
import type { HttpResponse } from "../http/http-response.ts";
import type { PeerHttp, PeerRequest } from "../http/peer-http.ts";
import { requestErrorOf } from "../http/request-error.ts";
import { MAX_ERROR_BYTES, MAX_NESTING } from "../limits.ts";
import { eventBatches, type Framing, jsonLines, serverSentEvents } from "./event-stream.ts";
import { readEvent } from "./read-event.ts";
import type { PeerEvent, PeerEventHandler, PeerResponse } from "./transport.ts";

const SSE_START = /^(?:data|event|id|retry)?:/;
const JSON_LINES_TYPE = /^\s*application\/(?:x-)?(?:ndjson|jsonl)/i;

/** Undefined for a body that is one JSON value. Peers answer either kind of request with either, under either type. */
function framingOf(start: string, contentType: string): Framing | undefined {
  if (SSE_START.test(start)) return serverSentEvents;
  if (JSON_LINES_TYPE.test(contentType)) return jsonLines;
  return /^\s*text\/event-stream/i.test(contentType) && !start.startsWith("{") ? serverSentEvents : undefined;
}

interface ReadOptions {
  isLegacyRest: boolean;
  /** For a whole reply, or one event of a stream. */
  maxBytes: number;
}

/** Reads one response within the size caps. An error from the peer throws. */
export class ResponseReader implements PeerResponse {
  readonly #http: PeerHttp;
  readonly #request: PeerRequest;
  readonly #response: HttpResponse;
  readonly #options: ReadOptions;

  constructor(http: PeerHttp, request: PeerRequest, response: HttpResponse, options: ReadOptions) {
    this.#http = http;
    this.#request = request;
    this.#response = response;
    this.#options = options;
  }

  async first(): Promise<PeerEvent> {
    const events: PeerEvent[] = [];
    await this.each((event) => {
      events.push(event);
      return "enough";
    });
    if (events[0]) return events[0];
    throw new AgentResponseError(`The stream from ${shownUrl(this.#response.url)} closed without an event.`);
  }

  /** A result that is no event, such as a card. Undefined if it is not JSON. */
  async json(maxBytes: number): Promise<unknown> {
    const response = this.#response;
    if (!response.ok) throw await this.#refusal();
    const text = await readWhole(new BodyReader(response), maxBytes, "The reply");
    this.#http.received("call", this.#request, response.status, text);
    const json = parseJson(text);
    if (!isJsonObject(json)) return json;
    if (json.error) throw requestErrorOf(response, text, this.#http.credentials);
    return json.result ?? json;
  }

  async each(onEvent: PeerEventHandler): Promise<void> {
    const response = this.#response;
    if (!response.ok) throw await this.#refusal();
    const body = new BodyReader(response);
    const start = await body.peek("event:".length);
    const framing = framingOf(start, response.header("content-type") ?? "");
    if (!framing) {
      onEvent(await this.#whole(body), false);
      return;
    }
    try {
      await this.#stream(body, framing, onEvent);
      body.leave();
    } catch (error) {
      body.close();
      throw error;
    }
    // Not before a read: what a peer sends just before it crashes would be lost in the pause.
    await inStep();
  }

  async #refusal(): Promise<Error> {
    const response = this.#response;
    const text = await readStart(response, MAX_ERROR_BYTES);
    this.#http.received("call", this.#request, response.status, text);
    return requestErrorOf(response, text, this.#http.credentials);
  }

  async #whole(body: BodyReader): Promise<PeerEvent> {
    const response = this.#response;
    const text = await readWhole(body, this.#options.maxBytes, "The reply");
    await inStep();
    this.#http.received("call", this.#request, response.status, text);
    const json = parseJson(text);
    const event = this.#eventIn(json, text);
    if (event) return event;
    const start = excerpt(this.#http.credentials.mask.text(text), 120) || "nothing";
    const wanted = json === undefined ? "JSON" : "an A2A task or message";
    throw new AgentResponseError(`The reply from ${shownUrl(response.url)} is not ${wanted}. It begins: ${start}`);
  }

  async #stream(body: BodyReader, framing: Framing, onEvent: PeerEventHandler): Promise<void> {
    for await (const batch of eventBatches(body, framing, this.#options.maxBytes)) {
      for (const { event: name, data } of batch) {
        this.#http.received("event", this.#request, this.#response.status, data);
        if (name === "error") throw requestErrorOf(this.#response, data, this.#http.credentials);
        const json = parseJson(data);
        // A garbled event may have held part of the answer, so the stream counts as broken. `[DONE]` and pings do not.
        if (json === undefined && /^\s*\{/.test(data)) {
          throw new AgentConnectionError(
            `The stream from ${shownUrl(this.#response.url)} was cut inside an event.`,
            false,
          );
        }
        const event = this.#eventIn(json, data);
        if (event && onEvent(event, true) === "enough") return;
      }
    }
  }

  #eventIn(json: unknown, text: string): PeerEvent | undefined {
    if (!isJsonObject(json)) return undefined;
    if (text.length > 2 * MAX_NESTING && nestsDeeperThan(MAX_NESTING, json)) {
      throw new AgentResponseError(
        `The reply from ${shownUrl(this.#response.url)} nests over ${MAX_NESTING} levels deep.`,
      );
    }
    const event = readEvent(json.result ?? json, this.#options.isLegacyRest);
    if (!event && json.error) throw requestErrorOf(this.#response, text, this.#http.credentials);
    return event;
  }
}
