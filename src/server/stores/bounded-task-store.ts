import { LRUCache } from "lru-cache";
import { z } from "zod";
import { ConfigError } from "../../util/errors/index.ts";
import { isWaiting } from "../../util/states.ts";
import type { Batch } from "../task-log/entry.ts";
import { sizeOfEntry } from "../task-log/size.ts";
import { TaskRecord } from "../task-log/task-record.ts";
import { BoundedMemory } from "./bounded-memory.ts";
import { BoxedMap } from "./boxed-map.ts";
import { MemoryJournal } from "./memory-journal.ts";
import { nextPageToken } from "./page-token.ts";
import { audienceOf, noOpenRuns, openStateOf } from "./run-counts.ts";
import { pageOfRuns } from "./run-query.ts";
import type {
  MemoryKey,
  MemoryWrite,
  OpenCounts,
  RunPage,
  RunQuery,
  RunStore,
  Store,
  StoredReceipt,
  Summary,
  TaskLog,
  TaskPage,
  TaskQuery,
  Write,
} from "./store.ts";
import { ReceiptTakenError } from "./store.ts";
import { SummaryIndex } from "./summary-index.ts";
import { Tally } from "./tally.ts";

const DEFAULT_MAX_TASKS = 1000;
/** Sixteen requests of the largest size allowed by default, and small beside a container's usual memory. */
const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;
/** A busy server evicts a task within seconds, sooner than a caller that crashed sends its message again. */
const MAX_EVICTED_RECEIPTS = 50_000;

export interface BoundedTaskStoreOptions {
  /** How many tasks to keep, and how many contexts. The default is 1,000. */
  maxTasks?: number;
  /** About how much the tasks may hold; the contexts may hold as much again. The default is 64 MiB. */
  maxBytes?: number;
}

const OPTIONS = z.strictObject({
  maxTasks: z.int().positive().default(DEFAULT_MAX_TASKS),
  maxBytes: z.int().positive().default(DEFAULT_MAX_BYTES),
});

interface StoredTask {
  readonly summary: Summary;
  readonly batches: Batch[];
  readonly bytes: number;
  readonly journal: MemoryJournal | undefined;
  readonly receiptKeys: string[] | undefined;
}

/**
 * Keeps the most recently touched tasks in memory. A task that is running or parked, that a stream watches, or with a push
 * notification due is never dropped, and does not count.
 *
 * @example
 * await startA2AHttpServer({ descriptor, token, taskStore: new BoundedTaskStore({ maxTasks: 10_000 }) });
 */
