import { LRUCache } from "lru-cache";
import type { CardInfo } from "../../util/card/types.ts";
import type { PeerHttp } from "../http/peer-http.ts";
import { SharedWork } from "../shared-work.ts";
import { type CacheHeaders, type FetchedCard, fetchCard, findCard } from "./find-card.ts";

/** For a card that says nothing of caching. One whose endpoint has gone is refreshed at once. */
const DEFAULT_FRESH_SECONDS = 300;

interface CachedCard extends FetchedCard {
  freshUntil: number;
}

const cards = new LRUCache<string, CachedCard>({
  max: 256,
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: ({ size }, key) => size + key.length,
});
const fetches = new SharedWork<CardInfo>();

// Two callers' credentials may be shown different cards, and a card is verified only for one set of keys.
const keyOf = ({ credentials, trust }: PeerHttp): string =>
  trust ? `${credentials.identity} ${JSON.stringify(trust.jwks)}` : credentials.identity;

function freshSeconds(headers: CacheHeaders): number {
  const control = headers["cache-control"] ?? "";
  if (/no-cache/i.test(control)) return 0;
  const maxAge = /(?:^|[\s,])max-age="?(\d+)/i.exec(control)?.[1];
  return maxAge === undefined ? DEFAULT_FRESH_SECONDS : Number(maxAge) - (Number(headers.age) || 0);
}

async function refetch(http: PeerHttp, key: string, signal: AbortSignal): Promise<CardInfo> {
  const known = cards.get(key);
  // A card that is no longer where it was is looked for afresh.
  const again = known && (await fetchCard(http, known.location, signal, known).catch(() => undefined));
  const fetched = again ?? (await findCard(http, signal));
  if (/no-store/i.test(fetched.headers["cache-control"] ?? "")) cards.delete(key);
  else cards.set(key, { ...fetched, freshUntil: Date.now() + 1000 * freshSeconds(fetched.headers) });
  return fetched.card;
}

/** The agent's card where it is still fresh. */
export function cachedCard(http: PeerHttp): CardInfo | undefined {
  const known = cards.get(keyOf(http));
  return known && known.freshUntil > Date.now() ? known.card : undefined;
}

/** The agent's card as it is now. Runs that ask at once share one fetch. */
export function currentCard(http: PeerHttp, signal: AbortSignal): Promise<CardInfo> {
  const key = keyOf(http);
  return fetches.join(key, signal, (stop) => refetch(http, key, stop));
}

/** For a process that knows that a card has changed, or has been asked to look again. */
export function forgetCards(): void {
  cards.clear();
}
