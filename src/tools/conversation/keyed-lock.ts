/** Runs work one at a time for each key. A key is held only while there is work for it. */
export class KeyedLock {
  readonly #tails = new Map<unknown, Promise<unknown>>();

  get size(): number {
    return this.#tails.size;
  }

  async run<T>(key: unknown, work: () => Promise<T>): Promise<T> {
    const mine = (this.#tails.get(key) ?? Promise.resolve()).then(work, work);
    this.#tails.set(key, mine);
    try {
      return await mine;
    } finally {
      if (this.#tails.get(key) === mine) this.#tails.delete(key);
    }
  }
}

/** Shared by all tools, since a served agent makes its tools anew for each turn. */
export const conversationLocks = new KeyedLock();
