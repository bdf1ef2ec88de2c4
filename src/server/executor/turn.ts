import type { Part, SendMessageRequest, Task, TaskState } from "@a2a-js/sdk";
import type { AgentExecutor } from "@a2a-js/sdk/server";
import type { Observable } from "rxjs";
import type { AnswerNote, Journal, RunCommand, StoredJournal } from "../../run/index.ts";
import type { ContextMemory } from "../../util/context-memory.ts";
import type { Asking } from "../task-log/entry.ts";

/**
 * The key in `ServerCallContext.state` of the HTTP request's `AbortSignal`, which fires when the caller hangs up.
 *
 * @example const hungUp = request.context.state.get(A2A_REQUEST_SIGNAL_KEY) as AbortSignal;
 */
export const A2A_REQUEST_SIGNAL_KEY = "a2a.requestSignal";

/**
 * The key in `ServerCallContext.state` of the running {@link Turn}.
 *
 * @example const { signal } = request.context.state.get(A2A_TURN_KEY) as Turn;
 */
export const A2A_TURN_KEY = "a2a.turn";

/**
 * The key in `ServerCallContext.state` of what `admit` returned for this message. It is unset if the task has changed
 * since, or if another process admitted the message.
 */
export const ADMITTED_KEY = "a2a.admitted";

/** The key in `ServerCallContext.state` of the {@link TurnJournal}. It is unset if the turn is not journaled. */
export const JOURNAL_KEY = "a2a.journal";

/** What the lifecycle gives a turn whose run is journaled. */
export interface TurnJournal extends Pick<Journal, "write" | "commit"> {
  /** The journal may hold steps already. */
  readonly isResumed: boolean;
  /** The journal of a run that has just been opened here, which therefore need not be read. */
  readonly first: StoredJournal | undefined;
  /** The journal outlives the process. */
  readonly isDurable: boolean;
  readonly parkAfter: number;
  readonly turnTime: number;
  readonly commands: Observable<RunCommand>;
  /** The task as it is stored now. */
  readonly task: Task;
  /** How many milliseconds an idle task is kept. */
  readonly retention: number;
  /** Whom the run waited for when this turn took it up. */
  readonly asking: Asking | undefined;
  read(signal: AbortSignal): Promise<StoredJournal>;
  readAnswer(questionId: string, signal: AbortSignal): Promise<AnswerNote | undefined>;
  offerAnswer(answer: AnswerNote, signal: AbortSignal): Promise<void>;
  /** Sets the task's status without ending the turn. */
  showAsking(asking: Asking, status: { state: TaskState; parts: Part[] | undefined } | undefined): void;
  /** Ends this call of the executor. The turn is run again at `wakeAt`, or when a step is woken. */
  park(wakeAt: number, woken: string[]): void;
}

/**
 * What the lifecycle lends an executor for one turn.
 *
 * @example
 * const { memory } = request.context.state.get(A2A_TURN_KEY) as Turn;
 * await memory.append("seen", request.userMessage.messageId);
 */
export interface Turn {
  /** Fires when the turn must stop: it was canceled, its caller hung up, its time ran out, or the server is closing. */
  readonly signal: AbortSignal;
  readonly memory: ContextMemory;
}

/** An SDK executor that may also refuse a message before any task exists for it. */
export interface ServedExecutor extends AgentExecutor {
  /** Throws one of the SDK's errors where the message cannot run. `task` is the waiting task that it continues. */
  admit?(request: SendMessageRequest, task: Task | undefined): unknown;
  /** The same for the checks that take time. It comes first, and only for a message that opens a task. */
  screen?(request: SendMessageRequest): Promise<void> | undefined;
  /** Whether a message with no `taskId` is too little to be a request, and so may answer its context's last question. */
  mayBeAnswer?(request: SendMessageRequest): boolean;
  /** Its turns are to be journaled, if the store can. */
  readonly journals?: boolean;
  /** Cancels the remote tasks of a run that has ended while no process held it. */
  cancelRun?(taskId: string, journal: StoredJournal): Promise<void>;
}
