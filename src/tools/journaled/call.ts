import { CANCEL_WAIT_MS, timeoutError } from "../../client/exchange/supervise.ts";
import { A2AClientError, type Reply } from "../../client/index.ts";
import { noAnswerError } from "../../util/caller-error.ts";
import { isFailedReply, isSettledReply, isWaitingReply } from "../../util/states.ts";
import { within } from "../../util/timers.ts";
import { advance } from "./advance.ts";
import { noteAuthorization, waitsThroughAuth } from "./authorization.ts";
import { cancelLatest } from "./cancel.ts";
import { errorFrom, storedError } from "./errors.ts";
import { type OpenCall, REQUEST_MS } from "./open-call.ts";
import { planNextPoll } from "./polls.ts";
import { askForPush } from "./push.ts";
import { checkIsWhole, runningReply } from "./replies.ts";

/** Takes a call from its record to its reply. */
export async function runCall(open: OpenCall): Promise<Reply> {
  if (open.journal.isCanceling) {
    await cancelLatest(open);
    await open.sleepUntil(Number.POSITIVE_INFINITY);
  }
  const { reply: stored, error: storedFailure } = open.record;
  if (storedFailure) throw errorFrom(storedFailure);
  try {
    const reply = stored ?? (await settle(open));
    open.log.outcomes.set(open.record, { reply });
    const isRelayed = open.request.relays && isWaitingReply(reply);
    if (!isFailedReply(reply) && !isRelayed) open.text.end(reply.text);
    // An answer holds only for the question that was shown, whatever the peer asks when the step goes on.
    if (isRelayed && reply.question && !stored) {
      open.record.reply = reply;
      await open.save();
    }
    return reply;
  } catch (error) {
    if (open.signal.aborted && !open.journal.isSuspended) await within(CANCEL_WAIT_MS, cancelLatest(open));
    const { sent, taskId } = open.record;
    // Otherwise the step could take "task not found" for a reason to send its message again.
    if (error instanceof A2AClientError && sent && taskId) Object.assign(error, { wasAccepted: true, taskId });
    open.log.outcomes.set(open.record, { error: storedError(error) });
    throw error;
  }
}

async function settle(open: OpenCall): Promise<Reply> {
  for (;;) {
    open.signal.throwIfAborted();
    const call = open.record;
    if (call.pollAt !== undefined && (await open.sleepUntil(call.pollAt))) call.waits = 0;
    const reply = await advance(open);
    if (call !== open.record) continue;
    const waitsFor = reply && waitsThroughAuth(open.request) && noteAuthorization(call, reply, open.journal);
    if (waitsFor) open.text.take({ type: "progress", text: waitsFor });
    if (reply && isFailedReply(reply)) {
      // This attempt has not had its own try yet.
      if (open.isFromEarlierAttempt && call.sent && !call.to.taskId) {
        open.record = open.log.restart(call);
        continue;
      }
      call.hasFailed = true;
      await open.save();
    }
    if (reply && isSettledReply(reply) && !waitsFor) return checkIsWhole(reply, call);
    if (Date.now() >= open.deadline) return timedOut(open, waitsFor ? { ...reply, text: "" } : reply);
    call.hadText ||= !open.text.isEmpty;
    const { wakeUrl, pausing } = open.journal;
    if (reply && wakeUrl && !pausing.aborted && Date.now() >= open.parkAt) {
      await askForPush(open.agent, call, { wakeUrl, signal: open.limitedTo(REQUEST_MS), save: () => open.save() });
    }
    open.signal.throwIfAborted();
    planNextPoll(call, open.options.pollEvery, open.deadline);
    await open.save();
  }
}

async function timedOut(open: OpenCall, last: Reply | undefined): Promise<Reply> {
  const { to, taskId = to.taskId, contextId = to.contextId } = open.record;
  if (taskId && open.request.onTimeout === "leave") return last ?? runningReply(taskId, contextId);
  await within(CANCEL_WAIT_MS, cancelLatest(open));
  if (open.personsTimeSince !== undefined) throw noAnswerError();
  throw Object.assign(timeoutError(open.options.timeout ?? 0, Boolean(taskId)), { taskId, contextId });
}
