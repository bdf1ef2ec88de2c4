import { TaskAbortedError } from "@workglow/task-graph";
import type { Policy } from "../policy.ts";
import type { ObservedAttempt } from "./attempt-telemetry.ts";
import type { RunContext } from "./context.ts";
import { RecordedStep } from "./recorded-step.ts";

/** What a step waits for, which decides whether its run may park: a time, or the steps inside it. An abort ends both. */
export class WaitingStep extends RecordedStep {
  readonly #parent: WaitingStep | undefined;
  #controller: AbortController | undefined;
  #isAborted = false;
  #isUnwanted = false;
  #inner: Set<WaitingStep> | undefined;
  #onInnerEnded: (() => void) | undefined;
  /** How many things the step waits for: sleeps and inner steps. */
  #blockers = 0;

  constructor(run: RunContext, path: string, type: string, policy: Policy, parent?: WaitingStep) {
    super(run, path, type, policy, parent);
    this.#parent = parent;
  }

  get nodePath(): string {
    return this.policy.isInner && this.#parent ? this.#parent.nodePath : this.path;
  }

  get stateAfterError(): ObservedAttempt["stateAfterError"] {
    if (this.isSuspended) return "waiting";
    return this.#isAborted && this.context.fatalError?.path !== this.path ? "canceled" : "failed";
  }

  get parkAfter(): number {
    return this.context.durability?.parkAfter ?? Number.POSITIVE_INFINITY;
  }

  get pausing(): AbortSignal {
    return this.context.pausing;
  }

  get isSuspended(): boolean {
    return this.context.isSuspended;
  }

  get wakeUrl(): string | undefined {
    return this.context.durability?.wakeUrlOf?.(this.path);
  }

  sleepUntil(time: number): Promise<boolean> {
    return this.sleep(this.path, time);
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

  protected get isAborted(): boolean {
    return this.#isAborted;
  }

  protected get hasOpenInner(): boolean {
    return Boolean(this.#inner?.size);
  }

  protected innerEnded(): Promise<void> {
    return new Promise((resolve) => (this.#onInnerEnded = resolve));
  }

  /** From here until `leave`, the step keeps its run busy, and its parent waits for it. */
  protected enter(): void {
    const parent = this.#parent;
    this.context.waits.addBusy(1);
    if (!parent) return;
    parent.#inner ??= new Set();
    parent.#inner.add(this);
    parent.#block(1);
    this.#isAborted ||= parent.#isAborted;
  }

  protected leave(): void {
    const parent = this.#parent;
    if (parent) {
      parent.#block(-1);
      parent.#inner?.delete(this);
      if (parent.#inner?.size === 0) parent.#onInnerEnded?.();
    }
    this.context.waits.addBusy(-1);
  }

  protected async sleep(path: string, time: number): Promise<boolean> {
    const isShown = this.record.state === "running" && this.record.attempt > 0 && time > Date.now();
    if (isShown) this.write({ state: "waiting" });
    this.#controller ??= new AbortController();
    this.#isAborted ||= this.#isUnwanted;
    if (this.#isAborted) this.#controller.abort(new TaskAbortedError());
    this.#block(1);
    try {
      return await this.context.waits.sleep(path, time, this.#controller.signal);
    } finally {
      this.#block(-1);
    }
  }

  #block(change: 1 | -1): void {
    this.#blockers += change;
    if (this.#blockers === (change === 1 ? 1 : 0)) this.context.waits.addBusy(change === 1 ? -1 : 1);
  }
}
