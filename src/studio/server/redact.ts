import { isJsonObject } from "../../util/json.ts";

/** A shorter value, such as a port, is no secret, and hiding it would garble numbers in results. */
const MIN_SECRET_LENGTH = 8;
/** A model's key is sent without any graph naming it. */
const IMPLIED_NAMES = ["OPENAI_API_KEY"];

/** Puts `${NAME}` back wherever its value shows on the way to the page, as when a peer echoes a token. */
export class Redactor {
  readonly #secrets: { name: string; value: string }[];

  constructor(uses: { name: string }[]) {
    this.#secrets = [...new Set([...uses.map((use) => use.name), ...IMPLIED_NAMES])]
      .map((name) => ({ name, value: process.env[name] ?? "" }))
      .filter(({ value }) => value.length >= MIN_SECRET_LENGTH)
      .sort((a, b) => b.value.length - a.value.length);
  }

  text(text: string): string {
    return this.#secrets.reduce((rest, { name, value }) => rest.replaceAll(value, () => `\${${name}}`), text);
  }

  json<T>(value: T): T {
    if (this.#secrets.length === 0) return value;
    if (typeof value === "string") return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item) => this.json(item)) as T;
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.json(item)])) as T;
  }

  /** Redacts a stream's chunks. What may be the start of a secret is held back until the next chunk settles it. */
  stream(): (chunk: string) => string {
    let held = "";
    return (chunk) => {
      const text = this.text(held + chunk);
      const cut = Math.min(text.length, ...this.#secrets.map(({ value }) => startOfPartial(text, value)));
      held = text.slice(cut);
      return text.slice(0, cut);
    };
  }
}

function startOfPartial(text: string, secret: string): number {
  for (let start = Math.max(0, text.length - secret.length + 1); start < text.length; start++) {
    if (secret.startsWith(text.slice(start))) return start;
  }
  return text.length;
}
