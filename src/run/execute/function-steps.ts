import { AsyncLocalStorage } from "node:async_hooks";
import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { JsonObject } from "../../util/json.ts";
import { type ParsePorts, withChanges } from "../../util/parsed-ports.ts";
import type { FunctionJournal, FunctionStep, StepJournal } from "../../util/step-journal.ts";
import { GraphChangedError, StepError } from "../errors.ts";
import { fieldsOf } from "../journal/error-fields.ts";
import type { StepRecord } from "../journal/journal.ts";
import { errorFrom, storedErrorOf } from "../journal/stored-error.ts";
import type { Policy } from "../policy.ts";
import { CatchUp } from "./catch-up.ts";
import type { RunContext } from "./context.ts";
import { EndOrder } from "./end-order.ts";
import type { OpenStep } from "./work.ts";

const inside = new AsyncLocalStorage<{ owner: FunctionSteps; step: OpenStep }>();

function policyOf({ type, idempotent, retry, answerWithin, onNoAnswer }: FunctionStep, outer: Policy): Policy {
  const mayRepeat = idempotent ?? (retry !== undefined || outer.mayRepeatInner === true);
  const kinds = {
    step: mayRepeat ? "idempotent" : "once",
    memory: "pure",
    question: "resumable",
    approval: "resumable",
  } as const;
  const patience = {
    answerWithin: answerWithin ?? outer.patience?.answerWithin,
    onNoAnswer: onNoAnswer ?? outer.patience?.onNoAnswer,
  };
  return { kind: kinds[type], mayRepeat, isInner: true, retry, patience };
}

function changeIn(record: StepRecord, type: string, digest: string | undefined): string | undefined {
  if (record.attempt === 0) return undefined;
  if (record.type !== type) return `It was stored as "${record.type}", and is now "${type}".`;
  return record.digest === digest
    ? undefined
    : "It now asks for approval in other words, so the answer cannot be used.";
}

const digestOf = (text: string): string => createHash("sha256").update(text).digest("base64url");

/** The steps of one call of a user's function. */
export class FunctionSteps implements FunctionJournal {
  readonly #owner: OpenStep;
  readonly #run: RunContext;
  readonly #policy: Policy;
  readonly #catchUp: CatchUp;
  readonly #order = new EndOrder();
  readonly #code: string;
  readonly #open = new Map<OpenStep, { isQuestion: boolean; ended: Promise<unknown> }>();
  /** The step behind each error that the function was given. */
  readonly #faults = new WeakMap<object, StepError>();
  /** The steps whose errors the function has been given, until it takes its next step. */
  readonly #failed: OpenStep[] = [];
  #hasFailed = false;
  #wasStopped = false;
  #hasTakenStep = false;

  constructor(owner: OpenStep, run: RunContext, policy: Policy, source: string) {
    const { enteredAfter = 0 } = owner.record;
    // A retry, by a policy or an operator, may take another way than the attempt before it.
    const stored = run.log?.storedInside(owner.path) ?? [];
    const taken = stored.filter(({ attempt, startedAfter = -1 }) => attempt > 0 && startedAfter >= enteredAfter);
    this.#owner = owner;
    this.#run = run;
    this.#policy = policy;
    this.#code = digestOf(source).slice(0, 12);
    // The same text may call a helper that has changed, so its new steps are held too, for as long as the turn allows.
    const isSameCode = taken.some(({ code }) => code === this.#code);
    this.#catchUp = new CatchUp(
      taken.map(({ path }) => path),
      {
        waitUntil: isSameCode ? (run.durability?.failBy ?? 0) : 0,
        onSlow: (skipped) =>
          run.logger?.warn(`A resumed function has not come to its stored step "${skipped}", so its new steps wait.`, {
            taskId: run.id,
          }),
      },
    );
  }

  get current(): StepJournal | undefined {
    const { owner, step } = inside.getStore() ?? {};
    return owner === this ? step : undefined;
  }

