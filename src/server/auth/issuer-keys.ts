import { createLocalJWKSet, createRemoteJWKSet, customFetch, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import { sendRequest } from "../../client/http/send-request.ts";
import type { Logger } from "../../util/logger.ts";

/** A key that the issuer has withdrawn works for this long at most, while the issuer answers. */
const FRESH_MS = 10 * 60_000;
/** Long enough to outlast an issuer's outage. A withdrawn key can go unnoticed for as long. */
const USABLE_MS = 6 * 60 * 60_000;
/** Anyone can send a token with an unknown key, which must not become a request to the issuer each time. */
const COOLDOWN_MS = 30_000;

export interface IssuerKeys {
  readonly find: JWTVerifyGetKey;
  /** Looks for new keys, unless it has just done so. Rejects if the issuer does not answer. */
  refresh(): Promise<void>;
}

export function issuerKeys(jwks: URL | JSONWebKeySet, logger: Logger): IssuerKeys {
  return jwks instanceof URL ? new RemoteKeys(jwks, logger) : { find: createLocalJWKSet(jwks), async refresh() {} };
}

/** jose fetches and holds the keys. It would drop them once they are old, so when to fetch is decided here. */
class RemoteKeys implements IssuerKeys {
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;
  readonly #logger: Logger;
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #lastFetch: { readonly at: number; readonly done: Promise<void> } | undefined;
  #isDown = false;

  constructor(url: URL, logger: Logger) {
    const never = Number.POSITIVE_INFINITY;
    this.#keys = createRemoteJWKSet(url, {
      cacheMaxAge: never,
      cooldownDuration: never,
      [customFetch]: async (_, request) =>
        (await sendRequest(url, { ...request, headers: Object.fromEntries(request.headers) })).toResponse(),
    });
    this.#logger = logger;
  }

  readonly find: JWTVerifyGetKey = async (header, token) => {
    const age = Date.now() - this.#fetchedAt;
    if (age > USABLE_MS) await this.#fetch();
    else if (age > FRESH_MS) {
      const refreshed = this.refresh().catch(() => {});
      // An issuer that is known to be down must not hold up each caller until its timeout.
      if (!this.#isDown) await refreshed;
    }
    return this.#keys(header, token);
  };

  refresh(): Promise<void> {
    const last = this.#lastFetch;
    if (last && Date.now() - last.at < COOLDOWN_MS) return last.done;
    const done = this.#fetch();
    done.catch((error) => {
      const until = new Date(this.#fetchedAt + USABLE_MS).toISOString();
      this.#logger.warn("The issuer's keys could not be read, so the last ones are used", { error, until });
    });
    return done;
  }

  #fetch(): Promise<void> {
    const done = this.#keys.reload().then(
      () => {
        this.#fetchedAt = Date.now();
        this.#isDown = false;
      },
      (error) => {
        this.#isDown = true;
        throw error;
      },
    );
    this.#lastFetch = { at: Date.now(), done };
    return done;
  }
}
