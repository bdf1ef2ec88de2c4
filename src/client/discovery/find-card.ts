import type { CardInfo } from "../../util/card/types.ts";
import {
  type A2AClientError,
  AgentCardError,
  AgentConnectionError,
  AgentRequestError,
  CardSignatureError,
} from "../../util/errors/index.ts";
import { excerpt } from "../../util/printable.ts";
import { shownUrl } from "../http/agent-url.ts";
import { BodyReader, parseJson, readStart, readWhole } from "../http/body.ts";
import type { HttpResponse } from "../http/http-response.ts";
import { TokenEndpointError } from "../http/oauth.ts";
import { inBrowser, type PeerHttp, type PeerRequest } from "../http/peer-http.ts";
import { requestErrorOf } from "../http/request-error.ts";
import { MAX_CARD_BYTES, MAX_ERROR_BYTES } from "../limits.ts";
import { isTransient, type RetryPolicy, retryRead } from "../retry.ts";
import { type CardLocation, cardLocations, servesPath } from "./card-urls.ts";
import { readCard } from "./read-card.ts";

const CACHE_HEADERS = ["etag", "cache-control", "age"] as const;

export type CacheHeaders = Partial<Record<(typeof CACHE_HEADERS)[number], string>>;

export interface FetchedCard {
  card: CardInfo;
  location: CardLocation;
  headers: CacheHeaders;
  size: number;
}

// Someone is waiting to learn that a URL is wrong, so a refused connection is not tried again.
const CARD_RETRIES: RetryPolicy = {
  attempts: 3,
  longestWait: 200,
  shouldRetry: (error) => isTransient(error) && !(error instanceof AgentConnectionError && error.neverSent),
};

function cacheHeadersOf(response: HttpResponse): CacheHeaders {
  return Object.fromEntries(CACHE_HEADERS.map((name) => [name, response.header(name)]).filter(([, value]) => value));
}

async function fetchOnce(
  http: PeerHttp,
  location: CardLocation,
  signal: AbortSignal,
  known?: FetchedCard,
): Promise<FetchedCard> {
  const etag = known?.headers.etag;
  const headers = { accept: "application/json", "a2a-version": "1.0", ...(etag && { "if-none-match": etag }) };
  const request: PeerRequest = { kind: "card", url: location.url, method: "GET", headers, signal };
  const response = await http.fetch(request);
  if (known && response.status === 304) {
    response.close();
    return { ...known, headers: { ...known.headers, ...cacheHeadersOf(response) } };
  }
  const text = await (response.ok
    ? readWhole(new BodyReader(response), MAX_CARD_BYTES, "The card")
    : readStart(response, MAX_ERROR_BYTES));
  http.received("card", request, response.status, text);
  if (!response.ok) throw requestErrorOf(response, text, http.credentials);
  const json = parseJson(text);
  if (json === undefined) throw new AgentCardError("not JSON");
  const card = await readCard(json, response.url, http.trust);
  if (location.mustServe !== undefined && !servesPath(card, location.mustServe)) {
    throw new AgentCardError(`the card of "${excerpt(card.name, 40)}", which names no endpoint under that path`);
  }
  return { card, location, headers: cacheHeadersOf(response), size: text.length };
}

/** Fetches the card at one place. With `known`, an unchanged card is not sent again. */
export function fetchCard(
  http: PeerHttp,
  location: CardLocation,
  signal: AbortSignal,
  known?: FetchedCard,
): Promise<FetchedCard> {
  return retryRead(() => fetchOnce(http, location, signal, known), CARD_RETRIES, signal);
}

type Miss = [url: URL, error: A2AClientError];

/** Whether an error says only that the card is not at that place. */
function isMiss(error: unknown): error is A2AClientError {
  // To a page, a 404 without CORS headers looks like a failed connection.
  if (error instanceof AgentConnectionError) return inBrowser();
  return (
    error instanceof AgentCardError || (error instanceof AgentRequestError && !(error instanceof TokenEndpointError))
  );
}

function notFound(given: URL, misses: Miss[]): Error {
  const refused = misses.find(([, error]) => error instanceof CardSignatureError);
  if (refused) return refused[1];
  const lines = misses.map(
    ([url, error]) => `\n  ${excerpt(url.pathname, 120)}: ${error.status ? `HTTP ${error.status}` : error.message}`,
  );
  const tried = `Tried at ${given.origin}:${lines.join("")}`;
  const statuses = misses.map(([, error]) => error.status ?? 0);
  const locked = misses.find(([, { status }]) => status === 401 || status === 403)?.[1];
  if (locked) {
    return new AgentRequestError(`The card needs credentials that it accepts. ${locked.message} ${tried}`, {
      status: locked.status,
    });
  }
  if (misses.every(([, error]) => error instanceof AgentConnectionError)) {
    return new AgentConnectionError(`${shownUrl(given)} is down, or does not allow this page's origin (CORS).`, false);
  }
  const status = statuses.find((status) => status > 404 && status !== 405) ?? (statuses[0] || undefined);
  return new AgentCardError(`No Agent Card was found for ${shownUrl(given)}. ${tried}`, { status });
}

/** Looks in each place where the agent's card may be. */
export async function findCard(http: PeerHttp, signal: AbortSignal): Promise<FetchedCard> {
  const given = http.credentials.agentUrl;
  const misses: Miss[] = [];
  for (const location of cardLocations(given)) {
    try {
      return await fetchCard(http, location, signal);
    } catch (error) {
      if (!isMiss(error)) throw error;
      misses.push([location.url, error]);
    }
  }
  throw notFound(given, misses);
}
