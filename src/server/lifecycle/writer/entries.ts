import { Message, Role, TaskState, type TaskStatus } from "@a2a-js/sdk";
import type { JsonObject } from "../../../util/json.ts";
import type { Entry, EventEntry, PushTarget, TaskIds } from "../../task-log/entry.ts";

const { TASK_STATE_CANCELED: CANCELED, TASK_STATE_FAILED: FAILED } = TaskState;

/** Why the server, and not the executor, ended a turn. The key is the `code` that callers see. */
const STOP_CODES = {
  canceled: [CANCELED, "The task was canceled."],
  hung_up: [CANCELED, "The task was canceled because its caller hung up."],
  internal_error: [FAILED, "The agent failed. Its host's log has the cause."],
  no_result: [FAILED, "The agent stopped without a result."],
  timeout: [FAILED, "The turn took longer than this agent allows."],
  shutdown: [FAILED, "The server shut down before the turn was over."],
  interrupted: [FAILED, "The server that ran this turn stopped before it was over."],
  store_failed: [FAILED, "The result could not be saved."],
} as const;

export type StopCode = keyof typeof STOP_CODES;

export function timestamp(): string {
  return new Date().toISOString();
}

export function statusNow(state: TaskState, message?: Message): TaskStatus {
  return { state, message, timestamp: timestamp() };
}

export function statusEntry({ taskId, contextId }: TaskIds, status: TaskStatus, metadata?: JsonObject): EventEntry {
  return { kind: "event", payload: { $case: "statusUpdate", value: { taskId, contextId, status, metadata } } };
}

export function stopEntry(ids: TaskIds, code: StopCode): EventEntry {
  const [state, reason] = STOP_CODES[code];
  const message = Message.fromJSON({
    messageId: crypto.randomUUID(),
    taskId: ids.taskId,
    contextId: ids.contextId,
    role: Role.ROLE_AGENT,
    parts: [{ text: state === FAILED ? `${reason} (${code})` : reason }],
    metadata: { code },
  });
  return statusEntry(ids, statusNow(state, message));
}

export function openedEntry({ taskId, contextId }: TaskIds): Entry {
  const status = statusNow(TaskState.TASK_STATE_SUBMITTED);
  return { kind: "opened", task: { id: taskId, contextId, status, artifacts: [], history: [], metadata: undefined } };
}

export function announcedEntry(turn: string): Entry {
  return { kind: "announced", turn, history: [] };
}

export function pushSetEntry({ taskId }: TaskIds, { config, protocol }: PushTarget): Entry {
  return { kind: "pushSet", target: { config: { ...config, taskId }, protocol } };
}

/** The entries that offer a journaled turn to any replica, to go on with. Its caller has lost its connection by then. */
export function handOverEntries(turn: string, crashed: boolean): Entry[] {
  return [
    { kind: "detached", turn },
    { kind: "resumed", turn, crashed },
  ];
}

/** The entries that offer a turn to any replica again. */
export function requeueEntries(ids: TaskIds, turn: string, started: boolean): Entry[] {
  const requeued: Entry = { kind: "requeued", turn };
  return started ? [requeued, statusEntry(ids, statusNow(TaskState.TASK_STATE_SUBMITTED))] : [requeued];
}
