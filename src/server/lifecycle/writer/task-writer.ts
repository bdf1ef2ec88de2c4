import type { TaskState } from "@a2a-js/sdk";
import type { ServerCallContext } from "@a2a-js/sdk/server";
import { inStep } from "../../../util/in-step.ts";
import { isSettled, isTerminal } from "../../../util/states.ts";
import { InDoubtError, ReceiptTakenError, type Store, UnstorableError } from "../../stores/store.ts";
import { type Batch, type Entry, receiptIn, statusOf, type TaskIdentity } from "../../task-log/entry.ts";
import type { Condition, Head } from "../../task-log/head.ts";
import { TaskRecord } from "../../task-log/task-record.ts";
import { outcomeUnknown, storeUnavailable, taskNotFound } from "../errors.ts";
import { stopEntry } from "./entries.ts";
import { type PlannedWrite, type Proposal, type Proposed, planWrite } from "./plan-write.ts";
import type { Successor } from "./successor.ts";

/** The delay between retries of a failed write doubles. */
const FIRST_RETRY_MS = 25;
const LAST_RETRY_MS = 1000;
/** How long callers wait while writes fail. A database gets time for a failover. */
const STALL_AFTER_MS = { durable: 30_000, other: 2000 };

/** Follows a task. An observer sees only committed entries, so whatever a caller is told is committed first. */
export interface Observer {
  /** The task's record already includes `entry`. */
  onEntry?(entry: Entry): void;
  onBatch?(): void;
  /** Writes have been failing for too long to keep a caller waiting. */
  onStall?(error: Error): void;
  /** The task was deleted, or this process gave up on it. Nothing follows. */
  onClose?(error: Error): void;
}

export interface WriterOwner {
  /** This process has stored a task's terminal state. */
  readonly onEnded: ((state: TaskState) => void) | undefined;
  readonly store: Store;
  readonly durable: boolean;
  /** The replica that gets the push deliveries that a write causes. */
  readonly pushRunner: string;
  logStoreError(error: unknown): void;
  onBatch(task: TaskWriter): void;
  /** An accepted message's task has ended before its turn. Called only on the replica that wrote the ending. */
  readonly onUnrunMessage: ((task: TaskWriter, successor: Successor) => void) | undefined;
  remove(task: TaskWriter): void;
}

/**
 * A task's one writer in this process. `write`, `commit` and `stage` propose entries, which are stored in order and in
 * batches. If another replica wrote first, the writer reads that batch and checks each proposal again.
 */
export class TaskWriter implements TaskIdentity {
  readonly taskId: string;
  readonly contextId: string;
  readonly owner: string;
  readonly record: TaskRecord;
  /** How many SubscribeToTask streams follow the task in this process. */
  subscribers = 0;
  /** This writer stored the task's terminal state, so the news of it is not late. */
  hasEndedHere = false;
  readonly #tasks: WriterOwner;
  readonly #call: ServerCallContext | undefined;
  /** Replaced, never changed, so that an observer may leave during its own callback. */
  #observers: readonly Observer[] = [];
  #pending: Proposal[] = [];
  /** A write whose commit got no answer. It is retried unchanged. */
  #inDoubt: PlannedWrite | undefined;
  #stale = false;
  /** Another writer has stored a batch first. That may even be a new task's first, if its id was chosen. */
  #isTaken = false;
  #urgent = false;
  #busy = false;
  #closed: Error | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #chunksWrittenAt = 0;
  #outage: { readonly since: number; delay: number; reported: boolean } | undefined;

  constructor(tasks: WriterOwner, identity: TaskIdentity, call?: ServerCallContext, record = new TaskRecord()) {
    this.#tasks = tasks;
    this.taskId = identity.taskId;
    this.contextId = identity.contextId;
    this.owner = identity.owner;
    this.#call = call;
    this.record = record;
  }

  get closed(): boolean {
    return this.#closed !== undefined;
  }

  /** The store has failed, and the writer is trying again. */
  get isFailing(): boolean {
    return this.#outage !== undefined;
  }

  /** The last write got no answer, and may yet turn out to be stored. */
  get isInDoubt(): boolean {
    return this.#inDoubt !== undefined;
  }

  get writing(): boolean {
    return this.#busy || this.#timer !== undefined;
  }

  observe(observer: Observer): void {
    this.#observers = [...this.#observers, observer];
  }

