import type { ContextMemory } from "../../util/context-memory.ts";

/** What a canvas's agents and models remember from one run to the next, as a served graph's do for a caller. */
export class Conversations implements ContextMemory {
  readonly #entries = new Map<string, unknown[]>();

  get begun(): boolean {
    return this.#entries.size > 0;
  }

  async read(key: string): Promise<unknown[]> {
    return this.#entries.get(key) ?? [];
  }

  async append(key: string, entry: unknown): Promise<void> {
    this.#entries.set(key, [...(this.#entries.get(key) ?? []), entry]);
  }

  async replace(key: string, entry: unknown): Promise<void> {
    this.#entries.set(key, [entry]);
  }
}
