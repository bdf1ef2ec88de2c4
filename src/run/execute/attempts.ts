import { TaskAbortedError } from "@workglow/task-graph";
import { untilAborted } from "../../tools/until-aborted.ts";
import type { JsonObject } from "../../util/json.ts";
import type { InnerStep, PersonRequest, PersonResponse, StepJournal } from "../../util/step-journal.ts";
import { isFatal, StepError } from "../errors.ts";
import { escapeSeparators } from "../names.ts";
import type { Policy } from "../policy.ts";
import { askPerson } from "./ask.ts";
import { type ObservedAttempt, observeAttempt } from "./attempt-telemetry.ts";
import { FunctionSteps } from "./function-steps.ts";
import { notRetried, planStart, retryTime, withFailedAttempt } from "./start-rules.ts";
import { givenOutput, maskedError, recordEnd, recordOutput, replayedOutput, storedFailure } from "./step-end.ts";
import { WaitingStep } from "./waiting-step.ts";
import type { OpenStep, Work } from "./work.ts";

/** Takes one step from its stored record, through its attempts, to its end. With its base classes it is one object. */
export class Attempts extends WaitingStep implements OpenStep, ObservedAttempt {
  /** How many questions the present attempt has asked. */
  #asked = 0;
  #work: Work | undefined;
  #function: FunctionSteps | undefined;

  get answerWithin(): number | undefined {
    return this.policy.patience?.answerWithin;
  }

  async ask(request: PersonRequest, signal: AbortSignal): Promise<PersonResponse> {
    // A request from inside an inner step is not made again when that step is replayed, so it cannot be counted.
    const isFromInside = this.hasOpenInner;
    const count = isFromInside ? crypto.randomUUID() : `${this.epoch + (this.record.failures ?? 0)} ${this.#asked++}`;
    const { patience } = this.policy;
    try {
      return await askPerson(this.context, request, signal, {
        path: this.path,
        name: request.name ?? count,
        patience,
        mustHold: this.kind === "once" || isFromInside,
        sleep: (path, time) => untilAborted(this.sleep(path, time), signal),
      });
    } catch (error) {
      // Throwing is not enough: a model would be told of a failed tool, and carry on.
      if (isFatal(error) && this.#work) this.context.fail(this.#work.errorFor(error));
      throw error;
    } finally {
      if (this.record.state === "waiting" && !this.isAborted) this.write({ state: "running" });
    }
  }

  async step<T>(
    name: string,
    { kind, type, input }: InnerStep,
    work: (journal: StepJournal) => Promise<T>,
  ): Promise<T> {
    const { mayRepeatInner: mayRepeat = false } = this.policy;
    const policy = {
      kind: kind === "once" && mayRepeat ? "idempotent" : kind,
      mayRepeat,
      mayRepeatInner: mayRepeat,
      isInner: true,
      patience: this.policy.patience,
    } as const;
    const inner = this.inner(name, type, policy);
    const output = await inner
      .run({
        input: () => input,
        attempt: async () => ({ result: await work(inner) }),
        errorFor: (cause) => new StepError(inner.path, cause),
      })
      .catch((error: StepError) => Promise.reject(error.cause));
    return output.result as T;
  }

  enterFunction(source: string): FunctionSteps {
    this.#work?.noteSecrets?.();
    this.amend({ enteredAfter: this.record.enteredAfter ?? this.context.log?.endCount });
    this.#function = new FunctionSteps(this, this.context, this.policy, source);
    return this.#function;
  }

  inner(name: string, type: string, policy: Policy): Attempts {
    return new Attempts(
      this.context,
      (this.path && `${this.path}/`) + escapeSeparators(name, true),
      type,
      policy,
      this,
    );
  }

  async run(work: Work): Promise<JsonObject> {
    this.#work = work;
    this.enter();
    const stored = storedFailure(this);
    try {
      if (stored) throw stored;
      work.check?.(this.record);
      return givenOutput(this, work) ?? replayedOutput(this, work) ?? (await this.#attemptAll(work));
    } catch (cause) {
      const error = stored ?? this.#function?.stepAtFault(cause) ?? work.errorFor(cause);
      error.isFinal ||= this.record.isFinal === true;
      if (error.isFinal && !this.isAborted) this.amend({ isFinal: true });
      if (isFatal(error.cause)) this.context.fail(error);
      if (!stored) recordEnd(this, work, error, this.isAborted);
      throw error;
    } finally {
      this.leave();
    }
  }

  async #attemptAll(work: Work): Promise<JsonObject> {
    for (;;) {
      const starting = this.#start(work);
      if (starting) await starting;
      if (this.isAborted) throw new TaskAbortedError();
      this.#asked = 0;
      try {
        // A step that is worked out afresh on a resume, or entered only to cancel, is a replay too.
        const isReplay = this.record.state === "completed" || this.isCanceling;
        const output = await (isReplay ? work.attempt() : observeAttempt(this, () => work.attempt()));
        recordOutput(this, work, output);
        return output;
      } catch (cause) {
        const { attempts = 1, delay = 1000 } = this.policy.retry ?? {};
        const failures = (this.record.failures ?? 0) + 1;
        if (this.isAborted || isFatal(cause)) throw cause;
        if (this.#function?.forbidsRetry) this.amend({ isFinal: true });
        if (failures >= attempts) throw cause;
        if (this.record.isFinal || work.errorFor(cause).isFinal) {
          this.context.logger?.warn(notRetried(this.path), { taskId: this.context.id });
          throw cause;
        }
        // The aborted steps of this attempt must not overlap with those of the next.
        if (this.hasOpenInner) await this.innerEnded();
        const error = maskedError(this, work, work.errorFor(cause));
        await this.commit({
          state: "waiting",
          failures,
          failedAttempts: withFailedAttempt(this.record, error),
          retryAt: retryTime(delay, failures),
          error,
          authRequired: undefined,
        });
      }
    }
  }

  /** Decides whether an attempt may begin, and records it. A step with an effect waits for that commit. */
  #start(work: Work): Promise<unknown> | undefined {
    if (this.isAborted) return undefined;
    const { log, isPausing } = this.context;
    const kind = this.kind;
    const { isInner } = this.policy;
    const start = planStart(this.record, {
      kind,
      isInner,
      isPausing,
      epoch: this.epoch,
      isCanceling: this.isCanceling,
    });
    if (start.action === "resume") return undefined;
    if (start.action === "pause") return this.sleepUntil(start.until);
    if (start.action === "wait") return this.sleepUntil(start.until).then(() => this.#start(work));
    const input = log && work.input();
    const started = Object.assign(start.fields, { input: input && log?.encoder.input(input) });
    if (log && (kind === "once" || kind === "idempotent")) return this.commit(started);
    this.write(started);
    return undefined;
  }
}