export class BoundedTaskStore implements Store {
  /** Too short for a reader to notice, and a burst is then a few batches rather than one for each chunk. */
  readonly chunkInterval = 1;
  readonly #inUse = new BoxedMap<StoredTask>();
  readonly #idle: LRUCache<string, StoredTask>;
  /** How many holds each held task has. */
  readonly #holds = new Map<string, number>();
  /** Made for the first list, since most servers are never asked for one. */
  #index: SummaryIndex | undefined;
  readonly #memory: BoundedMemory;
  readonly #maxBytes: number;
  readonly #receipts = new Map<string, StoredReceipt>();
  /** Bounded by size, since `max` would allocate all its room at once. */
  readonly #evictedReceipts = new LRUCache<string, StoredReceipt>({
    maxSize: MAX_EVICTED_RECEIPTS,
    sizeCalculation: () => 1,
  });
  readonly #wakeTimes = new Map<string, number>();
  readonly #owned = { parked: new Tally(), active: new Tally() };
  /** No parked run is due before this. */
  #nextWake = Number.POSITIVE_INFINITY;

  readonly runs: RunStore = {
    readJournal: async (id) => (this.#peek(id)?.journal ?? new MemoryJournal()).read(),
    readSteps: async (id) => [...(this.#peek(id)?.journal?.steps.values() ?? [])],
    readQuestions: async (id) =>
      (await this.runs.readSteps(id)).filter(({ path }) => /^(?:$|#question\/|#answer\/)/.test(path)),
    readValues: async (id, hashes, maxLength) => this.#peek(id)?.journal?.valuesOf(hashes, maxLength) ?? new Map(),
    readGraph: async (id) => this.#peek(id)?.journal?.graph,
    readStep: async (id, path) => this.#peek(id)?.journal?.steps.get(path),
    due: async (now, limit) => this.#due(now, limit),
    listRuns: async (query) => this.#listRuns(query),
    countOpen: async () => this.#countOpen(),
    countOwned: async (owner, kind) => this.#owned[kind].of(owner),
  };

  constructor(options: BoundedTaskStoreOptions = {}) {
    const { data, error } = OPTIONS.safeParse(options);
    if (error) throw new ConfigError(`BoundedTaskStore takes { maxTasks, maxBytes }.\n${z.prettifyError(error)}`);
    const { maxTasks, maxBytes } = data;
    this.#idle = new LRUCache({
      max: maxTasks,
      maxSize: maxBytes,
      dispose: (stored, _, reason) => reason === "evict" && this.#forget(stored),
    });
    this.#memory = new BoundedMemory(maxTasks, maxBytes);
    this.#maxBytes = maxBytes;
  }

  async read(id: string, after: number): Promise<TaskLog | undefined> {
    const stored = this.#inUse.get(id) ?? this.#idle.get(id);
    return stored && { owner: stored.summary.owner, batches: stored.batches.slice(after) };
  }

  async append({ summary, version, entries, journal: changes, receipts }: Write): Promise<boolean> {
    const { id } = summary;
    const earlier = this.#peek(id);
    const batches = earlier?.batches ?? [];
    if (batches.length !== version - 1) return false;
    const taken = receipts
      ?.map(({ key }) => key)
      .filter((key) => this.#receipts.has(key) || this.#evictedReceipts.has(key));
    if (taken?.length) throw new ReceiptTakenError(taken);
    const receiptKeys = earlier?.receiptKeys ?? (receipts && []);
    for (const receipt of receipts ?? []) {
      this.#receipts.set(receipt.key, { ...receipt, taskId: id });
      receiptKeys?.push(receipt.key);
    }
    batches.push({ version, entries });
    let bytes = earlier?.bytes ?? 0;
    for (const entry of entries) bytes += sizeOfEntry(entry);
    if (earlier) this.#index?.delete(earlier.summary);
    this.#index?.add(summary);
    if (earlier) this.#tally(earlier.summary, -1);
    this.#tally(summary, 1);
    const journal = earlier?.journal ?? (changes && new MemoryJournal());
    for (const change of changes ?? []) bytes += journal?.apply(change) ?? 0;
    if (summary.wakeAt === undefined) this.#wakeTimes.delete(id);
    else this.#wakeTimes.set(id, summary.wakeAt);
    this.#nextWake = Math.min(this.#nextWake, summary.wakeAt ?? this.#nextWake);
    this.#keep({ summary, batches, bytes, journal, receiptKeys }, earlier !== undefined);
    return true;
  }

  async readReceipt(key: string): Promise<StoredReceipt | undefined> {
    return this.#receipts.get(key) ?? this.#evictedReceipts.get(key);
  }

  hold(id: string): () => void {
    this.#changeHolds(id, 1);
    return () => this.#changeHolds(id, -1);
  }

  async list(query: TaskQuery): Promise<TaskPage> {
    this.#index ??= new SummaryIndex(this.#all().map(({ summary }) => summary));
    const { latest, totalSize } = this.#index.find(query);
    const page = latest.slice(0, query.pageSize).flatMap(({ id }) => this.#peek(id) ?? []);
    const tasks = page.map(({ batches }) => TaskRecord.of(batches).task);
    return { tasks, nextPageToken: nextPageToken(latest, query.pageSize), totalSize };
  }

  async recall(key: MemoryKey): Promise<string[]> {
    return this.#memory.recall(key);
  }

  async remember(write: MemoryWrite): Promise<void> {
    this.#memory.remember(write);
  }

  #all(): StoredTask[] {
    return [...this.#inUse.values(), ...this.#idle.values()];
  }

  /** Does not count as a use. */
  #peek(id: string): StoredTask | undefined {
    return this.#inUse.get(id) ?? this.#idle.peek(id);
  }

  #forget({ summary, receiptKeys = [] }: StoredTask): void {
    this.#index?.delete(summary);
    for (const key of receiptKeys) {
      this.#evictedReceipts.set(key, this.#receipts.get(key));
      this.#receipts.delete(key);
    }
  }

  #due(now: number, limit: number): string[] {
    const ids: string[] = [];
    if (now < this.#nextWake) return ids;
    let next = Number.POSITIVE_INFINITY;
    for (const [id, time] of this.#wakeTimes) {
      if (time <= now && ids.push(id) === limit) return ids;
      next = Math.min(next, time);
    }
    this.#nextWake = next;
    return ids;
  }

  #listRuns(query: RunQuery): RunPage {
    const summaries = this.#all().map(({ summary }) => summary);
    return pageOfRuns(summaries, query);
  }

  #tally({ owner, runner, wakeAt }: Summary, change: 1 | -1): void {
    if (runner !== undefined) this.#owned.active.add(owner, change);
    if (wakeAt !== undefined) this.#owned.parked.add(owner, change);
  }

  #countOpen(): OpenCounts {
    const counts = noOpenRuns();
    for (const { summary, journal } of this.#all()) {
      const state = openStateOf(summary);
      if (state) counts.runs[state]++;
      if (!isWaiting(summary.state)) continue;
      for (const record of journal?.steps.values() ?? []) {
        const audience = audienceOf(record);
        if (audience) counts.questions[audience]++;
      }
    }
    return counts;
  }

  #changeHolds(id: string, change: number): void {
    const holds = (this.#holds.get(id) ?? 0) + change;
    if (holds > 0) this.#holds.set(id, holds);
    else this.#holds.delete(id);
    const stored = this.#peek(id);
    if (stored) this.#keep(stored, true);
  }

  #keep(stored: StoredTask, isKnown: boolean): void {
    const { id, runner, courier, wakeAt } = stored.summary;
    if (runner === undefined && courier === undefined && wakeAt === undefined && !this.#holds.has(id)) {
      if (isKnown) this.#inUse.delete(id);
      // A task that is over the limit by itself stays until the next one comes, so that its caller can fetch it.
      this.#idle.set(id, stored, { size: Math.min(stored.bytes, this.#maxBytes) });
    } else {
      if (isKnown) this.#idle.delete(id);
      this.#inUse.set(id, stored);
    }
  }
}
