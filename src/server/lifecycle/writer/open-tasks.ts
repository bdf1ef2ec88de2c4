import { setTimeout as sleep } from "node:timers/promises";
import type { Message, Task } from "@a2a-js/sdk";
import { A2AError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import type { ServerCallContext } from "@a2a-js/sdk/server";
import type { Logger } from "../../../util/logger.ts";
import { BoxedMap } from "../../stores/boxed-map.ts";
import type { DurableStore, Store } from "../../stores/store.ts";
import { ANY_REPLICA, type TaskIdentity } from "../../task-log/entry.ts";
import type { Head } from "../../task-log/head.ts";
import { TaskRecord } from "../../task-log/task-record.ts";
import { shuttingDown, storeUnavailable, taskNotFound } from "../errors.ts";
import { copyTask } from "./copy.ts";
import { TaskWriter, type WriterOwner } from "./task-writer.ts";

/** In an outage every request fails alike, so one log line in this time is enough. */
const STORE_LOG_INTERVAL_MS = 5000;

/** A read after this gives no batches. */
const LAST_VERSION = 2 ** 31 - 1;

export type Work<T> = (task: TaskWriter) => T | Promise<T>;

export function ownerOf(call: ServerCallContext): string {
  return call.user?.userName ?? "";
}

/** The tasks that are in use in this process. Each has exactly one {@link TaskWriter} here. */
export class OpenTasks implements WriterOwner {
  readonly store: Store;
  readonly durable: boolean;
  readonly pushRunner: string;
  /** Called for a task whose push notifications this replica must send. */
  onPushDue: ((task: TaskWriter) => void) | undefined;
  onUnrunMessage: WriterOwner["onUnrunMessage"];
  onEnded: WriterOwner["onEnded"];
  readonly #replicaId: string;
  readonly #logger: Logger;
  readonly #writers = new BoxedMap<TaskWriter>();
  #loggedAt = 0;
  #isClosed = false;

  constructor(store: Store, database: DurableStore | undefined, replicaId: string, logger: Logger) {
    this.store = store;
    this.durable = database !== undefined;
    this.pushRunner = database?.jobs ? ANY_REPLICA : replicaId;
    this.#replicaId = replicaId;
    this.#logger = logger;
    database?.watch((id) => {
      if (id) this.#writers.get(id)?.markStale();
      else for (const task of this.all) if (task.record.version > 0) task.markStale();
    });
  }

  get all(): TaskWriter[] {
    return this.#writers.values();
  }

  create(identity: TaskIdentity, call: ServerCallContext | undefined, record?: TaskRecord): TaskWriter {
    // A request may have been reading its task during the close. Nothing would ever close its writer.
    if (this.#isClosed) throw shuttingDown();
    const task = new TaskWriter(this, identity, call, record);
    this.#writers.set(identity.taskId, task);
    return task;
  }

  /**
   * Has `commit` store a new task's first entries, and gives its head. Undefined if its id is taken, here or on another
   * replica.
   */
  async createIfAbsent(
    identity: TaskIdentity,
    isIdRandom: boolean,
    commit: (task: TaskWriter) => Promise<boolean>,
  ): Promise<Head | undefined> {
    const { taskId } = identity;
    const isKnown =
      !isIdRandom && (this.#writers.get(taskId) || (await this.orUnavailable(this.store.read(taskId, LAST_VERSION))));
    const open = this.#writers.get(taskId);
    if (!open && isKnown) return undefined;
    const task = open ?? this.create(identity, undefined);
    let isNew = false;
    try {
      isNew = await commit(task);
      return isNew ? task.record.head : undefined;
    } finally {
      // This writer would hide the task that was stored in its place, which has its own owner and context.
      if (!open && !isNew && !task.isInDoubt) this.#discard(task);
    }
  }

  #discard(task: TaskWriter): void {
    // Once it is removed, nothing would stop its retries.
    if (task.isFailing) task.close(storeUnavailable());
    else this.remove(task);
  }

  /** The task's writer, if the task is in use here. Its record may lag behind another replica's last write. */
  find(id: string): TaskWriter | undefined {
    return this.#writers.get(id);
  }

  /** Runs `work` on the up-to-date task. With a `call`, another caller's task is reported as not found. */
  async use<T>(id: string, call: ServerCallContext | undefined, work: Work<T>): Promise<T> {
    const log = this.#writers.get(id) ? undefined : await this.orUnavailable(this.store.read(id, 0, call));
    let task = this.#writers.get(id);
    const owner = task?.owner ?? log?.owner;
    if (owner === undefined || (call && owner !== ownerOf(call))) throw taskNotFound(id);
    const wasOpen = task !== undefined;
    if (!task) {
      const record = TaskRecord.of(log?.batches ?? []);
      task = this.create({ taskId: id, contextId: record.contextId, owner }, call, record);
    }
    const release = task.keepOpen();
    try {
      // A task's job can arrive before the answer to the commit that stored both.
      if (wasOpen && (task.record.version > 0 || task.writing)) await task.refresh();
      if (task.record.version > 0) return await work(task);
      // Its first write has failed, perhaps because another replica stored the task first.
      if (this.#writers.get(id) !== task) return await this.use(id, call, work);
      throw taskNotFound(id);
    } finally {
      release();
    }
  }

  async useIfFound(id: string, call: ServerCallContext | undefined, work: Work<unknown>): Promise<void> {
    try {
      await this.use(id, call, work);
    } catch (error) {
      if (!(error instanceof TaskNotFoundError)) throw error;
    }
  }

  /** Copies of the tasks that a message refers to. Leaves out unknown tasks, and those of other callers. */
  async referencedBy({ referenceTaskIds }: Message, call: ServerCallContext): Promise<Task[] | undefined> {
    if (referenceTaskIds.length === 0) return undefined;
    const found: Task[] = [];
    for (const id of referenceTaskIds)
      await this.useIfFound(id, call, (task) => found.push(copyTask(task.record.task)));
    return found;
  }

  /** Logs a store's exception, and throws a retryable error in its place. */
  async orUnavailable<T>(reading: Promise<T>): Promise<T> {
    try {
      return await reading;
    } catch (error) {
      if (error instanceof A2AError) throw error;
      this.logStoreError(error);
      throw storeUnavailable();
    }
  }

  async waitForWrites(milliseconds: number): Promise<void> {
    const deadline = Date.now() + milliseconds;
    while (this.all.some((task) => task.writing) && Date.now() < deadline) await sleep(2);
  }

  close(): void {
    this.#isClosed = true;
    for (const task of this.all) task.close(shuttingDown());
  }

  logStoreError(error: unknown): void {
    // A request may still arrive between the close of the store and that of the port.
    if (this.#isClosed || Date.now() - this.#loggedAt < STORE_LOG_INTERVAL_MS) return;
    this.#loggedAt = Date.now();
    this.#logger.error("The task store failed", { error });
  }

  onBatch(task: TaskWriter): void {
    if (task.record.head.pushRunner === this.#replicaId) this.onPushDue?.(task);
  }

  remove(task: TaskWriter): void {
    if (this.#writers.get(task.taskId) === task) this.#writers.delete(task.taskId);
  }
}
