import { untilAborted } from "../until-aborted.ts";

/** Runs work one at a time for each key. A key is held only while there is work for it. */
export class KeyedLock {
  readonly #tails = new Map<unknown, Promise<unknown>>();

  get size(): number {
    return this.#tails.size;
  }

  /** The signal ends the wait for a turn, and then the work never starts. */
  run<T>(key: unknown, work: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const before = this.#tails.get(key) ?? Promise.resolve();
    const mine = (signal ? untilAborted(before, signal) : before).then(work);
    const release = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = before.then(() => mine).then(release, release);
    this.#tails.set(key, tail);
    return mine;
  }
}

/** Shared by all tools, since a served agent makes its tools anew for each turn. */
export const conversationLocks = new KeyedLock();
