import { bufferTime, defer, filter, type Observable, of, Subject, startWith, takeWhile } from "rxjs";
import { type Graph, idOf } from "../graph/graph.ts";
import type { Redactor } from "../server/redact.ts";
import { Refusal } from "../server/refusal.ts";
import { Conversations } from "./conversations.ts";
import { reasonOf } from "./failure.ts";
import { Questions } from "./questions.ts";
import { runWatched } from "./run-graph.ts";
import { applyRunEvent, NO_RUN, type RunEvent, type RunState, startOfRun } from "./run-state.ts";

/** The page draws once a batch, however fast the chunks come. Thirty a second looks continuous. */
export const BATCH_MS = 33;

/** Runs one canvas's graph, once at a time. A run belongs to the studio, so it outlives a reload of the page. */
export class Runner {
  #state: RunState = NO_RUN;
  #conversations = new Conversations();
  #current: { stop: AbortController; questions: Questions; ended: Promise<void> } | undefined;
  readonly #events = new Subject<RunEvent>();

  get questions(): Questions | undefined {
    return this.#current?.questions;
  }

  start(graph: Graph, continues: boolean, redactor: Redactor): void {
    if (this.#state.status === "running") throw new Refusal(409, "This graph is already running. Stop it first.");
    if (!continues) this.#conversations = new Conversations();
    const stop = new AbortController();
    const emit = (event: RunEvent): void => {
      // A node that was given up on may still speak, and must not be heard in the next run.
      if (this.#current?.stop === stop && this.#state.status === "running") this.#publish(redactor.json(event));
    };
    const questions = new Questions(emit);
    const end = (status: "done" | "failed" | "stopped", error?: string): void =>
      emit({ type: "end", status, error, canContinue: this.#conversations.begun });

    this.#publish({ type: "state", state: startOfRun(graph.tasks.map(idOf)) });
    const ended = Promise.resolve()
      .then(() => runWatched(graph, { signal: stop.signal, memory: this.#conversations, questions, redactor, emit }))
      .then(
        () => end(stop.signal.aborted ? "stopped" : "done"),
        (error) => (stop.signal.aborted ? end("stopped") : end("failed", reasonOf(error))),
      );
    this.#current = { stop, questions, ended };
  }

  async stop(): Promise<void> {
    this.#current?.stop.abort();
    await this.#current?.ended;
  }

  /** The state as it is, then what happens to it, until the run is over. */
  watch(): Observable<RunEvent[]> {
    return defer(() => {
      const now: RunEvent[] = [{ type: "state", state: this.#state }];
      if (this.#state.status !== "running") return of(now);
      return this.#events.pipe(
        takeWhile((event) => event.type !== "end", true),
        bufferTime(BATCH_MS),
        filter((batch) => batch.length > 0),
        startWith(now),
      );
    });
  }

  #publish(event: RunEvent): void {
    this.#state = applyRunEvent(this.#state, event);
    this.#events.next(event);
  }
}
