// A peer may quote the credentials that it was shown.
import type { SecretMask } from "../../util/secret-mask.ts";
import { StreamedText, type TextWriter } from "../../util/text-writer.ts";
import type { Reply } from "../types.ts";

/** Ids are kept, since they go back to the peer. */
export function maskedReply(reply: Reply, mask: SecretMask): Reply {
  const masked = {
    ...reply,
    text: mask.json(reply.text),
    statusText: mask.json(reply.statusText),
    data: mask.json(reply.data),
    dataParts: mask.json(reply.dataParts),
    files: mask.json(reply.files),
    outputs: mask.json(reply.outputs),
    statusMetadata: mask.json(reply.statusMetadata),
  };
  if (!reply.question) return masked;
  const { id, peer, ...shown } = reply.question;
  return { ...masked, question: { id, ...mask.json(shown), peer } };
}

/** Masks streamed text, also where a secret is split between chunks. */
export class MaskedText implements TextWriter {
  readonly #shown: StreamedText;
  readonly #mask: SecretMask;
  #maskChunk: (chunk: string) => string;
  #text = "";

  constructor(target: TextWriter, mask: SecretMask) {
    this.#shown = new StreamedText(target);
    this.#mask = mask;
    this.#maskChunk = mask.stream();
  }

  append(delta: string): void {
    this.#text += delta;
    this.#shown.append(this.#maskChunk(delta));
  }

  replace(text: string): void {
    this.#text = text;
    this.#maskChunk = this.#mask.stream();
    this.#shown.replace(this.#maskChunk(text));
  }

  /** Passes on the text that was held back as the possible start of a secret. */
  end(): void {
    this.#shown.replace(this.#mask.text(this.#text));
  }
}