  unobserve(observer: Observer): void {
    this.#observers = this.#observers.filter((other) => other !== observer);
    if (this.#observers.length === 0 && !this.writing) this.#tasks.remove(this);
  }

  keepOpen(): () => void {
    const observer: Observer = {};
    this.observe(observer);
    return () => this.unobserve(observer);
  }

  /**
   * Stores entries if `when` holds, and retries through any outage. Consecutive writes with the same `when` and no
   * `done`, such as a turn's chunks, become one proposal, for which `when` is checked once.
   */
  write(entries: Proposed[], when?: Condition, done?: (stored: boolean) => void): void {
    const last = this.#pending[this.#pending.length - 1];
    if (when && last?.when === when && !last.done && !done) {
      for (const entry of entries) last.entries.push(entry);
      this.#wake(entries[0]);
    } else this.#add({ entries, when, done });
  }

  /** Stores entries for a caller that waits. Resolves to whether they were stored, and rejects in an outage. */
  commit(entries: Proposed[], when?: Condition): Promise<boolean> {
    if (this.#outage || this.#closed) return Promise.reject(this.#closed ?? storeUnavailable());
    return new Promise((done, refuse) => this.#add({ entries, when, done, refuse }));
  }

  /** Stores entries together with the next write. If there is none, they are never stored. */
  stage(entries: Entry[]): void {
    this.#pending.push({ entries, when: undefined });
  }

  /** Resolves when the record has every batch that was stored before this call. */
  refresh(): Promise<boolean> {
    this.#stale = true;
    return this.commit([]);
  }

  /** Reads new batches in the background, because another process may have written some. */
  markStale(): void {
    this.#stale = true;
    this.write([]);
  }

  close(error: Error): void {
    this.#closed = error;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const proposal of this.#inDoubt?.proposals ?? []) proposal.refuse?.(outcomeUnknown(this.taskId));
    for (const proposal of this.#pending.splice(0)) proposal.refuse?.(error);
    for (const observer of this.#observers) observer.onClose?.(error);
    this.#tasks.remove(this);
  }

  #add(proposal: Proposal): void {
    if (this.#closed) {
      proposal.done?.(false);
      return;
    }
    this.#pending.push(proposal);
    this.#wake(proposal.entries[0]);
  }

  #wake(entry: Proposed | undefined): void {
    this.#urgent ||= !isChunk(entry);
    if (!this.#busy && !this.#outage) this.#schedule();
  }

  #schedule(): void {
    const wait = this.#urgent ? 0 : this.#chunksWrittenAt + this.#tasks.store.chunkInterval - Date.now();
    if (wait > 0 && wait <= this.#tasks.store.chunkInterval) this.#timer ??= setTimeout(() => this.#flush(), wait);
    else void this.#flush();
  }

  async #flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#busy = true;
    // Proposals made in the same tick share a batch.
    await undefined;
    const last = this.#pending.at(-1)?.entries.at(-1);
    // A new task's turn often ends with no I/O, and a step's end is followed by the next one's start. Each pair then
    // takes one write rather than two.
    if ((this.record.version === 0 && isChunk(last)) || (this.#tasks.durable && last?.kind === "journal"))
      await inStep();
    let batch = this.#inDoubt;
    const proposals = batch?.proposals ?? this.#pending;
    if (!batch) {
      this.#pending = [];
      this.#urgent = false;
    }
    try {
      if (!batch && this.#stale) await this.#catchUp();
      batch ??= planWrite(this, this.record, proposals, this.#tasks.pushRunner);
      const empty = batch.write.entries.length === 0;
      const stored = !this.#closed && (empty || (await this.#tasks.store.append(batch.write, this.#call)));
      this.#inDoubt = this.#outage = undefined;
      if (stored) this.#onStored(batch);
      else {
        this.#isTaken = true;
        this.#putBack(proposals);
      }
    } catch (error) {
      if (error instanceof ReceiptTakenError) this.#refuseRepeats(proposals, error);
      else if (error instanceof UnstorableError && batch?.write.journal) this.#failRun(proposals, error);
      else {
        if (error instanceof InDoubtError) this.#inDoubt = batch;
        if (!this.#inDoubt) this.#putBack(proposals);
        this.#retryLater(error);
      }
    }
    this.#busy = false;
    if (this.#timer !== undefined) return;
    if (this.#pending.length > 0) this.#schedule();
    else if (this.#observers.length === 0) this.#tasks.remove(this);
  }

  async #catchUp(): Promise<void> {
    this.#stale = false;
    if (this.record.version === 0 && !this.#isTaken) return;
    const log = await this.#tasks.store.read(this.taskId, this.record.version, this.#call);
    if (!log) this.close(taskNotFound(this.taskId));
    else for (const batch of log.batches) this.#apply(batch);
  }

  #onStored({ proposals, accepted, write, heads, successors }: PlannedWrite): void {
    for (const successor of successors) this.#tasks.onUnrunMessage?.(this, successor);
    const { state } = write.summary;
    if (isTerminal(state) && !isTerminal(this.record.head.status?.state)) {
      this.hasEndedHere = true;
      this.#tasks.onEnded?.(state);
    }
    if (write.entries.length > 0) this.#apply(write, heads);
    if (isChunk(write.entries.at(-1))) this.#chunksWrittenAt = Date.now();
    for (let index = 0; index < proposals.length; index++) proposals[index]?.done?.(accepted[index] === true);
  }

  #apply({ entries, version }: Batch, heads?: readonly Head[]): void {
    let index = 0;
    for (const entry of entries) {
      this.record.apply(entry, version, heads?.[index++]);
      for (const observer of this.#observers) observer.onEntry?.(entry);
    }
    for (const observer of this.#observers) observer.onBatch?.();
    this.#tasks.onBatch(this);
  }

  #refuseRepeats(proposals: readonly Proposal[], error: ReceiptTakenError): void {
    this.#inDoubt = this.#outage = undefined;
    const isRepeat = ({ entries }: Proposal): boolean =>
      entries.some((entry) => error.keys.includes(receiptIn(entry)?.key ?? ""));
    for (const proposal of proposals.filter(isRepeat)) proposal.refuse?.(error);
    this.#putBack(proposals.filter((proposal) => !isRepeat(proposal)));
  }

  /** A run must not go on without its journal, so a failure is stored in place of the journal's changes. */
  #failRun(proposals: readonly Proposal[], error: UnstorableError): void {
    this.#inDoubt = this.#outage = undefined;
    this.#tasks.logStoreError(error);
    const failing = (proposal: Proposal): Proposal => ({
      ...proposal,
      entries: proposal.entries.map((entry) => (entry.kind === "journal" ? stopEntry(this, "store_failed") : entry)),
      done: () => proposal.done?.(false),
    });
    const hasJournal = ({ entries }: Proposal): boolean => entries.some(({ kind }) => kind === "journal");
    this.#putBack(proposals.map((proposal) => (hasJournal(proposal) ? failing(proposal) : proposal)));
  }

  #putBack(proposals: readonly Proposal[]): void {
    this.#stale = this.#urgent = true;
    if (this.#closed) for (const proposal of proposals) proposal.refuse?.(this.#closed);
    else this.#pending = proposals.concat(this.#pending);
  }

  #retryLater(error: unknown): void {
    if (this.#closed) return;
    if (!this.#outage) this.#tasks.logStoreError(error);
    this.#outage ??= { since: Date.now(), delay: FIRST_RETRY_MS, reported: false };
    const outage = this.#outage;
    this.#timer = setTimeout(() => this.#flush(), outage.delay);
    outage.delay = Math.min(outage.delay * 2, LAST_RETRY_MS);
    for (const proposal of this.#pending) proposal.refuse?.(storeUnavailable());
    this.#pending = this.#pending.filter((proposal) => !proposal.refuse);
    if (outage.reported || Date.now() - outage.since < STALL_AFTER_MS[this.#tasks.durable ? "durable" : "other"])
      return;
    outage.reported = true;
    this.#stall();
  }

  #stall(): void {
    const error = outcomeUnknown(this.taskId);
    for (const proposal of this.#inDoubt?.proposals ?? []) proposal.refuse?.(error);
    for (const observer of this.#observers) observer.onStall?.(error);
    if (this.#tasks.durable) return;
    // An SDK store may be refusing this result itself, so a failure is stored in its place.
    if (this.record.version === 0) this.close(error);
    else if (this.record.head.turns.length > 0) {
      this.#pending = [{ entries: [stopEntry(this, "store_failed")], when: undefined }];
    }
  }
}

/** An update in the middle of a turn, which may wait briefly to share a write with the next. */
function isChunk(entry: Proposed | undefined): boolean {
  if (entry?.kind === "journal") return !entry.isUrgent;
  if (entry?.kind === "journaled") return true;
  return entry?.kind === "event" && !isSettled(statusOf(entry)?.state);
}
