import type { JsonObject } from "../../util/json.ts";
import type { StepJournal } from "../../util/step-journal.ts";
import type { StepError } from "../errors.ts";
import type { StepRecord } from "../journal/journal.ts";
import type { Policy } from "../policy.ts";

/** The work of one step: a node's, or that of a step inside a node. */
export interface Work {
  /** What to record as the step's input. */
  input(): JsonObject | undefined;
  attempt(): Promise<JsonObject>;
  /** Takes the place of `attempt` if the step had completed. */
  replay?(output: JsonObject, record: StepRecord): void;
  /** Names the step at fault. */
  errorFor(cause: unknown): StepError;
  /** More fields for the record of a step that has completed, or for its error. */
  held?(): StepRecord["held"];
  taken?(output: JsonObject): StepRecord["taken"];
  wired?(cause: unknown): unknown;
  /** Throws if the step must neither run nor be replayed. */
  check?(record: StepRecord): void;
  /** Tells the journal of the step's credentials, before the steps inside it store anything. */
  noteSecrets?(): void;
}

/** A step, as the runner itself steers it. */
export interface OpenStep extends StepJournal {
  readonly path: string;
  readonly record: StepRecord;
  /** Settles when the step's end is in the store, if this process has committed one. */
  readonly endStored: Promise<unknown> | undefined;
  /** Rejects with a `StepError`. */
  run(work: Work): Promise<JsonObject>;
  inner(name: string, type: string, policy: Policy): OpenStep;
  /** Adds to the record. This is stored with the record's next change. */
  amend(fields: Pick<StepRecord, "parsed" | "digest" | "code">): void;
  /** From now on, a crash or a park enters the step again. */
  markResumable(): void;
  /** From now on, no `retry` policy starts the step again, neither its own nor a container's. */
  markFinal(): void;
  /** Lets an attempt that is under way end, and aborts the step at any wait. */
  stopWaiting(): void;
  abort(): void;
}
