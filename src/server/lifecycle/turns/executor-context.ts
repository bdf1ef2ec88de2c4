import { EventEmitter } from "node:events";
import type { Message, Task } from "@a2a-js/sdk";
import {
  type AgentExecutionEvent,
  type ExecutionEventBus,
  RequestContext,
  type ServerCallContext,
} from "@a2a-js/sdk/server";
import { defer, firstValueFrom, retry, throwError, timer } from "rxjs";
import type { StoredJournal } from "../../../run/index.ts";
import type { ContextMemory } from "../../../util/context-memory.ts";
import type { Turn } from "../../executor/turn.ts";
import type { Store } from "../../stores/store.ts";
import type { MessageRequest, TaskIdentity, TaskIds } from "../../task-log/entry.ts";
import type { Trace } from "./tracing.ts";

/** How often a turn's memory is retried while the store is down. */
const RETRY_MS = 500;

/** The value that the executor's `admit` returned, and the task's history at that time. */
export interface Admitted {
  readonly value: unknown;
  readonly history: readonly Message[] | undefined;
}

export interface Invocation {
  readonly request: MessageRequest;
  readonly call: ServerCallContext;
  readonly referenceTasks: Task[] | undefined;
  readonly trace: Trace | undefined;
  /** Set only in the process that admitted the message. */
  admitted?: Admitted;
  /** Set if the host has just started this run in this process. */
  readonly firstJournal?: StoredJournal;
}

/** The SDK's `RequestContext` without its constructor, whose deep clone takes a large part of a short turn. */
export class UnclonedRequestContext implements RequestContext {
  readonly request: MessageRequest;
  readonly taskId: string;
  readonly contextId: string;
  readonly context: ServerCallContext;
  readonly task: Task | undefined;
  readonly referenceTasks: Task[] | undefined;
  declare readonly userMessage: Message;

  constructor({ request, call, referenceTasks }: Invocation, ids: TaskIds, task: Task | undefined) {
    this.request = request;
    this.taskId = ids.taskId;
    this.contextId = ids.contextId;
    this.context = call;
    this.task = task;
    this.referenceTasks = referenceTasks;
  }
}

Object.setPrototypeOf(UnclonedRequestContext.prototype, RequestContext.prototype);

type EventName = "event" | "finished";
type Listener = (event: AgentExecutionEvent) => void;
type EventSink = Pick<ExecutionEventBus, "publish" | "finished">;

/** Passes events straight to the sink. Few executors listen, so the emitter is made on first use. */
export class EventBus implements ExecutionEventBus {
  readonly #sink: EventSink;
  #listeners: EventEmitter | undefined;

  constructor(sink: EventSink) {
    this.#sink = sink;
  }

  publish(event: AgentExecutionEvent): void {
    this.#sink.publish(event);
    this.#listeners?.emit("event", event);
  }

  finished(): void {
    this.#sink.finished();
    this.#listeners?.emit("finished");
  }

  on(name: EventName, listener: Listener): this {
    this.#listeners ??= new EventEmitter();
    this.#listeners.on(name, listener);
    return this;
  }

  once(name: EventName, listener: Listener): this {
    this.#listeners ??= new EventEmitter();
    this.#listeners.once(name, listener);
    return this;
  }

  off(name: EventName, listener: Listener): this {
    this.#listeners?.off(name, listener);
    return this;
  }

  removeAllListeners(name?: EventName): this {
    if (name) this.#listeners?.removeAllListeners(name);
    else this.#listeners = undefined;
    return this;
  }
}

/** Most executors use neither the signal nor the memory, so each is made on first use. */
export class LazyTurn implements Turn {
  readonly #store: Store;
  readonly #task: TaskIdentity;
  readonly #turnId: string;
  #controller: AbortController | undefined;
  #memory: ContextMemory | undefined;
  #writes = 0;

  constructor(store: Store, task: TaskIdentity, turnId: string) {
    this.#store = store;
    this.#task = task;
    this.#turnId = turnId;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  get memory(): ContextMemory {
    this.#memory ??= {
      read: (key) => this.#read(key),
      append: (key, entry, id) => this.#write(key, entry, false, id),
      replace: (key, entry) => this.#write(key, entry, true),
    };
    return this.#memory;
  }

  abort(reason?: unknown): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  async #read(key: string): Promise<unknown[]> {
    const { owner, contextId } = this.#task;
    const entries = await withRetry(() => this.#store.recall({ owner, contextId, key }), this.signal);
    return entries.map((json) => JSON.parse(json));
  }

  async #write(key: string, entry: unknown, replace: boolean, name?: string): Promise<void> {
    const { owner, contextId } = this.#task;
    // A turn that runs again gets the same ids, and so overwrites its first attempt.
    const id = `${this.#turnId}.${name ?? this.#writes++}`;
    const write = { owner, contextId, key, id, json: JSON.stringify(entry ?? null), replace };
    await withRetry(() => this.#store.remember(write), this.signal);
  }
}

/** Tries a store's operation until it works, or until the turn is stopped. */
export function withRetry<T>(operation: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const delay = (error: unknown) => (signal.aborted ? throwError(() => error) : timer(RETRY_MS));
  return operation().catch(() => firstValueFrom(defer(operation).pipe(retry({ delay }))));
}
