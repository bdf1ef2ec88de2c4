import { LRUCache } from "lru-cache";
import { credentialKeysIn, envNamesIn, readEnv, replaceReferences } from "../../util/env.ts";
import { ConfigError, CredentialOriginError } from "../../util/errors/index.ts";
import { looksSecret, looksSecretSetting } from "../../util/literal-secrets.ts";
import { MIN_SECRET_IN_RESULT, SecretMask, SHORT_SECRET_LENGTH } from "../../util/secret-mask.ts";
import type { CredentialStore, Fetch, OAuthClientCredentials, RemoteAgentOptions } from "../types.ts";
import { parseAgentUrl } from "./agent-url.ts";
import { accessToken, forgetAccessToken } from "./oauth.ts";
import { idOfFetch } from "./own-fetch.ts";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** The value of each `${credential:key}` in a text. */
export async function storedValues(written: string, store: CredentialStore | undefined): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const key of credentialKeysIn(written)) {
    if (!store) throw new ConfigError(`\${credential:${key}} needs the option \`credentialStore\`.`);
    const value = await store.get(key);
    if (value === undefined) throw new ConfigError(`The credential store has nothing under "${key}".`);
    values.set(key, value);
  }
  return values;
}

/** Expands each reference, and has `mask` put it back wherever its value shows. */
export function expandMasking(written: string, stored: Map<string, string>, mask: SecretMask): string {
  if (!written.includes("${")) return written;
  const remember = (value: string, reference: string): string => {
    // A variable may also hold a port or a version. A short one is masked only where it is used as a secret.
    if (value.trim().length >= SHORT_SECRET_LENGTH) mask.add(value, reference);
    return value;
  };
  return replaceReferences(
    written,
    (name) => remember(readEnv(name), `\${${name}}`),
    (key) => remember(stored.get(key) ?? "", `\${credential:${key}}`),
  );
}

export function otherOriginError(url: URL, subject: string, remedy: string): CredentialOriginError {
  return new CredentialOriginError(
    `${subject} on another origin (${url.origin}). Credentials stay with the origin they were set for. ${remedy}`,
  );
}

/** Checking the URLs and headers, and working out the masks, would be a fifth of each call. */
const checked = new LRUCache<string, Credentials>({
  max: 256,
  maxSize: 1024 * 1024,
  sizeCalculation: (_, key) => key.length,
});

/** What the host wrote, expanded: where the agent is, what to show it, and which origins may see that. */
export class Credentials {
  /** Where to look for the card. */
  readonly agentUrl: URL;
  readonly endpoint: URL | undefined;
  readonly fetch: Fetch | undefined;
  readonly areSet: boolean;
  /** Tells one agent and set of credentials from another, for caches. It holds secrets. */
  readonly identity: string;
  /** Everything here that decides which endpoints may be called. */
  readonly scope: string;
  /** Knows every secret of this call. */
  readonly mask = new SecretMask();
  /** Only the tokens, keys and passwords. These are masked in a successful answer too, since a run stores it. */
  readonly secrets = new SecretMask();
  readonly #headers: Record<string, string> = {};
  readonly #oauth: OAuthClientCredentials | undefined;
  readonly #origins: string[];
  readonly #plainTextHosts = new Set<string>();
  readonly #stored: Map<string, string>;

  /** References are read for each call, so that a changed secret takes effect at once. */
  static async resolve(options: RemoteAgentOptions): Promise<Credentials> {
    const { url, runUrl, endpoint = "", headers = {}, oauth, credentialStore, fetch } = options;
    const written = [url, endpoint, ...Object.values(headers), ...Object.values(oauth ?? {})].join("\n");
    const stored = await storedValues(written, credentialStore);
    // Its masks gather every token that it is given, so it is not kept.
    if (oauth) return new Credentials(options, stored);
    const values = written.includes("${") && [envNamesIn(written).map(readEnv), [...stored.values()]];
    const key = JSON.stringify([url, runUrl, endpoint, Object.entries(headers), values, idOfFetch(fetch)]);
    let credentials = checked.get(key);
    if (!credentials) {
      credentials = new Credentials(options, stored);
      checked.set(key, credentials);
    }
    return credentials;
  }

