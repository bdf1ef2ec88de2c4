import type { StreamEvent, StreamTextDelta } from "@workglow/task-graph";

/** Where a node writes its `text` port as the answer arrives. */
export interface TextWriter {
  append(delta: string): void;
  /** Takes back what was written: this is the whole text so far. */
  replace(text: string): void;
}

/** Turns writes into Workglow's stream events, so that the stream and the final output always agree. */
export class TextStream<Output extends { text?: string }> implements TextWriter {
  #queue: StreamEvent<Output>[] = [];
  #deltas: StreamTextDelta[] = [];
  #written = "";
  #replaced = false;
  #wake: (() => void) | undefined;

  append(delta: string): void {
    if (delta === "") return;
    const event: StreamTextDelta = { type: "text-delta", port: "text", textDelta: delta };
    this.#written += delta;
    this.#deltas.push(event);
    this.#push(event);
  }

  replace(text: string): void {
    if (text.startsWith(this.#written)) {
      this.append(text.slice(this.#written.length));
      return;
    }
    // A downstream node replays the buffered deltas only after the stream ends, and Workglow lets their sum win over
    // the output. So those are corrected in place, and whoever listens live gets a snapshot.
    const unsent = new Set<unknown>(this.#queue);
    const first = this.#deltas[0];
    for (const delta of this.#deltas) delta.textDelta = delta === first ? text : "";
    this.#queue = unsent.has(first) && first ? [first] : [];
    this.#deltas.length = 1;
    this.#written = text;
    this.#replaced = true;
    this.#push({ type: "snapshot", data: { text } as Output });
  }

  /** The events of one run, ending with its output. */
  async *events(outcome: Promise<Output>): AsyncGenerator<StreamEvent<Output>> {
    let settled = false;
    const settle = (): void => {
      settled = true;
      this.#wake?.();
    };
    outcome.then((output) => this.#finish(output)).then(settle, settle);
    while (!settled || this.#queue.length > 0) {
      if (this.#queue.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
      const batch = this.#queue;
      this.#queue = [];
      yield* batch;
    }
    await outcome;
  }

  #finish(output: Output): void {
    this.replace(output.text ?? "");
    // A wire prefers the last snapshot to the finish event, so the last one must be whole.
    if (this.#replaced) this.#push({ type: "snapshot", data: output });
    this.#push({ type: "finish", data: output });
  }

  #push(event: StreamEvent<Output>): void {
    this.#queue.push(event);
    this.#wake?.();
  }
}
