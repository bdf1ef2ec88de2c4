import type { AgentCard } from "@a2a-js/sdk";
import type { ServerCallContext, TaskStore } from "@a2a-js/sdk/server";
import { z } from "zod";
import { hasMethods, type JsonObject } from "../../util/json.ts";
import type { Logger } from "../../util/logger.ts";
import { LONGEST_TIMER_MS } from "../../util/timers.ts";
import type { ServedExecutor } from "../executor/turn.ts";
import type { Store } from "../stores/store.ts";

/** Each is off unless it is set. Past one, a message gets a 429, but a read or a cancel never does. */
export interface CallerLimits {
  /** The caller's turns that run, or wait to run. Simultaneous messages can pass it by one for each other replica. */
  turns?: number | undefined;
  /** The caller's messages to this process, answers included. A minute's worth may come at once. */
  messagesPerMinute?: number | undefined;
  /** The caller's runs that are parked. Past it the caller opens no task, but can still answer and cancel. */
  parkedRuns?: number | undefined;
}

export interface Limits {
  /** Turns that run at once in this process. */
  concurrentTurns: number;
  /** Turns that one caller may have waiting for a slot, and half of what all may have. Past it, a message gets a 429. */
  queuedTurns: number;
  /** Milliseconds that a turn may run, after which it fails with the code `timeout`. */
  turnTime: number;
  /** Streams that one caller may have open in this process, and half of what all may have. */
  openStreams: number;
  /** How far a reader may stay behind its stream before the stream is closed. The turn goes on. */
  streamBufferBytes: number;
  /** Milliseconds of silence after which a replica counts as dead, and others deal with its turns. */
  replicaTimeout: number;
  /** How many agents a message may have passed through. It ends a loop of agents that call each other. */
  hops: number;
  /** Milliseconds for which a run follows a remote task, before it parks and polls. */
  parkAfter: number;
  perCaller: CallerLimits;
}

const DEFAULT_LIMITS: Limits = {
  // These three guard the process's memory. An agent that calls a model wants far fewer turns at once.
  concurrentTurns: 10_000,
  queuedTurns: 10_000,
  openStreams: 20_000,
  // Long enough for deep research, and still an end to a turn that hangs.
  turnTime: 60 * 60_000,
  // Two events of the largest size that the SDK's client reads.
  streamBufferBytes: 8 * 1024 * 1024,
  // Allows for a long pause, and leaves time to end a dead replica's tasks within 30 s.
  replicaTimeout: 15_000,
  // Several times the depth of a real chain.
  hops: 10,
  // Most answers come sooner, and stream as they do.
  parkAfter: 30_000,
  // A server with one caller must be able to give it everything.
  perCaller: {},
};

/** A month covers a caller that comes back late for its result. */
const DEFAULT_RETENTION = 30 * 24 * 60 * 60_000;

export interface PushSettings {
  /** Host names or addresses that may be targets though they are private, such as `"hooks.internal"`. */
  allowHosts?: string[];
  /** Lets any private or loopback address be a target. Only for callers that you trust. */
  allowPrivate?: boolean;
  /** Finds a host name's addresses, in place of the system's resolver. */
  resolve?: (hostname: string) => Promise<string[]>;
}

/**
 * The host's choices about how tasks are run and kept.
 *
 * @example
 * const settings: LifecycleSettings = { taskStore: "tasks.db", push: true, limits: { concurrentTurns: 16 } };
 */
export interface LifecycleSettings {
  /**
   * A `BoundedTaskStore` (the default), an SDK `TaskStore`, a SQLite file's path or a `postgres://` URL. An SDK store
   * gets the whole task at each write, and contexts' memory and push configs stay in the process.
   */
  taskStore?: Store | TaskStore | string;
  /** Milliseconds for which a database keeps an unchanged task or context: 30 days by default. `Infinity` keeps all. */
  retention?: number;
  /** Whether a turn stops if its caller hangs up. The default is `"abort"`. */
  onHangUp?: "abort" | "continue";
  /**
   * Switches push notifications on, to public addresses only. A target gets its updates in order. Silence, a 5xx, a 408
   * or a 429 is retried, and any other status skips that update.
   */
  push?: boolean | PushSettings;
  limits?: Partial<Limits>;
}

export interface LifecycleOptions extends LifecycleSettings {
  executor: ServedExecutor;
  /** Keeps this agent's tasks apart from those of others in the same database. */
  agentId?: string;
  card: () => AgentCard;
  extendedCard?: (context: ServerCallContext) => AgentCard | Promise<AgentCard>;
  /** Signs a card as it goes on the wire. */
  signCard?: (json: JsonObject) => Promise<JsonObject>;
  /** A turn that a crash or a shutdown cut off is run again, rather than failed. */
  rerunAfterCrash?: boolean;
  /**
   * Only writes what it is asked to. It runs, wakes, recovers and prunes nothing, so a live server may own the runs.
   * It reads the runs of every agent in the database.
   */
  isPassive?: boolean;
  /** Keeps its metrics for Prometheus to read. */
  isScraped?: boolean;
  logger: Logger;
}

export interface Config extends LifecycleOptions {
  agentId: string;
  rerunAfterCrash: boolean;
  retention: number;
  limits: Limits;
  /** Unset if push notifications are off. */
  push: PushSettings | undefined;
}

const count = z.int().positive();

function isTaskStore(value: unknown): boolean {
  if (typeof value === "string") return value.trim() !== "";
  return hasMethods("read", "append")(value) || hasMethods("load", "save")(value);
}

const pushSettings = z.strictObject({
  allowHosts: z.array(z.string().min(1)).optional(),
  allowPrivate: z.boolean().optional(),
  resolve: z.custom<PushSettings["resolve"]>((value) => typeof value === "function", "expected a function").optional(),
});

export const LIFECYCLE_SETTINGS = {
  taskStore: z
    .custom<LifecycleSettings["taskStore"]>(
      isTaskStore,
      "expected a BoundedTaskStore, an SDK TaskStore, a SQLite file's path or a postgres:// URL",
    )
    .optional(),
  retention: z
    .custom<number>((value) => typeof value === "number" && value > 0, "expected milliseconds above 0, or Infinity")
    .optional(),
  onHangUp: z.enum(["abort", "continue"]).optional(),
  push: z.union([z.boolean(), pushSettings]).optional(),
  limits: z
    .strictObject({
      concurrentTurns: count,
      queuedTurns: z.int().nonnegative(),
      turnTime: count.max(LONGEST_TIMER_MS),
      openStreams: count,
      hops: z.int().nonnegative(),
      streamBufferBytes: count,
      replicaTimeout: count.min(1000).max(LONGEST_TIMER_MS),
      parkAfter: z.int().nonnegative().max(LONGEST_TIMER_MS),
      perCaller: z.strictObject({ turns: count, messagesPerMinute: count, parkedRuns: count }).partial(),
    })
    .partial()
    .optional(),
};

/** Adds the defaults. `settingsOf` has already checked the values, against {@link LIFECYCLE_SETTINGS}. */
export function withDefaults(options: LifecycleOptions): Config {
  const { agentId = "", rerunAfterCrash = false, retention = DEFAULT_RETENTION, push } = options;
  const chosen = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
  const limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(chosen) };
  return { ...options, agentId, rerunAfterCrash, retention, limits, push: push === true ? {} : push || undefined };
}
