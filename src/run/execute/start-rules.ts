// Whether a step may be attempted, as pure rules on its stored record.

import { excerpt } from "../../util/printable.ts";
import { InterruptedError } from "../../util/step-journal.ts";
import type { FailedAttempt, StepRecord, StoredError } from "../journal/journal.ts";
import { MAX_STARTS } from "../limits.ts";
import type { Policy } from "../policy.ts";

/** A retry's delay doubles up to this. */
const LONGEST_RETRY_MS = 60 * 60_000;

/** A record is written whole at each change, so it keeps only so many failed attempts, and so much of each error. */
const KEPT_ATTEMPTS = 10;
const KEPT_ERROR_LENGTH = 500;

interface Situation {
  kind: Policy["kind"];
  isInner: boolean | undefined;
  /** How many times the containers around the step have been retried. */
  epoch: number;
  isCanceling: boolean;
  isPausing: boolean;
}

type Start =
  /** Its attempt has begun before, and goes on. */
  | { action: "resume" }
  /** The run parks, with the step due at `until`. */
  | { action: "pause"; until: number }
  /** Its retry is not due yet. */
  | { action: "wait"; until: number }
  | { action: "begin"; fields: Partial<StepRecord> };

/** Throws an `InterruptedError` if another attempt could repeat an effect. */
export function planStart(record: StepRecord, { kind, isInner, epoch, isCanceling, isPausing }: Situation): Start {
  const { state, attempt, failures, retryAt } = record;
  // A retried container starts its failed and aborted steps anew.
  const isNewEpoch = (record.epoch ?? 0) !== epoch && (state === "failed" || state === "canceled");
  const wasUnderWay = attempt > 0 && retryAt === undefined && !isNewEpoch;
  // A park is no crash, so it does not count as a start.
  const wasAsleep = state === "waiting" && kind !== "once";
  if (wasUnderWay && (kind === "afresh" || kind === "resumable" || wasAsleep)) return { action: "resume" };
  // A step that waits for its retry may have left a remote task running.
  if (isCanceling && record.remote) return { action: "resume" };
  // A paused run parks with this step due, and a canceled one never starts it.
  if (isPausing) return { action: "pause", until: retryAt ?? 0 };
  if (retryAt !== undefined && retryAt > Date.now()) return { action: "wait", until: retryAt };
  if (wasUnderWay && kind === "once") {
    throw new InterruptedError("It was under way when its server stopped, and may or may not have taken effect.");
  }
  if (isNewEpoch && record.isFinal) {
    throw new InterruptedError("It was stopped in an earlier attempt, and may have undone some of its steps by then.");
  }
  const wasCutOff = kind === "once" ? isInner || state === "canceled" : record.isOnce && state === "canceled";
  if (isNewEpoch && attempt > 0 && wasCutOff) {
    throw new InterruptedError("It was stopped in an earlier attempt, and may or may not have taken effect.");
  }
  if (wasUnderWay && kind === "idempotent" && attempt - (failures ?? 0) >= MAX_STARTS) {
    throw new InterruptedError(`It was started ${MAX_STARTS} times, and its server stopped each time.`);
  }
  const fields: Partial<StepRecord> = {
    state: "running",
    attempt: attempt + 1,
    epoch: epoch || undefined,
    failures: isNewEpoch ? undefined : failures,
    attemptedAt: attempt > 0 || record.key ? Date.now() : undefined,
    // A remote call may attach to the task of an earlier attempt.
    isOnce: kind === "once" || (record.remote && record.isOnce) || undefined,
    enteredAfter: undefined,
    retryAt: undefined,
    error: undefined,
    endedAt: undefined,
  };
  return { action: "begin", fields };
}

/** Why a node's `retry` was not used. */
export function notRetried(path: string): string {
  return (
    `"${path}" is not retried. A function's failed step is not idempotent, or its last steps may have undone earlier ones. ` +
    'Put the work that fails in a step, with a "retry" of its own.'
  );
}

/** When to try again, after `failures` failed attempts. The jitter keeps steps that failed together apart. */
export function retryTime(delay: number, failures: number): number {
  const wait = Math.min(delay * 2 ** (failures - 1), LONGEST_RETRY_MS);
  return Date.now() + Math.ceil(wait * (1 + Math.random() / 4));
}

/** The record's failed attempts, with the one that has just ended. */
export function withFailedAttempt(record: StepRecord, error: StoredError | undefined): FailedAttempt[] {
  const { failedAttempts = [], attempt, attemptedAt: startedAt = record.startedAt } = record;
  const message = excerpt(error?.message ?? "", KEPT_ERROR_LENGTH);
  return [...failedAttempts, { attempt, startedAt, endedAt: Date.now(), message }].slice(-KEPT_ATTEMPTS);
}
