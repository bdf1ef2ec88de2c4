import type { JsonObject } from "../../util/json.ts";
import type { RemoteRef, Tokens } from "../../util/step-journal.ts";
import { FUNCTION_PATH, type StepRecord } from "../journal/journal.ts";
import type { Policy } from "../policy.ts";
import type { RunContext } from "./context.ts";

/** A step's record in the journal, and the changes to it. */
export class RecordedStep {
  readonly path: string;
  /** Settles when the step's end is in the store, if this process has committed one. */
  endStored: Promise<unknown> | undefined;
  /** In a run with no journal, the output that a retry around the step replays. */
  keptOutput: JsonObject | undefined;
  /** In a run with no journal, the steps inside the outermost `retry`, which must not run again once they have ended. */
  readonly #kept: Map<string, RecordedStep> | undefined;
  readonly #run: RunContext;
  readonly #policy: Policy;
  readonly #epoch: number;
  #record: StepRecord;

  constructor(run: RunContext, path: string, type: string, policy: Policy, parent?: RecordedStep) {
    this.#run = run;
    this.path = path;
    this.#policy = policy;
    const kept = parent ? parent.#kept : undefined;
    const earlier = kept?.get(path);
    kept?.set(path, this);
    this.#kept = kept ?? (policy.retry && !run.log ? new Map() : undefined);
    this.keptOutput = earlier?.keptOutput;
    const known = run.log?.get(path || FUNCTION_PATH) ?? earlier?.record;
    this.#record = known ?? {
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

  get context(): RunContext {
    return this.#run;
  }

  get policy(): Policy {
    return this.#policy;
  }

  /** How many times the containers around the step have been retried. */
  get epoch(): number {
    return this.#epoch;
  }

  get record(): StepRecord {
    return this.#record;
  }

  get kind(): Policy["kind"] {
    return this.#record.isResumable ? "resumable" : this.#policy.kind;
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

  get mayRepeat(): boolean {
    return this.#policy.mayRepeat || this.#record.isRetried === true;
  }

  get isCanceling(): boolean {
    return this.#run.durability?.isCanceling === true;
  }

  async save(checkpoint: unknown, remote = this.#record.remote, hasSent?: boolean): Promise<void> {
    // A cancel does not undo what the remote task has done, so a new task could do it twice.
    const isOnce = hasSent === undefined ? this.#record.isOnce : (hasSent && !this.#policy.mayRepeat) || undefined;
    await this.commit({ checkpoint, remote, isOnce });
  }

  reportUncanceled({ url, taskId }: RemoteRef, error: unknown): void {
    const fields = { taskId: this.#run.id, path: this.path, url, remoteTaskId: taskId, error };
    this.#run.logger?.error("A remote task was not canceled, and may take effect", fields);
  }

  showAuthRequired(text: string | undefined): void {
    const authRequired = text && this.#run.log?.mask().text(text);
    if (authRequired !== this.#record.authRequired) this.commit({ authRequired }).catch(() => {});
  }

  countTokens({ input, output }: Tokens): void {
    const { tokens = { input: 0, output: 0 } } = this.#record;
    this.#record = { ...this.#record, tokens: { input: tokens.input + input, output: tokens.output + output } };
  }

  countItems(items: number): void {
    if (items !== this.#record.items) this.write({ items });
  }

  markResumable(): void {
    if (!this.#record.isResumable) this.write({ isResumable: true, isOnce: undefined });
  }

  markFinal(): void {
    if (!this.#record.isFinal) this.write({ isFinal: true });
  }

  /** This is stored with the record's next change. */
  amend(change: Partial<StepRecord>): void {
    this.#record = { ...this.#record, ...change };
  }

  write(change: Partial<StepRecord>): void {
    this.#record = { ...this.#record, ...change };
    this.#run.log?.write(this.#record);
  }

  commit(change: Partial<StepRecord>): Promise<void> {
    this.#record = { ...this.#record, ...change };
    return this.#run.log?.commit(this.#record) ?? Promise.resolve();
  }
}
