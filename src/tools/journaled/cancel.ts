import { CANCEL_TIMEOUT_MS } from "../../client/exchange/supervise.ts";
import type { OpenCall } from "./open-call.ts";

/** Cancels the task of the step's latest call. */
export async function cancelLatest(open: OpenCall): Promise<void> {
  const { to, sent, lostBy, hasFailed, taskId = to.taskId } = open.log.calls.at(-1) ?? open.record;
  if (hasFailed) return;
  const isOld = sent && (sent.sentAt < open.enteredAt || lostBy);
  const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
  const id = taskId ?? (isOld ? await open.agent.findTask({ ...sent, ...to }, signal).catch(() => {}) : undefined);
  if (id) await open.agent.stop(id).catch((error) => open.reportUncanceled(id, error));
  else if (isOld) open.reportUncanceled(undefined, new Error(`No task with the message ${sent.messageId} was found.`));
}
