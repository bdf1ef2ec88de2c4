import type { RunOutcome } from "../../run/index.ts";
import { RunConflictError } from "../../server/runs/errors.ts";
import type { Run } from "../../server/runs/run-view.ts";
import { PartBindingError } from "../../util/binding/binding-error.ts";
import { ConfigError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { attend } from "../questions/attend.ts";
import { openCommandStore } from "../store.ts";
import type { AskForRow, BatchFlags, Job, RowResult, RowRunner } from "./job.ts";
import { completedRow, endedRow, failedRow, unansweredRow } from "./row-result.ts";

const PAUSED: RowResult = { state: "paused", error: "paused: The row has begun. The same command goes on with it." };

/** Runs each row as a stored run with the id `BATCH.INDEX`. Its retries are `BATCH.INDEX.1`, and so on. */
export async function storedRows(
  batchId: string,
  job: Job,
  ask: AskForRow,
  flags: BatchFlags & { store: string; concurrency: number },
): Promise<RowRunner> {
  const { store: place, concurrency, retryFailed, retryFrom, retryInterrupted } = flags;
  const openedAt = Date.now();
  const indexIn = (runId: string): string => runId.split(".")[1] ?? "";
  /** By row. A row that ends as the store closes can no longer be read from it. */
  const outcomes = new Map<string, RunOutcome>();
  const store = await openCommandStore({
    store: place,
    name: batchId,
    runnable: job.runnable,
    concurrency,
    onOutcome: (outcome, runId) => void outcomes.set(indexIn(runId), outcome),
  });
  const { runs } = store;
  let isClosing = false;

  const isEarlier = ({ endedAt }: Run): boolean => endedAt !== undefined && Date.parse(endedAt) < openedAt;
  const cutOffIn = ({ steps }: Run): string[] =>
    steps.filter(({ state, error }) => state === "canceled" && error?.code === "interrupted").map(({ path }) => path);
  const isInterrupted = (run: Run): boolean => run.error?.code === "interrupted" || cutOffIn(run).length > 0;
  const ended = async (run: Run): Promise<Run> =>
    run.endedAt ? run : attend(store, run.id, ask(Number(indexIn(run.id))));

  function retry(run: Run, id: string, row: number): Promise<Run> {
    return runs.retry(run.id, { id, from: retryFrom?.get(row), repeatInterrupted: retryInterrupted }).catch((error) => {
      if (error instanceof RunConflictError)
        error.message = error.message.replace('in "from"', `with --retry-from ${row}=STEP`);
      throw error;
    });
  }

  async function lastRunOf(id: string, input: JsonObject, row: number): Promise<Run> {
    let run = await ended(await runs.start(job.spec, input, { id }));
    for (let count = 1; run.state !== "completed" && isEarlier(run); count++) {
      let next = await store.find(`${id}.${count}`);
      const isWanted = isInterrupted(run) ? retryInterrupted : retryFailed || retryFrom?.has(row);
      if (!next && isWanted) next = await retry(run, `${id}.${count}`, row);
      if (!next) break;
      run = await ended(next);
    }
    return run;
  }

  async function resultOf(run: Run): Promise<RowResult> {
    const [question] = run.questions;
    if (question) return unansweredRow(`The run ${run.id} waits for an answer`, question.message);
    if (run.output) return completedRow(job, run.output);
    if (run.state === "completed")
      return { state: "failed", error: `It ran to its end, but its output is lost. ${run.unstored}` };
    const error = await store.errorOf(run);
    const cutOff = cutOffIn(run);
    if (cutOff.length === 0) return failedRow(error);
    const also = `That cut off "${excerpt(cutOff.join('", "'), 600)}", which may have taken effect.`;
    return { state: "interrupted", error: `interrupted: ${error.message} ${also}` };
  }

  return {
    cutOff: PAUSED,
    async run(index, input, row) {
      try {
        const run = await lastRunOf(`${batchId}.${index}`, input, row);
        return { ...(await resultOf(run)), isEarlier: isEarlier(run) };
      } catch (error) {
        if (isClosing) return endedRow(job, outcomes.get(String(index))) ?? PAUSED;
        // The store refused this one row, such as for its size.
        if (error instanceof PartBindingError || error instanceof ConfigError)
          return { state: "failed", error: error.message };
        throw error;
      } finally {
        outcomes.delete(String(index));
      }
    },
    close() {
      isClosing = true;
      return store.close();
    },
  };
}
