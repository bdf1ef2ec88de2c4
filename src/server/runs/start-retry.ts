import { TaskState } from "@a2a-js/sdk";
import { noteRecord } from "../../run/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { isTerminal } from "../../util/states.ts";
import type { RunExecutor } from "../executor/executor.ts";
import { rootOf } from "../executor/run-plan.ts";
import type { RunControl } from "../lifecycle/index.ts";
import { ReceiptTakenError } from "../stores/store.ts";
import { RunConflictError } from "./errors.ts";
import { journalForRetry, withOutputs } from "./retry.ts";
import { assertNoneInDoubt, assertNoneUndone } from "./retry-guards.ts";
import { newRetryReceipt, RETRY_NOTE, retryReceiptOf } from "./retry-receipt.ts";
import { readRun, type StoredRun, storeRun } from "./stored-run.ts";

/**
 * Where a retry begins, and what it takes as done.
 *
 * @example const options: RetryOptions = { outputs: { pay: { receipt: "R-17" } } };
 */
export interface RetryOptions {
  /** The step to run again. By default, the one that failed. The steps after it get new keys, and take effect again. */
  from?: string;
  /** The new run's id. */
  id?: string;
  /** By path, the output of each failed or cut-off node that did take effect. It does not run again. */
  outputs?: Record<string, JsonObject>;
  /** The other steps that were cut off may run again, though they are not idempotent. */
  repeatInterrupted?: boolean;
  /** Who retries, for the `acts` of both runs. */
  by?: string;
}

function failedStepOf(id: string, { head, journal }: StoredRun): string | undefined {
  const failed = rootOf(journal)?.error?.path;
  if (!failed && head.status?.state === TaskState.TASK_STATE_COMPLETED)
    throw new RunConflictError(`The run "${id}" has completed. Name the step to run again in "from".`);
  return failed && journal.steps.some(({ path }) => path === failed) ? failed : undefined;
}

/** Starts a run's one retry, unless it has one. Resolves to the retry's id. */
export async function startRetry(
  control: RunControl,
  executor: RunExecutor,
  id: string,
  { from, outputs = {}, repeatInterrupted, by, id: newId = crypto.randomUUID() }: RetryOptions,
): Promise<string> {
  const run = await readRun(control, id);
  const { owner, contextId, message, head, journal } = run;
  if (!isTerminal(head.status?.state)) throw new RunConflictError(`The run "${id}" has not ended. Cancel it first.`);
  const runnable = executor.planOf(id, journal)?.runnable;
  if (!runnable || !message) throw new RunConflictError(`The run "${id}" has no stored graph and input to run again.`);
  const start = from ?? failedStepOf(id, run);
  const retried = withOutputs(journalForRetry(id, journal, runnable, start), runnable, outputs);
  const receipt = newRetryReceipt(id, head, start, outputs);

  if (!(await retryReceiptOf(control, id, head)) && !(await control.read(newId))) {
    if (from === undefined) assertNoneUndone(journal, runnable, start);
    if (!repeatInterrupted) assertNoneInDoubt(id, journal, new Set([start, ...Object.keys(outputs)]));
    const steps = [...retried.steps, noteRecord("act", RETRY_NOTE, { act: "retry", by, retryOf: id, path: start })];
    if (!journal.graph) executor.direct.hold(newId, runnable);
    try {
      const identity = { taskId: newId, contextId, owner };
      if (await storeRun(control, { identity, isIdRandom: false, message, journal: { ...retried, steps }, receipt }))
        return newId;
    } catch (error) {
      executor.direct.release(newId);
      if (!(error instanceof ReceiptTakenError)) throw error;
    }
  }

  const first = await retryReceiptOf(control, id, head);
  if (!first) throw new RunConflictError(`The run "${newId}" exists, and is no retry of "${id}". Choose another id.`);
  if (first.digest === receipt.digest) return first.taskId;
  throw new RunConflictError(
    `The run "${id}" has been retried already, as "${first.taskId}", with another "from" or other "outputs". ` +
      "Nothing new was started. To try again, retry that run.",
  );
}
