// Databases hold a `StepRecord` as JSON, so renaming a field needs a migration.
import type { RemoteRef, Tokens } from "../../util/step-journal.ts";

/** Each port's value as text, or as `#` and the hash of a value that is stored apart. */
export type StoredPorts = Readonly<Record<string, string>>;

/** Finds such a hash in a record's JSON. */
export const VALUE_REFERENCE = /"#[\w-]{43}"/;

export interface StoredError {
  readonly name: string;
  readonly message: string;
  readonly code?: string;
  /** A remote agent's own code. */
  readonly failureCode?: string;
  /** The step at fault, which may lie inside this one. */
  readonly path: string;
  /** What an `[error]` wire was given. */
  readonly wired?: unknown;
}

/** The path of the record that stands for the run as a whole. */
export const ROOT_PATH = "";

/** The record of a defined agent's function, which is no step. Its steps have paths with no prefix. */
export const FUNCTION_PATH = "#function";

/** An attempt that ended in an error, and was followed by another. */
export interface FailedAttempt {
  readonly attempt: number;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly message: string;
}

export interface StepRecord {
  readonly path: string;
  /** The node's type, or an inner step's. */
  readonly type: string;
  readonly state: "running" | "waiting" | "completed" | "failed" | "canceled";
  /** How many times the step has been started, after errors and after crashes. */
  readonly attempt: number;
  /** How many of those ended in an error. */
  readonly failures?: number;
  /** The last few of them. */
  readonly failedAttempts?: readonly FailedAttempt[];
  /** What the step's own model calls used, in all of its attempts. */
  readonly tokens?: Tokens;
  /** The ports that a condition gave values to. Its output is not stored. */
  readonly taken?: readonly string[];
  /** How long a map's list is. */
  readonly items?: number;
  /** A loop's rounds ran out while its condition held. */
  readonly reachedLimit?: true;
  /** How often the containers around the step had been retried. A failure counts only within its own epoch. */
  readonly epoch?: number;
  /** When the next attempt is due, after an error. */
  readonly retryAt?: number;
  /** The `key` that the step had in the run that this one retries. */
  readonly key?: string;
  /** An operator has asked for the step to run again. */
  readonly isRetried?: boolean;
  /** The step may have an effect, and is not safe to repeat. */
  readonly isOnce?: boolean;
  /** No `retry` policy starts the step again: later steps may have acted on its failure, or it may have taken effect. */
  readonly isFinal?: boolean;
  /** The node did not run: the host gave its output. */
  readonly isGiven?: boolean;
  /** A function has begun a step, so it is written to be entered again. */
  readonly isResumable?: boolean;
  /** A run counts its inner steps as they end, since a millisecond may hold several. This is the count at the start. */
  readonly startedAfter?: number;
  /** The count with this step's own end. */
  readonly endedAs?: number;
  /** The count when a function's present attempt began. */
  readonly enteredAfter?: number;
  /** The ports of the input that its schema has changed. */
  readonly parsed?: StoredPorts;
  /** The hash of the words that an approval was asked in. */
  readonly digest?: string;
  /** The hash of the text of the function that began the step. */
  readonly code?: string;
  readonly input?: StoredPorts;
  readonly output?: StoredPorts;
  /** Why the output of a completed step is not stored. */
  readonly unstored?: string;
  readonly error?: StoredError;
  readonly checkpoint?: unknown;
  readonly remote?: RemoteRef;
  /** What the step's peer says, while its task is in `auth-required`. */
  readonly authRequired?: string;
  /** The transcript entries that the step added, which are held back until the run completes. */
  readonly held?: readonly (readonly [key: string, entry: unknown, id: string])[];
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly attemptedAt?: number;
  readonly endedAt?: number;
}

export interface JournalChange {
  /** Each replaces the record with its path. */
  readonly steps: readonly StepRecord[];
  /** The large values that these records name, and that the run has not stored before. */
  readonly values: readonly (readonly [hash: string, text: string])[];
  /** What the run runs, in its first change. Many runs share it, so a database stores it once. */
  readonly graph?: StoredGraph;
}

export interface StoredGraph {
  readonly hash: string;
  readonly json: string;
}

export interface StoredJournal {
  /** In the order in which they were first written. */
  readonly steps: readonly StepRecord[];
  readonly values: ReadonlyMap<string, string>;
  readonly graph?: StoredGraph;
}

/** Where one run keeps its steps. */
export interface Journal {
  readonly runId: string;
  /** What the run had written before it was started this time. */
  readonly stored: StoredJournal;
  /** Changes are stored in order. One that is not committed at once may wait briefly to share a commit. */
  write(change: JournalChange): void;
  /** Stores a change at once. Rejects if another process has taken the run over. */
  commit(change: JournalChange): Promise<void>;
}