  private constructor(options: RemoteAgentOptions, stored: Map<string, string>) {
    const { url, runUrl, endpoint, headers = {}, oauth } = options;
    this.fetch = options.fetch;
    this.#stored = stored;
    const hostUrl = url === "" && runUrl !== undefined ? undefined : this.#agentUrl(url, "The agent's URL");
    this.endpoint = endpoint ? this.#agentUrl(endpoint, "`endpoint`") : undefined;
    this.#origins = [hostUrl?.origin, this.endpoint?.origin].filter((origin) => origin !== undefined);
    for (const [name, value] of Object.entries(headers)) this.#addHeader(name, this.#expand(value).trim());
    this.#oauth = oauth && this.#expandGrant(oauth);
    this.agentUrl = runUrl === undefined ? (hostUrl as URL) : parseAgentUrl(runUrl, "The agent's URL");
    this.areSet = this.#oauth !== undefined || Object.keys(this.#headers).length > 0;
    this.identity = JSON.stringify([this.agentUrl.href, this.#headers, this.#oauth, idOfFetch(this.fetch)]);
    this.scope = `${this.agentUrl.href} ${this.endpoint?.href} ${this.areSet ? this.#origins : ""} ${[...this.#plainTextHosts]}`;
    this.assertAllows(this.agentUrl, "This run's agentUrl is", "Write it in `defaults.agentUrl` to trust it.");
  }

  allows(url: URL): boolean {
    return !this.areSet || this.#origins.includes(url.origin);
  }

  /** Whether the host itself wrote `http://` before the URL's host name. */
  allowsPlainText({ hostname }: URL): boolean {
    return this.#plainTextHosts.has(hostname);
  }

  assertAllows(url: URL, subject: string, remedy: string): void {
    if (!this.allows(url)) throw otherOriginError(url, subject, remedy);
  }

  async headers(signal: AbortSignal): Promise<Record<string, string>> {
    if (!this.#oauth) return this.#headers;
    const token = await accessToken(this.#oauth, this.mask, signal, this.fetch);
    this.#hide(token);
    return { ...this.#headers, authorization: `Bearer ${token}` };
  }

  /** Drops the token in headers that the peer refused. False where no other can be had. */
  renew(refused: Record<string, string>): boolean {
    if (this.#oauth) forgetAccessToken(this.#oauth, refused.authorization?.slice("Bearer ".length), this.fetch);
    return this.#oauth !== undefined;
  }

  #hide(secret: string): void {
    this.mask.add(secret);
    if (secret.length >= MIN_SECRET_IN_RESULT) this.secrets.add(secret, this.mask.text(secret));
  }

  /** An answer may rightly repeat a value that only looks secret, such as that of `X-Session-Id`. */
  #hideIfSecret(name: string, value: string, secret: string): void {
    if (!looksSecret(name, value)) return;
    if (looksSecretSetting(name)) this.#hide(secret);
    else this.mask.add(secret);
  }

  #expand(written: string): string {
    return expandMasking(written, this.#stored, this.mask);
  }

  #agentUrl(written: string, what: string): URL {
    const expanded = this.#expand(written);
    const url = this.#url(expanded, what);
    if (/^\W*http:/i.test(expanded)) this.#plainTextHosts.add(url.hostname);
    return url;
  }

  #url(expanded: string, what: string): URL {
    try {
      const url = parseAgentUrl(expanded, what);
      for (const [name, value] of url.search ? url.searchParams : []) this.#hideIfSecret(name, value, value);
      if (url.username || url.password) this.#moveUserToHeader(url);
      return url;
    } catch (error) {
      throw new ConfigError(this.mask.text((error as Error).message));
    }
  }

  #moveUserToHeader(url: URL): void {
    const bytes = (encoded: string): string =>
      encoded.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    this.#hide(bytes(url.password));
    this.#addHeader("authorization", `Basic ${btoa(bytes(`${url.username}:${url.password}`))}`);
    url.username = "";
    url.password = "";
  }

  #addHeader(name: string, value: string): void {
    // Checked here because fetch would quote the value in its own error.
    if (!HEADER_NAME.test(name)) throw new ConfigError("A header's name has a character that HTTP does not allow.");
    if (!HEADER_VALUE.test(value)) {
      throw new ConfigError(`The header ${name} has a line break or another character that HTTP does not allow.`);
    }
    this.#hideIfSecret(name, value, value.replace(/^[A-Za-z]+ +/, ""));
    this.#headers[name.toLowerCase()] = value;
  }

  #expandGrant({ tokenUrl, clientId, clientSecret, scope, audience }: OAuthClientCredentials): OAuthClientCredentials {
    if (!tokenUrl || !clientId || typeof clientSecret !== "string") {
      throw new ConfigError("`oauth` needs `tokenUrl`, `clientId` and `clientSecret`.");
    }
    const grant = {
      tokenUrl: this.#url(this.#expand(tokenUrl), "`oauth.tokenUrl`").href,
      clientId: this.#expand(clientId),
      clientSecret: this.#expand(clientSecret),
      ...(scope && { scope: this.#expand(scope) }),
      ...(audience && { audience: this.#expand(audience) }),
    };
    this.#hide(grant.clientSecret);
    return grant;
  }
}
