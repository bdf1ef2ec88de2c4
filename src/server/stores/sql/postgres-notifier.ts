import { sql } from "kysely";
import { auditTime, buffer, concatMap, defer, retry, Subject, type Subscription } from "rxjs";
import type { Write } from "../store.ts";
import { type AgentWrite, changesTask } from "./log-writer.ts";
import { CHANNEL, payloadsOf } from "./postgres-listener.ts";
import type { Db } from "./schema.ts";

/** Whoever follows a run's steps reads them no more often than this. */
const STEPS_EVERY_MS = 100;
const RETRY_MS = 500;

/**
 * Tells the other replicas what this one has stored. A commit with a `NOTIFY` waits for every other such commit in the
 * database, so the writes of steps alone are told of afterwards, many at once.
 */
export class Notifier {
  readonly #replica: string;
  readonly #stepped = new Subject<string>();
  readonly #sending: Subscription;

  constructor(db: Db, replica: string) {
    this.#replica = replica;
    this.#sending = this.#stepped
      .pipe(
        buffer(this.#stepped.pipe(auditTime(STEPS_EVERY_MS))),
        concatMap((ids) => defer(() => this.#send(db, [...new Set(ids)], [])).pipe(retry({ delay: RETRY_MS }))),
      )
      .subscribe();
  }

  /** `queues` are those that the writes have added jobs to. */
  beforeCommit(transaction: Db, writes: AgentWrite[], queues: string[]): Promise<void> {
    // Nobody can be following a task before its first batch.
    const tasks = writes.flatMap(({ write }) => (write.version > 1 && changesTask(write) ? write.summary.id : []));
    return this.#send(transaction, tasks, queues);
  }

  afterCommit(writes: Write[]): void {
    for (const write of writes) if (!changesTask(write)) this.#stepped.next(write.summary.id);
  }

  close(): void {
    this.#sending.unsubscribe();
  }

  async #send(db: Db, tasks: string[], queues: string[]): Promise<void> {
    for (const payload of payloadsOf({ from: this.#replica, tasks, queues }))
      await sql`select pg_notify(${CHANNEL}, ${payload})`.execute(db);
  }
}
