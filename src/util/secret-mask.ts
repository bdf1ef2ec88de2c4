import { isJsonObject } from "./json.ts";

/** A shorter secret is masked only where it is a whole word, since it would be found inside ordinary words too. */
export const SHORT_SECRET_LENGTH = 4;

/** Masking a shorter value in a result would garble ordinary words and numbers. */
export const MIN_SECRET_IN_RESULT = 8;

// A dot inside a word counts, so that the secret "1" is not found in "127.0.0.1".
const WORD = /\w+(?:\.\w+)*/g;

/**
 * Hides known secrets in what is shown or logged, as when a peer quotes a token back.
 *
 * @example
 * new SecretMask().add("hunter2", "${PASSWORD}").text("bad password hunter2"); // "bad password ${PASSWORD}"
 */
export class SecretMask {
  readonly #labels = new Map<string, string>();
  /** Worked out on first use: most calls never mask anything. */
  #cachedSpellings: [spelling: string, label: string][] | undefined;

  /** A secret keeps the first label that it was given. */
  add(secret: string, label = "***"): this {
    const trimmed = secret.trim();
    if (trimmed === "" || this.#labels.has(trimmed)) return this;
    this.#labels.set(trimmed, label);
    this.#cachedSpellings = undefined;
    return this;
  }

  text(text: string): string {
    let masked = text;
    for (const [secret, label] of this.#spellings) {
      if (!masked.includes(secret)) continue;
      const isShortWord = secret.length < SHORT_SECRET_LENGTH && /^\w+$/.test(secret);
      masked = isShortWord
        ? masked.replace(WORD, (word) => (word === secret ? label : word))
        : masked.replaceAll(secret, () => label);
    }
    return masked;
  }

  /** Masks each string and each key, at any depth. */
  json<T>(value: T): T {
    if (this.#labels.size === 0) return value;
    if (typeof value === "string") return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as T;
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)])) as T;
  }

  /** Masks a stream's chunks. Text that may be the start of a secret is held back until the next chunk. */
  stream(): (chunk: string) => string {
    let held = "";
    return (chunk) => {
      const text = this.text(held + chunk);
      const cut = Math.min(text.length, ...this.#spellings.map(([secret]) => startOfPartial(text, secret)));
      held = text.slice(cut);
      return text.slice(0, cut);
    };
  }

  /** Each secret as it is, and as a URL, a form and JSON spell it. Longest first, since one may contain another. */
  get #spellings(): [spelling: string, label: string][] {
    this.#cachedSpellings ??= [...this.#labels]
      .flatMap(([secret, label]) => spellingsOf(secret).map((spelling): [string, string] => [spelling, label]))
      .sort(([a], [b]) => b.length - a.length);
    return this.#cachedSpellings;
  }
}

function spellingsOf(secret: string): string[] {
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  return [...new Set([secret, encodeURIComponent(secret.toWellFormed()), inForm, JSON.stringify(secret).slice(1, -1)])];
}

function startOfPartial(text: string, secret: string): number {
  for (let start = Math.max(0, text.length - secret.length + 1); start < text.length; start++) {
    if (text[start] === secret[0] && secret.startsWith(text.slice(start))) return start;
  }
  return text.length;
}
