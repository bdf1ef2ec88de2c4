import { TaskState } from "@a2a-js/sdk";
import { decodePorts, isStep, type StepRecord, type StoredJournal } from "../../run/index.ts";
import { textOfParts } from "../../util/binding/parts.ts";
import type { JsonObject } from "../../util/json.ts";
import { isFailure, isTerminal } from "../../util/states.ts";
import type { RemoteRef, Tokens } from "../../util/step-journal.ts";
import { rootOf } from "../executor/run-plan.ts";
import { awaitsNextTurn, type Head } from "../task-log/head.ts";
import { actsIn, openQuestionsIn, portQuestionIn, type RunAct, type RunQuestion } from "./questions.ts";
import { isoOf, withoutUnset } from "./view-fields.ts";

/**
 * How a run or a step stands.
 *
 * @example const isOpen = (state: RunState) => state === "running" || state === "waiting";
 */
export type RunState = "running" | "waiting" | "completed" | "failed" | "canceled";

/**
 * Why a run or a step failed.
 *
 * @example const needsChecking = ({ code }: RunError) => code === "interrupted";
 */
export interface RunError {
  /** Such as `interrupted`, or a `CallerError`'s own. Any other exception is an `internal_error`. */
  code: string;
  /** The step at fault. Unset if the run failed as a whole, as at a timeout. */
  path?: string;
  message: string;
}

/**
 * One execution of a node, or of a step inside one.
 *
 * @example const pay: RunStep | undefined = (await runs.get(id)).steps.find(({ path }) => path === "pay");
 */
export interface RunStep {
  path: string;
  /** The node's type, or `model` or `tool` for a step inside a node. */
  type: string;
  state: RunState;
  attempt: number;
  /** The last ten attempts that failed and were tried again. */
  failedAttempts?: { attempt: number; startedAt: string; endedAt: string; message: string }[];
  /** What the step's own model calls used, if their server said. */
  tokens?: Tokens;
  /** The ports that a condition gave values to. */
  taken?: readonly string[];
  /** How long a map's list is. */
  items?: number;
  /** A loop ended at its `maxIterations`, while its condition still held. */
  reachedLimit?: true;
  /** The node did not run: its output was given to `start` or `retry`. */
  given?: true;
  input?: JsonObject;
  output?: JsonObject;
  /** Why a completed step's output is not stored. */
  unstored?: string;
  /**
   * While the step waits for a retry, this is the last attempt's error.
   * A canceled step that may have taken effect has `interrupted`.
   */
  error?: RunError;
  remote?: RemoteRef;
  /** In ISO 8601. */
  startedAt: string;
  /** When its last attempt began, if that was not its first. */
  attemptedAt?: string;
  endedAt?: string;
}

/**
 * One execution of a graph, as it stands.
 *
 * @example const { state, output, error }: Run = await runs.wait(id);
 */
export interface Run {
  id: string;
  /** The id of its agent, on a server with `agents`. */
  agent?: string;
  state: RunState;
  /** Who sent the message. Unset if the host started the run. */
  caller?: string;
  input?: JsonObject;
  output?: JsonObject;
  /** Why a completed run's output is not stored. */
  unstored?: string;
  error?: RunError;
  /** When a parked run is due to wake. */
  wakeAt?: string;
  startedAt?: string;
  /** When its task last changed state. A list is in this order. */
  updatedAt?: string;
  endedAt?: string;
  /** The id of the run that has taken over from this one. */
  retriedAs?: string;
  steps: RunStep[];
  /** Those that wait for an answer. */
  questions: RunQuestion[];
  /** What people have done to the run, the earliest first. */
  acts: RunAct[];
}

/** The owner of the tasks of runs that the host starts. No caller has this name, so none can read them. */
export const HOST_OWNER = "\0host";

export function stateOf(head: Head): RunState {
  const state = head.status?.state;
  if (state === TaskState.TASK_STATE_COMPLETED) return "completed";
  if (state === TaskState.TASK_STATE_CANCELED) return "canceled";
  if (isFailure(state)) return "failed";
  const { stage, woken = [], asking } = head.turns[0] ?? {};
  const isAsleep = stage === "parked" && woken.length === 0;
  return isAsleep || asking?.isHeld || awaitsNextTurn(head) ? "waiting" : "running";
}

function errorOf({ error }: StepRecord): RunError | undefined {
  return (
    error &&
    withoutUnset({ code: error.code ?? "internal_error", path: error.path || undefined, message: error.message })
  );
}

/** Whether the end of its run stopped a step that is not safe to repeat, so that nobody knows if it took effect. */
export function isInDoubt({ isOnce, state, retryAt }: StepRecord): boolean {
  return isOnce === true && state !== "completed" && state !== "failed" && retryAt === undefined;
}

const IN_DOUBT = "It was under way when its run ended, and may or may not have taken effect.";

function stepOf(record: StepRecord, { values }: StoredJournal, hasRunEnded: boolean): RunStep {
  const { path, type, attempt, input, output, unstored, remote } = record;
  // An ended run takes no more records, so the steps that its end cut off still say that they run.
  const isCutOff = hasRunEnded && (record.state === "running" || record.state === "waiting");
  return withoutUnset({
    path,
    type,
    state: isCutOff ? "canceled" : record.state,
    attempt,
    failedAttempts: record.failedAttempts?.map((failed) => ({
      ...failed,
      startedAt: isoOf(failed.startedAt) as string,
      endedAt: isoOf(failed.endedAt) as string,
    })),
    tokens: record.tokens,
    taken: record.taken,
    items: record.items,
    reachedLimit: record.reachedLimit,
    given: record.isGiven || undefined,
    input: input && decodePorts(input, values),
    output: output && decodePorts(output, values),
    unstored,
    error: hasRunEnded && isInDoubt(record) ? { code: "interrupted", path, message: IN_DOUBT } : errorOf(record),
    remote,
    startedAt: isoOf(record.startedAt) as string,
    attemptedAt: isoOf(record.attemptedAt),
    endedAt: isoOf(record.endedAt),
  });
}

export function viewOfRun(id: string, owner: string, head: Head, journal: StoredJournal): Run {
  const state = stateOf(head);
  const hasEnded = isTerminal(head.status?.state);
  const record = rootOf(journal);
  const root = record && stepOf(record, journal, hasEnded);
  const { message, timestamp } = head.status ?? {};
  const portQuestion = portQuestionIn(head);
  const stopped = { code: String(message?.metadata?.code ?? "failed"), message: textOfParts(message?.parts ?? []) };
  return withoutUnset({
    id,
    state,
    caller: owner === HOST_OWNER ? undefined : owner,
    input: root?.input,
    output: state === "completed" ? root?.output : undefined,
    unstored: root?.unstored,
    error: state === "failed" ? (root?.error ?? stopped) : undefined,
    wakeAt: isoOf(head.turns[0]?.wakeAt),
    startedAt: root?.startedAt,
    updatedAt: timestamp,
    endedAt: hasEnded ? timestamp : undefined,
    steps: journal.steps.filter(isStep).map((step) => stepOf(step, journal, hasEnded)),
    questions: hasEnded ? [] : portQuestion ? [portQuestion] : openQuestionsIn(journal.steps),
    acts: actsIn(journal.steps),
  });
}
