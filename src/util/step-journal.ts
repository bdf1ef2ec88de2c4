import type { IHumanRequest, IHumanResponse } from "@workglow/util";
import type { QuestionOptions, StepPolicy } from "./function-context.ts";
import type { JsonObject } from "./json.ts";
import type { ParsePorts } from "./parsed-ports.ts";
import type { Attachment } from "./question.ts";

/** Workglow's request to a person, with what this package's own nodes add to it. */
export interface PersonRequest extends IHumanRequest {
  /** A served graph's caller may answer it. Without this, it goes to an operator. */
  readonly isForCaller?: boolean;
  /** Tells the question from its step's others, across retries too. By default they are counted. */
  readonly name?: string;
  readonly attachments?: Attachment[] | undefined;
  /** For a question that is passed on: a durable run asks this now and then, and withdraws the question at a `false`. */
  readonly isStillOpen?: () => Promise<boolean>;
}

export type PersonResponse = IHumanResponse & { readonly isWithdrawn?: boolean };

/** The remote task that a step waits for. The URL has no password and no query. */
export interface RemoteRef {
  url: string;
  taskId?: string;
}

export interface Tokens {
  input: number;
  output: number;
}

/**
 * What happens to a step that was under way at a crash:
 * - `once` fails the run as `interrupted`;
 * - `idempotent` runs again, three times in all at most;
 * - `resumable` is entered again, and goes on from its own checkpoint and inner steps.
 */
export type StepKind = "once" | "idempotent" | "resumable";

/** One step's access to its run's journal. A node gets this from its registry, under `STEP_JOURNAL`. */
export interface StepJournal {
  /** Names this step of this run. It is the same on every attempt. */
  readonly key: string;
  /** The value of the last `save`, before a crash, a park or a retry too. */
  readonly checkpoint: unknown;
  /** When the step's present attempt began, in milliseconds since 1970. A crash or a park does not change it. */
  readonly startedAt: number;
  /** The host has said that running this step twice does no harm. */
  readonly mayRepeat: boolean;
  /** How many milliseconds to follow a remote task, before the step should poll with `sleepUntil`. */
  readonly parkAfter: number;
  /** How many milliseconds a person has, if the node says. */
  readonly answerWithin: number | undefined;
  /** Fires when the server begins to shut down. The step should reach a `sleepUntil` as soon as it safely can. */
  readonly pausing: AbortSignal;
  /** True if the step was aborted only to go on later, or elsewhere. Its remote task must then be left running. */
  readonly isSuspended: boolean;
  /** The run has been canceled, and the step is entered only to cancel its remote task. It then sleeps for ever. */
  readonly isCanceling: boolean;
  /** The address at which a peer's push notification wakes this step. Unset if the server has no `publicUrl`. */
  readonly wakeUrl: string | undefined;
  /**
   * Stores plain JSON that holds no credential, and resolves when it is committed.
   * `hasSent` says that the remote may be acting on a message of this step.
   */
  save(checkpoint: unknown, remote?: RemoteRef, hasSent?: boolean): Promise<void>;
  /** Tells the host that a remote task which the step has given up was not canceled. */
  reportUncanceled(remote: RemoteRef, error: unknown): void;
  /**
   * Resolves at `time`, or earlier with `true` if the step is woken. Meanwhile the run may park: the step is then
   * aborted with `isSuspended`, and entered again later. So save the time in the checkpoint first.
   */
  sleepUntil(time: number): Promise<boolean>;
  /** Puts a request to a person. The run may park meanwhile, and the step is then entered again and gets the answer. */
  ask(request: PersonRequest, signal: AbortSignal): Promise<PersonResponse>;
  /** Shows the run's caller that the step's peer is in `auth-required`, with these words. Unset, the peer has gone on. */
  showAuthRequired(text: string | undefined): void;
  /** Adds a model call's tokens to the step's record. */
  countTokens(tokens: Tokens): void;
  /** Runs `work` as an inner step, or gives the result or error that it had before. Each name is used once. */
  step<T>(name: string, options: InnerStep, work: (journal: StepJournal) => Promise<T>): Promise<T>;
  /** Makes this the step of a user's function. Call it once for each call, with the function's text. */
  enterFunction(source: string): FunctionJournal;
}

/** One of a function's steps. A question has a `message`. */
export interface FunctionStep extends StepPolicy, Omit<QuestionOptions, "person"> {
  type: "step" | "question" | "approval" | "memory";
  message?: string;
}

export interface FunctionJournal {
  /** The function's step that the calling code is inside. */
  readonly current: StepJournal | undefined;
  /** Gives what `parse` gave before a crash or a park, if that could be stored. */
  parseOnce(given: JsonObject, parse: ParsePorts): Promise<JsonObject>;
  /** Rejects with a copy of the step's error, which is the same the first time and on a resume. */
  step(name: string, step: FunctionStep, work: (journal: StepJournal) => Promise<JsonObject>): Promise<JsonObject>;
  /** Withdraws the open questions, and after a failure the retries too. Resolves when the other steps have ended. */
  settle(hasFailed: boolean, wasStopped: boolean): Promise<void>;
  /** Logs a step that was started too late to run. */
  noteLate(name: string): void;
}

export interface InnerStep {
  kind: StepKind;
  /** Such as `model` or `tool`. */
  type: string;
  /** For an operator to see. */
  input?: JsonObject;
}

/** Nobody can tell whether a step took effect. This fails the run, whatever catches it on the way. */
export class InterruptedError extends Error {
  override readonly name = "InterruptedError";
  readonly code = "interrupted";
}
