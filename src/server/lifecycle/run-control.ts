import type { Message, Part } from "@a2a-js/sdk";
import { TaskNotCancelableError } from "@a2a-js/sdk/errors";
import { Observable } from "rxjs";
import type { AnswerNote } from "../../run/index.ts";
import type { RunStore, StoredReceipt } from "../stores/store.ts";
import type { Head } from "../task-log/head.ts";
import { type NewRun, openRun } from "./requests/open-run.ts";
import { storeAnswer } from "./turns/answers.ts";
import { cancelTask } from "./turns/cancel.ts";
import type { Scheduler } from "./turns/scheduler.ts";
import type { Observer, TaskWriter } from "./writer/task-writer.ts";

export interface AnswerChange {
  parts: Part[];
  replaces: boolean;
}

export interface TaskSnapshot {
  owner: string;
  head: Head;
  version: number;
  /** This process stored the task's end while it was followed. */
  hasJustEnded: boolean;
}

/** What the host, as opposed to a caller, can do with any run of this agent. */
export class RunControl {
  readonly store: RunStore;
  readonly #scheduler: Scheduler;

  constructor(scheduler: Scheduler, store: RunStore) {
    this.#scheduler = scheduler;
    this.store = store;
  }

  open(run: NewRun): Promise<Head | undefined> {
    return openRun(this.#scheduler, run);
  }

  async readReceipt(key: string): Promise<StoredReceipt | undefined> {
    const { tasks } = this.#scheduler.replica;
    return tasks.orUnavailable(Promise.resolve(tasks.store.readReceipt?.(key)));
  }

  async agentOf(id: string): Promise<string | undefined> {
    const { tasks, database } = this.#scheduler.replica;
    return database && tasks.orUnavailable(database.agentOf(id));
  }

  async read(
    id: string,
  ): Promise<
    { owner: string; contextId: string; head: Head; version: number; message: Message | undefined } | undefined
  > {
    let found: Awaited<ReturnType<RunControl["read"]>>;
    await this.#scheduler.replica.tasks.useIfFound(id, undefined, ({ owner, contextId, record }) => {
      found = { owner, contextId, head: record.head, version: record.version, message: record.task.history[0] };
    });
    return found;
  }

  /** Does nothing to a run that has ended. */
  async cancel(id: string, by: string | undefined): Promise<void> {
    await this.#use(id, (task) => cancelTask(this.#scheduler, task, by)).catch((error) => {
      if (!(error instanceof TaskNotCancelableError)) throw error;
    });
  }

  /** Ends the sleep of the step at `path`, whether the run is parked, about to park or running. */
  wake(id: string, path: string): Promise<void> {
    return this.#use(id, async (task) => {
      await task.commit([{ kind: "woken", path }]);
      await this.#scheduler.resumeIfDue(task);
    });
  }

  /** Resolves to false if the question is not open. */
  answer(id: string, answer: AnswerNote): Promise<boolean> {
    return this.#use(id, async (task) => {
      const isStored = await storeAnswer(this.store, task, answer);
      if (isStored) this.#scheduler.resumeLater(task);
      return isStored;
    });
  }

  /** Gives the task as it stood when `holds` first did. */
  until(id: string, holds: (head: Head, version: number) => boolean): Promise<TaskSnapshot> {
    const follow = (task: TaskWriter): Promise<TaskSnapshot> => {
      const { promise, resolve, reject } = Promise.withResolvers<TaskSnapshot>();
      const wasOpen = !task.hasEndedHere;
      function check(): void {
        const { head, version } = task.record;
        if (holds(head, version))
          resolve({ owner: task.owner, head, version, hasJustEnded: wasOpen && task.hasEndedHere });
      }
      const stop = this.#observe(task, { onBatch: check, onClose: reject });
      check();
      return promise.finally(stop);
    };
    // Nothing need be read to wait for a task that is being followed already.
    const open = this.#scheduler.replica.tasks.find(id);
    const isAhead = open && this.#isRunHere(open) && !holds(open.record.head, open.record.version);
    return isAhead ? follow(open) : this.#use(id, follow);
  }

  /** Emits the answer as it stands, and then once for each batch of the task's log, with that batch's chunks. */
  changes(id: string): Observable<AnswerChange[]> {
    return new Observable((subscriber) => {
      let chunks: AnswerChange[] = [];
      const follow = (task: TaskWriter): void => {
        const stop = this.#observe(task, {
          onEntry(entry) {
            if (entry.kind !== "event" || entry.payload.$case !== "artifactUpdate") return;
            chunks.push({ parts: entry.payload.value.artifact?.parts ?? [], replaces: !entry.payload.value.append });
          },
          onBatch() {
            subscriber.next(chunks);
            chunks = [];
          },
          onClose: (error) => subscriber.error(error),
        });
        subscriber.add(stop);
        subscriber.next(task.record.task.artifacts.map(({ parts }) => ({ parts, replaces: true })));
      };
      this.#use(id, follow).catch((error) => subscriber.error(error));
    });
  }

  #observe(task: TaskWriter, observer: Observer): () => void {
    const { tasks, database } = this.#scheduler.replica;
    const allowEviction = tasks.store.hold?.(task.taskId);
    task.observe(observer);
    // Another replica may have written since the read, while this one was not yet listening for the task.
    if (database && !this.#isRunHere(task)) task.markStale();
    return () => {
      allowEviction?.();
      task.unobserve(observer);
    };
  }

  /** The record alone does not show this: it may have been read just before the turn ended. */
  #isRunHere(task: TaskWriter): boolean {
    const [ticket] = task.record.head.turns;
    return (
      ticket?.stage === "started" &&
      this.#scheduler.turnsOf(task).some((turn) => turn.task === task && turn.owns(ticket))
    );
  }

  #use<T>(id: string, work: (task: TaskWriter) => T | Promise<T>): Promise<T> {
    return this.#scheduler.replica.tasks.use(id, undefined, work);
  }
}
