import type { JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import { InterruptedError } from "../../util/step-journal.ts";
import { StepError } from "../errors.ts";
import type { StepRecord, StoredError } from "../journal/journal.ts";
import { errorFrom, storedErrorOf } from "../journal/stored-error.ts";
import type { RecordedStep } from "./recorded-step.ts";
import type { Work } from "./work.ts";

type Change = { -readonly [Field in keyof StepRecord]?: StepRecord[Field] };

function nextEndCount(step: RecordedStep): number | undefined {
  const { log } = step.context;
  return log && step.policy.isInner ? ++log.endCount : undefined;
}

export function storedFailure(step: RecordedStep): StepError | undefined {
  const { state, error, epoch = 0, remote, isFinal } = step.record;
  if (state !== "failed" || !error || (epoch !== step.epoch && !isFinal)) return undefined;
  return new StepError(error.path, errorFrom(error), remote?.url);
}

/** The output that the host gave in the step's place. Its input is recorded all the same, for a test to read. */
export function givenOutput(step: RecordedStep, work: Work): JsonObject | undefined {
  const { log } = step.context;
  const given = log?.givenFor(step.path);
  if (!log || !given) return undefined;
  if (!step.record.isGiven) {
    const input = log.encoder.input(work.input() ?? {});
    step.write({
      state: "completed",
      isGiven: true,
      input,
      output: given,
      endedAt: Date.now(),
      endedAs: nextEndCount(step),
    });
  }
  const output = log.decode(given);
  work.replay?.(output, step.record);
  return output;
}

/** The stored output of a step that had completed. Undefined if the step is to be attempted. */
export function replayedOutput(step: RecordedStep, work: Work): JsonObject | undefined {
  const record = step.record;
  const { kind } = step.policy;
  if (record.state !== "completed" || kind === "afresh") return undefined;
  if (!record.output && !step.keptOutput) {
    if (kind === "pure" || kind === "idempotent" || step.isCanceling) return undefined;
    throw new InterruptedError(`It had completed, but its output could not be stored. ${record.unstored}`);
  }
  const output = (record.output && step.context.log?.decode(record.output)) ?? { ...step.keptOutput };
  work.replay?.(output, record);
  return output;
}

export function recordOutput(step: RecordedStep, work: Work, output: JsonObject): void {
  const { log, logger } = step.context;
  const { kind } = step.policy;
  if (kind === "afresh" && step.record.state === "completed") return;
  if (!log) {
    step.keptOutput = output;
    step.amend({ state: "completed" });
    return;
  }
  const ended: Change = { state: "completed", endedAt: Date.now(), endedAs: nextEndCount(step), held: work.held?.() };
  if (kind === "afresh") return void step.write({ ...ended, taken: work.taken?.(output) });
  try {
    ended.output = log.encoder.output(output);
  } catch (error) {
    ended.unstored = messageOf(error);
    if (kind !== "pure") {
      // A park would lose the output, so the run stays busy from here on.
      step.context.waits.addHold(1);
      logger?.warn(
        `The output of "${step.path || step.record.type}" is not stored, so its run cannot outlive this process. ${messageOf(error)}`,
      );
    }
  }
  step.amend(ended);
  if (kind === "pure") log.write(step.record);
  // The nodes that follow need not wait: their own records are stored after this one.
  else step.endStored = log.commit(step.record).catch(() => {});
}

export function recordEnd(step: RecordedStep, work: Work, error: StepError, isAborted: boolean): void {
  const isAtFault = !isAborted || step.context.fatalError?.cause === error.cause;
  if (step.record.attempt === 0 && !isAtFault) return;
  // The record of a step that completed is kept, since it says that the effect happened.
  if (step.record.state === "completed" && (step.policy.kind !== "afresh" || !isAtFault)) return;
  const fields: Partial<StepRecord> = isAtFault
    ? { state: "failed", error: maskedError(step, work, error) }
    : { state: "canceled" };
  step.endStored = step
    .commit({
      ...fields,
      epoch: step.epoch || undefined,
      endedAt: Date.now(),
      endedAs: nextEndCount(step),
    })
    .catch(() => {});
}

export function maskedError(step: RecordedStep, work: Work, error: StepError): StoredError {
  const stored = storedErrorOf(error, work.wired?.(error.cause));
  return step.context.log?.mask().json(stored) ?? stored;
}