  /** Whether the function, which has failed, must not be started again. */
  get forbidsRetry(): boolean {
    if (this.#failed.length > 0) return this.#failed.some(({ record }) => record.isOnce);
    // It threw outside its steps, so nothing tells whether the last of them ran in a `catch`, and undid the others.
    return this.#hasFailed && !this.#wasStopped && this.#hasTakenStep;
  }

  async parseOnce(given: JsonObject, parse: ParsePorts): Promise<JsonObject> {
    const { log } = this.#run;
    const stored = this.#owner.record.parsed;
    if (log && stored) return withChanges(given, log.decode(stored));
    const parsed = await parse(given);
    this.#owner.amend({ parsed: log?.encoder.changes(given, parsed) });
    return parsed;
  }

  step(name: string, step: FunctionStep, work: (journal: StepJournal) => Promise<JsonObject>): Promise<JsonObject> {
    if (step.type !== "memory") this.#owner.markResumable();
    this.#hasTakenStep ||= step.type === "step";
    // This step may undo earlier ones, which a retry would replay as done.
    if (step.type === "step" && this.#failed.length > 0)
      for (const each of [this.#owner, ...this.#failed.splice(0)]) each.markFinal();
    const inner = this.#owner.inner(name, step.type, policyOf(step, this.#policy));
    const ended = this.#take(inner, step, work).finally(() => this.#open.delete(inner));
    this.#open.set(inner, { isQuestion: step.message !== undefined, ended });
    return ended;
  }

  async settle(hasFailed: boolean, wasStopped: boolean): Promise<void> {
    this.#wasStopped = wasStopped;
    this.#hasFailed = hasFailed;
    for (const [inner, { isQuestion }] of this.#open) {
      if (isQuestion) inner.abort();
      else if (hasFailed) inner.stopWaiting();
    }
    if (hasFailed) this.#catchUp.stop();
    while (this.#open.size > 0) {
      await Promise.allSettled([...this.#open.values()].map(({ ended }) => ended));
      // A branch that nobody awaited may go on to another step.
      await setImmediate();
    }
  }

  noteLate(name: string): void {
    const problem = `The step "${name}" did not run, since its function had ended. Await the code that starts it.`;
    this.#run.logger?.warn(problem, { taskId: this.#run.id });
  }

  /** Set if the function threw a step's error on, unchanged. */
  stepAtFault(thrown: unknown): StepError | undefined {
    return this.#faults.get(Object(thrown));
  }

  async #take(
    inner: OpenStep,
    { type, message }: FunctionStep,
    work: (journal: StepJournal) => Promise<JsonObject>,
  ): Promise<JsonObject> {
    const { log, waits, isPausing } = this.#run;
    const digest = type === "approval" ? digestOf(String(message)) : undefined;
    const isNew = !log?.get(inner.path);
    let change = changeIn(inner.record, type, digest);
    inner.amend({ digest, code: inner.record.attempt === 0 ? this.#code : inner.record.code });
    this.#catchUp.reach(inner.path);
    if (isNew && !isPausing && this.#catchUp.isBehind) {
      waits.addBusy(1);
      const skipped = await this.#catchUp.skipped();
      waits.addBusy(-1);
      if (this.#hasFailed) inner.abort();
      else if (skipped)
        change = `It is new, and the function no longer comes to "${skipped}" first, as it did in this run.`;
    }
    const running = inner.run({
      check() {
        if (change) throw new GraphChangedError(change);
        const given = type === "approval" && log?.givenFor(inner.path);
        if (given && typeof log?.decode(given).result !== "boolean")
          throw new GraphChangedError("It is an approval. Give { result: true } or { result: false }.");
      },
      input: () => (message === undefined ? undefined : { message }),
      attempt: () => inside.run({ owner: this, step: inner }, work, inner),
      errorFor: (cause) => new StepError(inner.path, cause),
      wired: fieldsOf,
    });
    await Promise.allSettled([running]);
    // The run must not park before the function has heard of this end.
    waits.addBusy(1);
    await this.#order.wait(inner.record.endedAs ?? 0, inner.endStored);
    waits.addBusy(-1);
    return running.catch((fault: StepError) => {
      // A step that fails after a timeout was cut off, which a retry must report.
      if (!this.#wasStopped) {
        this.#failed.push(inner);
        if (inner.record.isOnce) inner.markFinal();
      }
      throw this.#copyOf(fault, inner.record);
    });
  }

  #copyOf(fault: StepError, record: StepRecord): Error {
    const stored = record.error ?? storedErrorOf(fault, fieldsOf(fault.cause));
    const copy = Object.assign(errorFrom(stored), stored.wired, { stack: fault.stack });
    this.#faults.set(copy, fault);
    return copy;
  }
}
