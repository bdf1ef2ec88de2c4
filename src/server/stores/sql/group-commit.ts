import { InDoubtError, ReceiptTakenError, UnstorableError, type Write } from "../store.ts";
import { encodeEntries } from "./codec.ts";
import { JournalWriter } from "./journal-writer.ts";
import { type AgentWrite, type Encoded, LogWriter } from "./log-writer.ts";
import type { Db } from "./schema.ts";
import { deleteReceipts, insertReceipts } from "./sql-receipts.ts";

/** Keeps a statement's parameters, and the ids in one notification, within what the databases take. */
const MAX_GROUP = 128;
/** A statement too long to send within a query's time would fail, with the same writes, each time that it is tried. */
const MAX_GROUP_LENGTH = 4 * 1024 * 1024;

export interface GroupCommitOptions {
  readonly db: Db;
  readonly replica: string;
  /** Runs in the transaction, for the writes that it stores. */
  readonly beforeCommit?: (transaction: Db, writes: AgentWrite[]) => Promise<void>;
  readonly afterCommit?: (writes: Write[]) => void;
  /** Whether a commit that failed with this error surely stored nothing. */
  readonly isRolledBack?: (error: unknown) => boolean;
  /** Whether a statement failed for the values that it was given. */
  readonly isDataError: (error: unknown) => boolean;
}

type Waiting = Encoded & PromiseWithResolvers<boolean>;

interface Outcome {
  readonly stored: Set<Write>;
  /** The receipts' keys that each write found taken. */
  readonly taken: Map<Write, string[]>;
}

function encode(write: Write, agent: string): Encoded {
  return { write, agent, entries: encodeEntries(write.entries) };
}

/** Stores the writes of many tasks in one transaction, so that they share its wait for the disk. */
export class GroupCommit {
  /** The last commit's error and time, if it failed. */
  failure: { readonly error: unknown; readonly at: number } | undefined;
  readonly #options: GroupCommitOptions;
  readonly #log: LogWriter;
  readonly #journals = new JournalWriter();
  readonly #inDoubt = new WeakSet<Write>();
  #waiting: Waiting[] = [];
  #busy = false;

  constructor(options: GroupCommitOptions) {
    this.#options = options;
    this.#log = new LogWriter(options.replica);
  }

  append(write: Write, agent: string): Promise<boolean> {
    const waiting = { ...encode(write, agent), ...Promise.withResolvers<boolean>() };
    this.#waiting.push(waiting);
    if (!this.#busy) this.#schedule();
    return waiting.promise;
  }

  /** After the event loop has read the waiting requests, whose writes can then join. */
  #schedule(): void {
    this.#busy = this.#waiting.length > 0;
    if (this.#busy) setImmediate(() => this.#commit(this.#takeGroup()).then(() => this.#schedule()));
  }

  #takeGroup(): Waiting[] {
    let count = 0;
    let length = 0;
    for (const { entries, write } of this.#waiting) {
      length += entries.length;
      for (const { values } of write.journal ?? []) for (const [, text] of values) length += text.length;
      if (++count === MAX_GROUP || length >= MAX_GROUP_LENGTH) break;
    }
    // In one order on every replica, so that two groups cannot each wait for the other's rows.
    return this.#waiting.splice(0, count).sort((a, b) => (a.write.summary.id < b.write.summary.id ? -1 : 1));
  }

  async #commit(group: Waiting[]): Promise<void> {
    let stored: Set<Write> | undefined;
    try {
      const { taken } = await this.#options.db.transaction().execute(async (transaction) => {
        const outcome = await this.#store(transaction, group);
        stored = outcome.stored;
        return outcome;
      });
      this.failure = undefined;
      const committed = [...(stored ?? [])];
      this.#journals.noteCommitted(committed);
      this.#options.afterCommit?.(committed);
      for (const { write, resolve, reject } of group) {
        const keys = taken.get(write);
        if (keys && !stored?.has(write)) reject(new ReceiptTakenError(keys));
        else resolve(stored?.has(write) === true);
      }
    } catch (error) {
      const isDataError = error instanceof UnstorableError || this.#options.isDataError(error);
      if (isDataError && !stored) return this.#isolate(group, error);
      this.failure = { error, at: Date.now() };
      if (this.#options.isRolledBack?.(error)) stored = undefined;
      for (const { write, reject } of group) {
        if (stored?.has(write)) this.#inDoubt.add(write);
        reject(this.#inDoubt.has(write) ? new InDoubtError("A commit went unanswered.", { cause: error }) : error);
      }
      // These would each wait as long again for a database that is down.
      for (const { reject } of this.#waiting.splice(0)) reject(error);
    }
  }

  /** Halves a group until the write that the database refuses is alone, so that the others are stored. */
  async #isolate(group: Waiting[], cause: unknown): Promise<void> {
    if (group.length === 1) {
      group[0]?.reject(new UnstorableError(`Task ${group[0].write.summary.id} cannot be stored.`, { cause }));
      return;
    }
    await this.#commit(group.slice(0, group.length >> 1));
    await this.#commit(group.slice(group.length >> 1));
  }

  async #store(transaction: Db, group: Waiting[]): Promise<Outcome> {
    const writes = group.map(({ write }) => write);
    const taken = await insertReceipts(transaction, writes);
    const appended = await this.#log.append(
      transaction,
      group.filter(({ write }) => !taken.has(write)),
    );
    const newTasks = appended.flatMap(({ write, agent }) => write.newTasks?.map((each) => encode(each, agent)) ?? []);
    appended.push(...(await this.#log.append(transaction, newTasks)));
    const fresh = appended.map(({ write }) => write);
    const stored = new Set(fresh);
    const refused = writes.filter((write) => !stored.has(write));
    await deleteReceipts(transaction, refused, taken);
    if (fresh.length > 0) {
      await this.#log.summarize(transaction, appended);
      await this.#log.outline(transaction, appended);
      await this.#journals.insert(transaction, fresh);
      await this.#options.beforeCommit?.(transaction, appended);
    }
    for (const write of refused) {
      if (this.#inDoubt.has(write) && (await this.#log.wasStored(transaction, write))) stored.add(write);
    }
    return { stored, taken };
  }
}
