import { AgentTimeoutError, type ExchangeEvent, type ExchangeRequest, type Reply } from "../../client/index.ts";
import { excerpt } from "../../util/printable.ts";
import { isSettledReply } from "../../util/states.ts";
import { LONGEST_TIMER_MS } from "../../util/timers.ts";
import { waitsThroughAuth } from "./authorization.ts";
import type { OpenCall } from "./open-call.ts";

/** Follows the task until it has settled, or the run should let go of its socket. */
export async function followTask(open: OpenCall, request: ExchangeRequest): Promise<Reply> {
  const call = open.record;
  const journal = open.journal;
  const detach = new AbortController();
  const letGo = (): void => detach.abort();
  const time = Math.min(open.parkAt, call.taskId ? open.deadline : Number.POSITIVE_INFINITY) - Date.now();
  const timer = setTimeout(letGo, Math.min(Math.max(time, 0), LONGEST_TIMER_MS));
  journal.pausing.addEventListener("abort", letGo);
  if (time <= 0 || journal.pausing.aborted) letGo();
  let isHeard = false;
  const onEvent = (event: ExchangeEvent): void => {
    if (event.type === "task") {
      isHeard = true;
      call.downSince = undefined;
      call.contextId = event.contextId;
    }
    if (event.type === "task" && event.taskId && event.taskId !== call.taskId) {
      call.taskId = event.taskId;
      // This fails only if the run has been taken from this process, which also aborts the step.
      open.save().catch(() => {});
    }
    open.text.take(event);
  };
  const { skill, savedSchemas, signal } = open.request;
  // Until the task is known, only the exchange can learn what to cancel.
  const leaveOnAbort = (): boolean => journal.isSuspended || Boolean(call.taskId ?? call.to.taskId);
  const onUncanceled = open.reportUncanceled.bind(open);
  const ending = { signal, detach: detach.signal, leaveOnAbort, onUncanceled, onTimeout: "leave" } as const;
  // The step itself waits for authorization, so that it can park meanwhile.
  const relays = open.request.relays || waitsThroughAuth(open.request);
  const waiting = { relays, onAuthRequired: "return" } as const;
  open.text.beginExchange();
  try {
    const reply = await open.agent.send({ ...request, skill, savedSchemas, ...ending, ...waiting }, onEvent);
    if (isHeard || isSettledReply(reply) || Date.now() >= open.deadline) return reply;
    throw new AgentTimeoutError(`The agent at ${excerpt(open.url, 200)} did not answer in time.`);
  } finally {
    clearTimeout(timer);
    journal.pausing.removeEventListener("abort", letGo);
  }
}
