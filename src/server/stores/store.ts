import type { Task, TaskState } from "@a2a-js/sdk";
import type { ServerCallContext } from "@a2a-js/sdk/server";
import type { JournalChange, StepRecord, StoredJournal } from "../../run/journal/journal.ts";
import type { Logger } from "../../util/logger.ts";
import type { Batch, Receipt } from "../task-log/entry.ts";
import type { TaskView } from "../task-log/view.ts";

export interface TaskLog {
  readonly owner: string;
  readonly batches: readonly Batch[];
}

/** The fields that a task is searched by, after a batch. */
export interface Summary {
  readonly id: string;
  readonly owner: string;
  readonly contextId: string;
  readonly state: TaskState;
  /** The status timestamp in microseconds. Lists are sorted by it. */
  readonly statusAt: number;
  /** The replica that must run the task's first turn, if there is a turn. */
  readonly runner: string | undefined;
  /** The replica that must send its push notifications, if any are due. */
  readonly courier: string | undefined;
  /** When the task's parked run is due. Such a task is never evicted or pruned. */
  readonly wakeAt?: number | undefined;
}

export type JobKind = "turn" | "push";

export interface Write extends Batch {
  readonly summary: Summary;
  /** Work that this batch leaves for any replica to take. */
  readonly jobs: readonly JobKind[];
  /** Changes to the task's journal, in order. Only a store that has `runs` is given any. */
  readonly journal?: readonly JournalChange[] | undefined;
  /** Only a store that has `readReceipt` is given any. */
  readonly receipts?: readonly Receipt[] | undefined;
  /** The first writes of the tasks that this one gives rise to. A `DurableStore` stores them in the same commit. */
  readonly newTasks?: readonly Write[];
}

export interface StoredReceipt extends Receipt {
  readonly taskId: string;
}

/** A store may leave out of its tasks what the view does not show. */
export interface TaskQuery extends TaskView {
  readonly owner: string;
  readonly contextId: string | undefined;
  readonly state: TaskState | undefined;
  /** In milliseconds, inclusive. */
  readonly since: number | undefined;
  readonly pageSize: number;
  readonly pageToken: string;
}

export interface TaskPage {
  readonly tasks: Task[];
  readonly nextPageToken: string;
  readonly totalSize: number;
}

/** One list in the private state of one caller's context. */
export interface MemoryKey {
  readonly owner: string;
  readonly contextId: string;
  readonly key: string;
}

export interface MemoryWrite extends MemoryKey {
  /** Writing an id again replaces its entry, so that a retry adds nothing. */
  readonly id: string;
  readonly json: string;
  /** Drops the list's other entries. */
  readonly replace: boolean;
}

/** Far more exchanges than a model can be shown, so only a runaway list loses its oldest. */
export const MAX_MEMORY_ENTRIES = 1000;

/**
 * Where tasks live: an append-only log for each, and private state for each context. A store holds no rules about
 * what may be written. `call` is the request being served, if any.
 *
 * @example
 * const taskStore: Store = new BoundedTaskStore({ maxTasks: 10_000 });
 */
export interface Store {
  /** The least time in milliseconds between two writes of one task's chunks. Those in between go together. */
  readonly chunkInterval: number;
  /** The batches after a version, or `undefined` if there is no such task. */
  read(id: string, after: number, call?: ServerCallContext): Promise<TaskLog | undefined>;
  /** Appends only if the task is at the version before. After a throw, the same `write` may be tried again. */
  append(write: Write, call?: ServerCallContext): Promise<boolean>;
  /** For a store that evicts tasks: keeps this task until the returned function is called. */
  hold?(id: string): () => void;
  /** The latest status first. */
  list(query: TaskQuery, call: ServerCallContext): Promise<TaskPage>;
  /** A list's entries as JSON, oldest first. */
  recall(key: MemoryKey): Promise<string[]>;
  remember(write: MemoryWrite): Promise<void>;
  /** Without this, runs are not journaled. */
  readonly runs?: RunStore;
  /** Without this, the send-once extension is not offered, and no run can be retried. */
  readReceipt?(key: string): Promise<StoredReceipt | undefined>;
}

