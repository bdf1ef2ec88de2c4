import { finalize, firstValueFrom, fromEvent, map, merge, Observable, share } from "rxjs";

/** One piece of work for each key, however many ask at once. It stops when the last of them has given up. */
export class SharedWork<Result> {
  readonly #running = new Map<string, Observable<Result>>();

  async join(key: string, signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const givenUp = fromEvent(signal, "abort").pipe(
      map((): never => {
        throw signal.reason;
      }),
    );
    return firstValueFrom(merge(this.#running.get(key) ?? this.#start(key, work), givenUp));
  }

  #start(key: string, work: (signal: AbortSignal) => Promise<Result>): Observable<Result> {
    const shared = new Observable<Result>((subscriber) => {
      const stop = new AbortController();
      work(stop.signal).then(
        (result) => subscriber.next(result),
        (error) => subscriber.error(error),
      );
      return () => stop.abort();
    }).pipe(
      finalize(() => this.#running.delete(key)),
      share(),
    );
    this.#running.set(key, shared);
    return shared;
  }
}
