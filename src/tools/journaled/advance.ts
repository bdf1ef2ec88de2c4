// A call's record says how far it had come:
// not sent → `send`; sent, with no task known → `recover`; a task known → `attach`, until that task has settled.
import { hasNothingToSend } from "../../client/exchange/message.ts";
import {
  A2AClientError,
  AgentRequestError,
  DEFAULT_TIMEOUT_MS,
  type ExchangeRequest,
  type Reply,
} from "../../client/index.ts";
import { isTaskNotFound } from "../../client/retry.ts";
import { excerpt } from "../../util/printable.ts";
import { sendsOnce } from "../../util/send-once.ts";
import { InterruptedError } from "../../util/step-journal.ts";
import { LONGEST_TIMER_MS } from "../../util/timers.ts";
import type { CallRecord } from "./checkpoint.ts";
import { errorFrom, isOutage, mayPass, showsNothingRan, storedError } from "./errors.ts";
import { followTask } from "./follow-task.ts";
import { type OpenCall, REQUEST_MS } from "./open-call.ts";
import { mayOutlast } from "./polls.ts";

/** A task is read once more when its time is up, since it may have ended while the run was parked. */
const LAST_LOOK_MS = 5000;
/** A message that was on its way at a crash may be stored a moment later, so it is looked for this often. */
const SEARCHES = 3;

/** Gives nothing if the peer is to be asked again later. */
export async function advance(open: OpenCall): Promise<Reply | undefined> {
  const call = open.record;
  if (call.to.taskId && !call.sent && !call.taskId && hasNothingToSend(open.request)) {
    return attach(open, call.to.taskId);
  }
  if (call.taskId) return attach(open, call.taskId);
  if (call.sent) return recover(open, call.sent);
  // A message that is not sent during a shutdown cannot be cut off by it.
  if (open.journal.pausing.aborted && open.log.calls.length === 1) await open.sleepUntil(0);
  return send(open);
}

function timeToSend(open: OpenCall): number {
  if (open.options.timeout === undefined) return Date.now() + DEFAULT_TIMEOUT_MS;
  return open.record.sent ? Math.max(open.deadline, Date.now() + LAST_LOOK_MS) : open.deadline;
}

async function send(open: OpenCall): Promise<Reply | undefined> {
  const call = open.record;
  const isRepeat = call.sent !== undefined;
  const messageId = call.sent?.messageId ?? open.request.messageId ?? crypto.randomUUID();
  const beforeSend: ExchangeRequest["beforeSend"] = async (card, mask) => {
    const isSentOnce = sendsOnce(card);
    if (isRepeat && !isSentOnce && !open.journal.mayRepeat) throw interrupted(open);
    if (call.sent && (isSentOnce || !call.sent.isSentOnce)) return;
    call.sent = { messageId, sentAt: call.sent?.sentAt ?? Date.now(), isSentOnce };
    open.log.keepOutcomes(mask);
    await open.save();
    // A suspended run's journal takes nothing more.
    open.signal.throwIfAborted();
  };
  const { text, data, files, answer, givesNoApproval } = open.request;
  call.attempt = open.journal.startedAt;
  try {
    return await followTask(open, {
      text,
      data,
      files,
      answer,
      givesNoApproval,
      ...call.to,
      messageId,
      beforeSend,
      deadline: timeToSend(open),
    });
  } catch (error) {
    if (open.signal.aborted) throw error;
    if (call.sent && !isRepeat && showsNothingRan(error)) {
      call.sent = undefined;
      await open.save();
    }
    // A person may answer at any time, such as while the peer is being deployed.
    if (!call.sent && answer && mayPass(error) && mayOutlast(call, error)) return undefined;
    if (!call.sent) throw error;
    // An error on the stream is most peers' last word on a task, though they leave it "working".
    const isLastWord = error instanceof AgentRequestError && error.status === undefined && !call.sent.isSentOnce;
    const goesOn = call.taskId ? mayPass(error) && !isLastWord : isOutage(error);
    if (!goesOn || (isRepeat && !call.taskId && !call.sent.isSentOnce)) throw error;
    if (call.taskId || call.sent.isSentOnce) return noteOutage(open, error);
    call.lostBy = storedError(error);
    return recover(open, call.sent);
  }
}

/** The message may or may not have arrived. */
async function recover(open: OpenCall, sent: NonNullable<CallRecord["sent"]>): Promise<Reply | undefined> {
  if (sent.isSentOnce) return send(open);
  const call = open.record;
  let mayLookAgain = (call.waits ?? 0) + 1 < SEARCHES;
  try {
    const time = Math.min(Math.max(open.deadline - Date.now(), REQUEST_MS), LONGEST_TIMER_MS);
    call.taskId = await open.agent.findTask({ ...sent, ...call.to }, open.limitedTo(time));
  } catch (error) {
    open.signal.throwIfAborted();
    const isDown = isOutage(error) || Object(error).name === "TimeoutError";
    if (isDown && !call.lostBy) return noteOutage(open, error);
    mayLookAgain = false;
  }
  if (call.taskId) {
    await open.save();
    return attach(open, call.taskId);
  }
  if (mayLookAgain) return undefined;
  if (call.lostBy) throw errorFrom(call.lostBy);
  if (!open.journal.mayRepeat) throw interrupted(open);
  return send(open);
}

async function attach(open: OpenCall, taskId: string): Promise<Reply | undefined> {
  const call = open.record;
  const now = Date.now();
  const time = Math.max(open.parkAt - now, 0) + REQUEST_MS;
  const deadline = Math.min(now + time, Math.max(open.deadline, now + LAST_LOOK_MS));
  // Only an answer can be taken for its own question.
  const messageId = call.to.taskId ? call.sent?.messageId : undefined;
  // The answer is checked against the skill's schema only if the request has data.
  const data = open.request.data && {};
  try {
    return await followTask(open, {
      taskId,
      contextId: call.contextId ?? call.to.contextId,
      messageId,
      data,
      deadline,
    });
  } catch (error) {
    open.signal.throwIfAborted();
    // An id that the peer has never confirmed may be wrong, as may the URL, so that fails at once.
    if (call.taskId && mayPass(error)) return noteOutage(open, error);
    if (!(isTaskNotFound(error) && call.sent && open.isFromEarlierAttempt && open.journal.mayRepeat)) throw error;
    call.taskId = undefined;
    return send(open);
  }
}

/** Throws once the peer has been down for too long. */
function noteOutage(open: OpenCall, error: unknown): undefined {
  if (mayOutlast(open.record, error)) return;
  if (!open.record.taskId) throw interrupted(open);
  if (error instanceof A2AClientError) error.message += " The agent has not answered for an hour.";
  throw error;
}

function interrupted(open: OpenCall): InterruptedError {
  return new InterruptedError(
    `A message to the agent at ${excerpt(open.url, 200)} may or may not have arrived, and the agent cannot say which. ` +
      `It is not sent again, since it could run twice. Its messageId is ${open.record.sent?.messageId}.`,
  );
}