export interface RunQuery {
  readonly owner?: string | undefined;
  readonly states?: readonly TaskState[] | undefined;
  /** This and `asksOperator` narrow the search. A store may also give runs that they do not fit. */
  readonly mayBe?: "running" | "waiting" | undefined;
  readonly asksOperator?: boolean;
  /** The status's time in milliseconds, from `since` up to but not including `until`. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
  readonly pageSize: number;
  readonly pageToken: string;
}

export interface RunPage {
  readonly runs: Pick<Summary, "id" | "statusAt">[];
  readonly nextPageToken: string;
}

/** The runs that have not ended. A `queued` one waits for any replica, and a `running` one is held by a replica. */
export interface OpenCounts {
  readonly runs: Record<"queued" | "running" | "waiting", number>;
  readonly questions: Record<"caller" | "operator", number>;
}

/** An `active` run is queued or running. */
export type OwnedRuns = "parked" | "active";

/** Reads the journals that `append` has stored. */
export interface RunStore {
  readJournal(id: string): Promise<StoredJournal>;
  /** The journal's records, without the large values that they name. */
  readSteps(id: string): Promise<readonly StepRecord[]>;
  /** Only the run's own record, its questions and their answers. A list reads these, whatever the run's size. */
  readQuestions(id: string): Promise<readonly StepRecord[]>;
  /** A value whose text is longer than `maxLength` is left out. */
  readValues(id: string, hashes: string[], maxLength?: number): Promise<StoredJournal["values"]>;
  readGraph(id: string): Promise<StoredJournal["graph"]>;
  readStep(id: string, path: string): Promise<StepRecord | undefined>;
  /** The parked runs whose time has come. */
  due(now: number, limit: number): Promise<string[]>;
  /** The latest status first. */
  listRuns(query: RunQuery): Promise<RunPage>;
  countOpen(): Promise<OpenCounts>;
  countOwned(owner: string, kind: OwnedRuns): Promise<number>;
}

/** Work that no living replica holds. Each field names the replica that last held it. */
export interface Abandoned extends Pick<Summary, "id" | "runner" | "courier"> {
  readonly agentId: string;
}

/** Wakes some replica for one agent's work that a log offers. The log decides who gets it, so a job may come twice. */
export interface JobQueue {
  /** `capacity` says how many more jobs this replica can take. A job is done once `take` resolves. */
  serve(kind: JobKind, capacity: () => number, take: (taskId: string) => Promise<void>): void;
  /** Looks for jobs now, and not at the next poll. */
  wake(): void;
  /** How many turns wait for a replica, for each owner that has any. */
  backlog(): Promise<[owner: string, count: number][]>;
  stop(): Promise<void>;
}

export interface DatabaseOptions {
  /** The agents that this server serves. It leaves the work of any other alone. */
  readonly agentIds: readonly string[];
  /** Reads tasks and lists runs whatever their agent. A write is still one agent's. */
  readonly readsAllAgents?: boolean | undefined;
  /** This server's name among those that use the database. */
  readonly replica: string;
  readonly replicaTimeout: number;
  readonly logger: Logger;
}

/** One agent's part of a database, which outlives the process, and which others may be writing to. */
export interface DurableStore extends Store {
  readonly jobs: JobQueue | undefined;
  /** The last write failed. A database that is full, locked or read-only still answers reads. */
  readonly failing: boolean;
  /** Gives an error if the disk has no room for a new message. The turns under way can still be stored. */
  checkSpace(): Error | undefined;
  /** Calls back when another process has written to a task, or, with no id, may have written to any. */
  watch(changed: (taskId?: string) => void): void;
  /** The id of the agent, of any in the database, that has this task. */
  agentOf(id: string): Promise<string | undefined>;
  /** Rejects if a write would fail. */
  ping(): Promise<void>;
}

/** One server's connections to a database. Each method costs the same number of queries for any number of agents. */
export interface Database {
  storeOf(agentId: string): DurableStore;
  /** Records that this replica is alive. */
  heartbeat(): Promise<void>;
  abandoned(): Promise<Abandoned[]>;
  /** The ids of the agents that have a parked run whose time has come. */
  agentsDue(now: number): Promise<string[]>;
  /** Deletes the idle tasks and the contexts that have not changed since a time. */
  prune(before: number): Promise<void>;
  close(): Promise<void>;
}

/** A write was not stored, because other writes have stored receipts with these keys. */
export class ReceiptTakenError extends Error {
  override name = "ReceiptTakenError";
  readonly keys: readonly string[];

  constructor(keys: readonly string[]) {
    super("The message has been accepted already.");
    this.keys = keys;
  }
}

/** The database works, but refuses what this write holds. Trying the same write again would not help. */
export class UnstorableError extends Error {
  override name = "UnstorableError";
}

/** The connection broke during a commit, so only trying the same write again can tell whether it was stored. */
export class InDoubtError extends Error {
  override name = "InDoubtError";
}
