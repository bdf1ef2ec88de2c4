import { TaskAbortedError } from "@workglow/task-graph";
import { untilAborted } from "../../tools/until-aborted.ts";
import type { JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import {
  type InnerStep,
  InterruptedError,
  type PersonRequest,
  type PersonResponse,
  type RemoteRef,
  type StepJournal,
  type Tokens,
} from "../../util/step-journal.ts";
import { isFatal, StepError } from "../errors.ts";
import { FUNCTION_PATH, type StepRecord, type StoredError } from "../journal/journal.ts";
import { errorFrom, storedErrorOf } from "../journal/stored-error.ts";
import { escapeSeparators } from "../names.ts";
import type { Policy } from "../policy.ts";
import { askPerson } from "./ask.ts";
import { type ObservedAttempt, observeAttempt } from "./attempt-telemetry.ts";
import type { RunContext } from "./context.ts";
import { FunctionSteps } from "./function-steps.ts";
import { notRetried, planStart, retryTime, withFailedAttempt } from "./start-rules.ts";
import type { OpenStep, Work } from "./work.ts";

/** Takes one step from its stored record, through its attempts, to its end. */
export class Attempts implements OpenStep, ObservedAttempt {
  readonly path: string;
  endStored: Promise<unknown> | undefined;
  readonly #run: RunContext;
  readonly #policy: Policy;
  readonly #parent: Attempts | undefined;
  readonly #epoch: number;
  #record: StepRecord;
  #controller: AbortController | undefined;
  #isAborted = false;
  #inner: Set<Attempts> | undefined;
  #onInnerEnded: (() => void) | undefined;
  /** How many things the step waits for: sleeps and inner steps. */
  #blockers = 0;
  /** How many questions the present attempt has asked. */
  #asked = 0;
  #work: Work | undefined;
  #function: FunctionSteps | undefined;
  #isUnwanted = false;

  constructor(run: RunContext, path: string, type: string, policy: Policy, parent?: Attempts) {
    this.#run = run;
    this.path = path;
    this.#policy = policy;
    this.#parent = parent;
    this.#record = run.log?.get(path || FUNCTION_PATH) ?? {
      path: path || FUNCTION_PATH,
      type,
      state: "running",
      attempt: 0,
      startedAt: Date.now(),
      startedAfter: policy.isInner ? run.log?.endCount : undefined,
    };
    const { state, epoch = 0 } = this.#record;
    // A container that has completed keeps the failures inside it, since later steps were given its result.
    this.#epoch = state === "completed" || !parent ? epoch : parent.#epoch + (parent.#record.failures ?? 0);
  }

  get record(): StepRecord {
    return this.#record;
  }

  get key(): string {
    return this.#record.key ?? `${this.#run.id}/${this.path}`;
  }

  get checkpoint(): unknown {
    return this.#record.checkpoint;
  }

  get startedAt(): number {
    return this.#record.attemptedAt ?? this.#record.startedAt;
  }

  get nodePath(): string {
    return this.#policy.isInner && this.#parent ? this.#parent.nodePath : this.path;
  }

  get stateAfterError(): ObservedAttempt["stateAfterError"] {
    if (this.isSuspended) return "waiting";
    return this.#isAborted && this.#run.fatalError?.path !== this.path ? "canceled" : "failed";
  }

  get mayRepeat(): boolean {
    return this.#policy.mayRepeat || this.#record.isRetried === true;
  }

  get parkAfter(): number {
    return this.#run.durability?.parkAfter ?? Number.POSITIVE_INFINITY;
  }

  get answerWithin(): number | undefined {
    return this.#policy.patience?.answerWithin;
  }

  get pausing(): AbortSignal {
    return this.#run.pausing;
  }

  get isSuspended(): boolean {
    return this.#run.isSuspended;
  }

  get isCanceling(): boolean {
    return this.#run.durability?.isCanceling === true;
  }

  get wakeUrl(): string | undefined {
    return this.#run.durability?.wakeUrlOf?.(this.path);
  }

  async save(checkpoint: unknown, remote = this.#record.remote, hasSent?: boolean): Promise<void> {
    // A cancel does not undo what the remote task has done, so a new task could do it twice.
    const isOnce = hasSent === undefined ? this.#record.isOnce : (hasSent && !this.#policy.mayRepeat) || undefined;
    await this.#commit({ checkpoint, remote, isOnce });
  }

  reportUncanceled({ url, taskId }: RemoteRef, error: unknown): void {
    const fields = { taskId: this.#run.id, path: this.path, url, remoteTaskId: taskId, error };
    this.#run.logger?.error("A remote task was not canceled, and may take effect", fields);
  }

  sleepUntil(time: number): Promise<boolean> {
    return this.#sleep(this.path, time);
  }

  async ask(request: PersonRequest, signal: AbortSignal): Promise<PersonResponse> {
    // A request from inside an inner step is not made again when that step is replayed, so it cannot be counted.
    const isFromInside = Boolean(this.#inner?.size);
    const count = isFromInside ? crypto.randomUUID() : `${this.#epoch + (this.#record.failures ?? 0)} ${this.#asked++}`;
    const { patience } = this.#policy;
    try {
      return await askPerson(this.#run, request, signal, {
        path: this.path,
        name: request.name ?? count,
        patience,
        mustHold: this.#kind === "once" || isFromInside,
        sleep: (path, time) => untilAborted(this.#sleep(path, time), signal),
      });
    } catch (error) {
      // Throwing is not enough: a model would be told of a failed tool, and carry on.
      if (isFatal(error) && this.#work) this.#run.fail(this.#work.errorFor(error));
      throw error;
    } finally {
      if (this.#record.state === "waiting" && !this.#isAborted) this.#write({ state: "running" });
    }
  }

  showAuthRequired(text: string | undefined): void {
    const authRequired = text && this.#run.log?.mask().text(text);
    if (authRequired !== this.#record.authRequired) this.#commit({ authRequired }).catch(() => {});
  }

  countTokens({ input, output }: Tokens): void {
    const { tokens = { input: 0, output: 0 } } = this.#record;
    this.#record = { ...this.#record, tokens: { input: tokens.input + input, output: tokens.output + output } };
  }

  countItems(items: number): void {
    if (items !== this.#record.items) this.#write({ items });
  }

  async #sleep(path: string, time: number): Promise<boolean> {
    const isShown = this.#record.state === "running" && this.#record.attempt > 0 && time > Date.now();
    if (isShown) this.#write({ state: "waiting" });
    this.#controller ??= new AbortController();
    this.#isAborted ||= this.#isUnwanted;
    if (this.#isAborted) this.#controller.abort(new TaskAbortedError());
    this.#block(1);
    try {
      return await this.#run.waits.sleep(path, time, this.#controller.signal);
    } finally {
      this.#block(-1);
    }
  }

  async step<T>(
    name: string,
    { kind, type, input }: InnerStep,
    work: (journal: StepJournal) => Promise<T>,
  ): Promise<T> {
    const { mayRepeatInner: mayRepeat = false } = this.#policy;
    const policy = {
      kind: kind === "once" && mayRepeat ? "idempotent" : kind,
      mayRepeat,
      mayRepeatInner: mayRepeat,
      isInner: true,
      patience: this.#policy.patience,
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
    this.amend({ enteredAfter: this.#record.enteredAfter ?? this.#run.log?.endCount });
    this.#function = new FunctionSteps(this, this.#run, this.#policy, source);
    return this.#function;
  }

  inner(name: string, type: string, policy: Policy): Attempts {
    return new Attempts(this.#run, (this.path && `${this.path}/`) + escapeSeparators(name, true), type, policy, this);
  }

  amend(fields: Parameters<OpenStep["amend"]>[0]): void {
    this.#record = { ...this.#record, ...fields };
  }

  markResumable(): void {
    if (!this.#record.isResumable) this.#write({ isResumable: true, isOnce: undefined });
  }

  markFinal(): void {
    if (!this.#record.isFinal) this.#write({ isFinal: true });
  }

  stopWaiting(): void {
    this.#isUnwanted = true;
    if (this.#blockers > 0) this.abort();
  }

  abort(): void {
    this.#isAborted = true;
    this.#controller?.abort(new TaskAbortedError());
    for (const inner of this.#inner ?? []) inner.abort();
  }

  async run(work: Work): Promise<JsonObject> {
    const parent = this.#parent;
    this.#work = work;
    this.#run.waits.addBusy(1);
    if (parent) {
      parent.#inner ??= new Set();
      parent.#inner.add(this);
      parent.#block(1);
      this.#isAborted ||= parent.#isAborted;
    }
    const stored = this.#storedFailure();
    try {
      if (stored) throw stored;
      work.check?.(this.#record);
      return this.#given(work) ?? this.#replay(work) ?? (await this.#attemptAll(work));
    } catch (cause) {
      const error = stored ?? this.#function?.stepAtFault(cause) ?? work.errorFor(cause);
      if (isFatal(error.cause)) this.#run.fail(error);
      if (!stored) this.#recordEnd(work, error);
      throw error;
    } finally {
      if (parent) {
        parent.#block(-1);
        parent.#inner?.delete(this);
        if (parent.#inner?.size === 0) parent.#onInnerEnded?.();
      }
      this.#run.waits.addBusy(-1);
    }
  }

  get #kind(): Policy["kind"] {
    return this.#record.isResumable ? "resumable" : this.#policy.kind;
  }

  #endCount(): number | undefined {
    const { log } = this.#run;
    return log && this.#policy.isInner ? ++log.endCount : undefined;
  }

  #storedFailure(): StepError | undefined {
    const { state, error, epoch = 0, remote, isFinal } = this.#record;
    if (state !== "failed" || !error || (epoch !== this.#epoch && !isFinal)) return undefined;
    return new StepError(error.path, errorFrom(error), remote?.url);
  }

  /** The output that the host gave in the step's place. Its input is recorded all the same, for a test to read. */
  #given(work: Work): JsonObject | undefined {
    const { log } = this.#run;
    const given = log?.givenFor(this.path);
    if (!log || !given) return undefined;
    if (!this.#record.isGiven) {
      const input = log.encoder.input(work.input() ?? {});
      this.#write({
        state: "completed",
        isGiven: true,
        input,
        output: given,
        endedAt: Date.now(),
        endedAs: this.#endCount(),
      });
    }
    const output = log.decode(given);
    work.replay?.(output, this.#record);
    return output;
  }

  /** The stored output of a step that had completed. Undefined if the step is to be attempted. */
  #replay(work: Work): JsonObject | undefined {
    const record = this.#record;
    const { kind } = this.#policy;
    if (record.state !== "completed" || kind === "afresh") return undefined;
    if (!record.output) {
      if (kind === "pure" || kind === "idempotent" || this.isCanceling) return undefined;
      throw new InterruptedError(`It had completed, but its output could not be stored. ${record.unstored}`);
    }
    const output = this.#run.log?.decode(record.output) ?? {};
    work.replay?.(output, record);
    return output;
  }

  async #attemptAll(work: Work): Promise<JsonObject> {
    for (;;) {
      const starting = this.#start(work);
      if (starting) await starting;
      if (this.#isAborted) throw new TaskAbortedError();
      this.#asked = 0;
      try {
        // A step that is worked out afresh on a resume, or entered only to cancel, is a replay too.
        const isReplay = this.#record.state === "completed" || this.isCanceling;
        const output = await (isReplay ? work.attempt() : observeAttempt(this, () => work.attempt()));
        this.#recordOutput(work, output);
        return output;
      } catch (cause) {
        const { attempts = 1, delay = 1000 } = this.#policy.retry ?? {};
        const failures = (this.#record.failures ?? 0) + 1;
        if (this.#isAborted || failures >= attempts || isFatal(cause)) throw cause;
        if (this.#record.isFinal) {
          this.#run.logger?.warn(notRetried(this.path), { taskId: this.#run.id });
          throw cause;
        }
        // The aborted steps of this attempt must not overlap with those of the next.
        if (this.#inner?.size) await new Promise<void>((resolve) => (this.#onInnerEnded = resolve));
        const error = this.#storedError(work, work.errorFor(cause));
        await this.#commit({
          state: "waiting",
          failures,
          failedAttempts: withFailedAttempt(this.#record, error),
          retryAt: retryTime(delay, failures),
          error,
          authRequired: undefined,
        });
      }
    }
  }

  /** Decides whether an attempt may begin, and records it. A step with an effect waits for that commit. */
  #start(work: Work): Promise<unknown> | undefined {
    if (this.#isAborted) return undefined;
    const { log, isPausing } = this.#run;
    const kind = this.#kind;
    const { isInner } = this.#policy;
    const start = planStart(this.#record, {
      kind,
      isInner,
      isPausing,
      epoch: this.#epoch,
      isCanceling: this.isCanceling,
    });
    if (start.action === "resume") return undefined;
    if (start.action === "pause") return this.sleepUntil(start.until);
    if (start.action === "wait") return this.sleepUntil(start.until).then(() => this.#start(work));
    const input = log && work.input();
    const started = Object.assign(start.fields, { input: input && log?.encoder.input(input) });
    if (log && (kind === "once" || kind === "idempotent")) return this.#commit(started);
    this.#write(started);
    return undefined;
  }

  #recordOutput(work: Work, output: JsonObject): void {
    const { log, logger } = this.#run;
    const { kind } = this.#policy;
    if (!log || (kind === "afresh" && this.#record.state === "completed")) return;
    const ended = { state: "completed", endedAt: Date.now(), endedAs: this.#endCount(), held: work.held?.() } as const;
    if (kind === "afresh") return void this.#write({ ...ended, taken: work.taken?.(output) });
    try {
      this.#record = { ...this.#record, ...ended, output: log.encoder.output(output) };
    } catch (error) {
      this.#record = { ...this.#record, ...ended, unstored: messageOf(error) };
      if (kind !== "pure") {
        // A park would lose the output, so the run stays busy from here on.
        this.#run.waits.addHold(1);
        logger?.warn(
          `The output of "${this.path || this.#record.type}" is not stored, so its run cannot outlive this process. ${messageOf(error)}`,
        );
      }
    }
    if (kind === "pure") log.write(this.#record);
    // The nodes that follow need not wait: their own records are stored after this one.
    else this.endStored = log.commit(this.#record).catch(() => {});
  }

  #recordEnd(work: Work, error: StepError): void {
    const isAtFault = !this.#isAborted || this.#run.fatalError?.cause === error.cause;
    if (this.#record.attempt === 0 && !isAtFault) return;
    // The record of a step that completed is kept, since it says that the effect happened.
    if (this.#record.state === "completed" && (this.#policy.kind !== "afresh" || !isAtFault)) return;
    const fields: Partial<StepRecord> = isAtFault
      ? { state: "failed", error: this.#storedError(work, error) }
      : { state: "canceled" };
    this.endStored = this.#commit({
      ...fields,
      epoch: this.#epoch || undefined,
      endedAt: Date.now(),
      endedAs: this.#endCount(),
    }).catch(() => {});
  }

  #storedError(work: Work, error: StepError): StoredError | undefined {
    return this.#run.log?.mask().json(storedErrorOf(error, work.wired?.(error.cause)));
  }

  #write(change: Partial<StepRecord>): void {
    this.#record = { ...this.#record, ...change };
    this.#run.log?.write(this.#record);
  }

  #commit(change: Partial<StepRecord>): Promise<void> {
    this.#record = { ...this.#record, ...change };
    return this.#run.log?.commit(this.#record) ?? Promise.resolve();
  }

  #block(change: 1 | -1): void {
    this.#blockers += change;
    if (this.#blockers === (change === 1 ? 1 : 0)) this.#run.waits.addBusy(change === 1 ? -1 : 1);
  }
}
