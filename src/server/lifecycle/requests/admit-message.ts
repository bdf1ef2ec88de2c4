import { TaskState } from "@a2a-js/sdk";
import { RequestMalformedError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import type { ServerCallContext } from "@a2a-js/sdk/server";
import { excerpt } from "../../../util/printable.ts";
import { SEND_ONCE_URI } from "../../../util/send-once.ts";
import { isTerminal, isWaiting } from "../../../util/states.ts";
import { type JobQueue, ReceiptTakenError, type RunStore } from "../../stores/store.ts";
import {
  ANY_REPLICA,
  type Entry,
  type MessageRequest,
  type PushTarget,
  type Receipt,
  type TaskIds,
  type Ticket,
} from "../../task-log/entry.ts";
import type { Head } from "../../task-log/head.ts";
import { messageTooLate, OverloadedError, RetryLaterError, shuttingDown, storeUnavailable } from "../errors.ts";
import { checkHops } from "../hops.ts";
import { MessageLimits } from "../limits/message-limits.ts";
import { OneAtATime } from "../limits/one-at-a-time.ts";
import { checkPushConfig, isWithinTargetLimit, tooManyTargets } from "../push/configs.ts";
import type { Replica } from "../replica.ts";
import type { Invocation } from "../turns/executor-context.ts";
import type { ScheduledTurn } from "../turns/scheduled-turn.ts";
import type { Scheduler } from "../turns/scheduler.ts";
import { traceOfRequest } from "../turns/tracing.ts";
import { copyJson, copyMessage } from "../writer/copy.ts";
import { announcedEntry, openedEntry, pushSetEntry } from "../writer/entries.ts";
import { ownerOf } from "../writer/open-tasks.ts";
import type { TaskWriter } from "../writer/task-writer.ts";
import { isImmediate, PendingReply, type ReplyTarget } from "./pending-reply.ts";
import { replyToRun } from "./reply-to-run.ts";
import { answerRepeat, isRepeat, otherContent, receiptOf } from "./send-once.ts";

/** A conversation has a message or two in flight. More than this for one task is a caller in a loop. */
const MAX_TURNS_PER_TASK = 64;

interface Incoming extends Invocation {
  readonly replyTo: ReplyTarget;
  readonly pushTarget: PushTarget | undefined;
  readonly immediate: boolean;
  /** Set for a send-once message. */
  readonly receipt?: Receipt;
  /** The receipt is stored already, for an earlier copy that never ran. */
  isReceiptStored?: boolean;
  isCallersFirst?: boolean;
}

/** Refuses a message, or adds it to its task's queue of turns and decides which replica runs it. */
export class Admission {
  readonly #replica: Replica;
  readonly #scheduler: Scheduler;
  readonly #jobs: JobQueue | undefined;
  readonly #limits: MessageLimits;
  /** The send-once messages that are being accepted, by their receipts' keys. */
  readonly #accepting = new OneAtATime();

  constructor(scheduler: Scheduler) {
    this.#replica = scheduler.replica;
    this.#scheduler = scheduler;
    this.#limits = new MessageLimits(scheduler);
    this.#jobs = scheduler.replica.database?.jobs;
  }

  /** Rejects if the message is refused, and then nothing ran. Every other answer goes to `replyTo`. */
  async accept(request: MessageRequest, call: ServerCallContext, replyTo: ReplyTarget): Promise<void> {
    const { tasks, push } = this.#replica;
    const { message, configuration } = request;
    checkHops(message, this.#replica.limits.hops);
    const tracing = traceOfRequest(call);
    const trace = tracing && (await tracing);
    const pushConfig = configuration?.taskPushNotificationConfig;
    const pushTarget = pushConfig && (await checkPushConfig(pushConfig, call, push));
    const referenceTasks = message.referenceTaskIds.length > 0 ? await tasks.referencedBy(message, call) : undefined;
    const immediate = isImmediate(request, replyTo);
    const incoming = { request, call, referenceTasks, trace, admitted: undefined, replyTo, pushTarget, immediate };
    return message.extensions.includes(SEND_ONCE_URI) && tasks.store.readReceipt
      ? this.#acceptOnce(incoming)
      : this.#acceptNew(incoming);
  }

  #acceptNew(incoming: Incoming): Promise<void> | undefined {
    // Only here, after the look for a repeat: a 429 tells the caller that its message has not run.
    this.#limits.checkRate(ownerOf(incoming.call));
    const { taskId, contextId } = incoming.request.message;
    if (taskId || !contextId || !this.#replica.executor.mayBeAnswer?.(incoming.request)) return this.#route(incoming);
    return this.#addressToAskingTask(incoming).then(() => this.#route(incoming));
  }

  /** Some clients answer with no `taskId`, and would be asked the same thing for ever. */
  async #addressToAskingTask({ request: { message }, call }: Incoming): Promise<void> {
    const { tasks } = this.#replica;
    const where = { owner: ownerOf(call), contextId: message.contextId, state: undefined, since: undefined };
    const query = { ...where, pageSize: 1, pageToken: "", historyLength: 0, includeArtifacts: false };
    const [latest] = (await tasks.orUnavailable(tasks.store.list(query, call))).tasks;
    if (latest?.status?.state === TaskState.TASK_STATE_INPUT_REQUIRED) message.taskId = latest.id;
  }

  #route(incoming: Incoming): Promise<void> | undefined {
    const caller = ownerOf(incoming.call);
    const jobs = incoming.immediate && this.#jobs;
    const add = (): Promise<void> | undefined =>
      jobs
        ? this.#limits.withJob(caller, jobs, (isCallersFirst) => this.#add({ ...incoming, isCallersFirst }))
        : this.#add(incoming);
    if (incoming.request.message.taskId) return add();
    const open = (): Promise<void> | undefined => this.#limits.withNewTask(caller, add);
    return this.#replica.executor.screen?.(incoming.request)?.then(open) ?? open();
  }

  async #acceptOnce(given: Incoming): Promise<void> {
    const { call, request } = given;
    const incoming = { ...given, receipt: receiptOf(this.#replica.agentId, ownerOf(call), request) };
    const { key } = incoming.receipt;
    if (call.requestedExtensions?.includes(SEND_ONCE_URI)) call.addActivatedExtension(SEND_ONCE_URI);
    // Copies take turns here. Otherwise the first could take the last slot, and the second be refused for that.
    await this.#accepting.run(key, () => this.#acceptUnlessRepeat(incoming));
  }

  async #acceptUnlessRepeat(incoming: Incoming & { receipt: Receipt }): Promise<void> {
    if (await this.#answerIfRepeat(incoming)) return;
    try {
      await this.#acceptNew(incoming);
    } catch (error) {
      // Another replica may have accepted a copy in the meantime.
      if (await this.#answerIfRepeat(incoming)) return;
      throw error instanceof ReceiptTakenError
        ? new OverloadedError("Another copy of this message was in the way. Try again shortly.")
        : error;
    }
  }

  /** A repeat may differ only in its `configuration`. From then on, no hang-up cancels the turn. */
  async #answerIfRepeat(incoming: Incoming & { receipt: Receipt }): Promise<boolean> {
    const { tasks, database } = this.#replica;
    const { receipt, request, call } = incoming;
    const first = await tasks.orUnavailable(Promise.resolve(tasks.store.readReceipt?.(receipt.key)));
    if (!first) return false;
    if (first.digest !== receipt.digest) throw otherContent(request);
    incoming.isReceiptStored = true;
    return tasks.use(first.taskId, call, async (task) => {
      const isAnswered = await answerRepeat(task, receipt.key, incoming);
      // Another replica may have written since the read, while this one was not yet listening for the task.
      if (database) task.markStale();
      return isAnswered;
    });
  }

  #add(incoming: Incoming): Promise<void> | undefined {
    const { tasks } = this.#replica;
    const { request, call } = incoming;
    const { taskId, contextId } = request.message;
    if (taskId) return tasks.use(taskId, call, (task) => this.#continue(task, incoming));
    const identity = { taskId: crypto.randomUUID(), contextId: contextId || crypto.randomUUID(), owner: ownerOf(call) };
    this.#admit(identity, incoming);
    return this.#enqueue(tasks.create(identity, call), incoming);
  }

  #continue(task: TaskWriter, incoming: Incoming): Promise<void> | undefined {
    const { head } = task.record;
    const { contextId } = incoming.request.message;
    if (incoming.receipt && isRepeat(task, incoming.receipt.key)) throw new ReceiptTakenError([incoming.receipt.key]);
    if (isTerminal(head.status?.state)) throw messageTooLate(task.taskId, head.status?.state);
    if (contextId && contextId !== task.contextId) {
      throw new RequestMalformedError(
        `message.contextId "${excerpt(contextId, 100)}" is not the context of task ${task.taskId}. Leave it out, or send the task's own.`,
      );
    }
    if (head.turns.length >= MAX_TURNS_PER_TASK)
      throw new OverloadedError("Too many messages are waiting for this task.");
    if (incoming.pushTarget && !isWithinTargetLimit(incoming.pushTarget, head)) throw tooManyTargets();
    if (head.turns[0]?.asking) return this.#reply(task, head.turns[0], incoming);
    this.#admit(task, incoming, task);
    return this.#enqueue(task, incoming);
  }

  async #reply(task: TaskWriter, ticket: Ticket, incoming: Incoming): Promise<void> {
    const { tasks, database } = this.#replica;
    const { request, receipt, pushTarget, replyTo } = incoming;
    if (this.#scheduler.draining) throw shuttingDown();
    const message = copyMessage(request.message, task);
    const entries: Entry[] = [{ kind: "replied", message, receipt: incoming.isReceiptStored ? undefined : receipt }];
    if (pushTarget) entries.push(pushSetEntry(task, pushTarget));
    if (!(await replyToRun(tasks.store.runs as RunStore, task, ticket, message, entries)))
      throw new OverloadedError(`Task ${task.taskId} has just changed, so this message was not taken. Read it again.`);
    new PendingReply(task, { id: ticket.id, promised: false, request }, replyTo).join();
    this.#scheduler.resumeLater(task);
    // Another replica may have written since the read, while this one was not yet listening for the task.
    if (database) task.markStale();
  }

  #admit(ids: TaskIds, incoming: Incoming, task?: TaskWriter): void {
    const { executor, database, tasks } = this.#replica;
    const { draining, slots } = this.#scheduler;
    const { request, immediate } = incoming;
    if (draining) throw shuttingDown();
    const full = database?.checkSpace();
    if (full) {
      tasks.logStoreError(full);
      throw storeUnavailable("is full");
    }
    const behind = task !== undefined && task.record.head.turns.length > 0;
    const waitsHere = behind || (slots.free === 0 && !(immediate && this.#jobs));
    this.#limits.checkTurn(ownerOf(incoming.call), waitsHere);
    request.message.taskId = ids.taskId;
    request.message.contextId = ids.contextId;
    if (!executor.admit) return;
    const current = task?.record.task;
    incoming.admitted = { value: executor.admit(request, current), history: current?.history };
  }

  #enqueue(task: TaskWriter, incoming: Incoming): Promise<void> | undefined {
    const { id, database, onHangUp } = this.#replica;
    const { head, version } = task.record;
    const continues = version > 0;
    const behind = head.turns.length > 0;
    const asJob = incoming.immediate && this.#jobs !== undefined && !behind;
    // If the turn ahead has asked a question, it is about to return. A reply now would show that question again.
    const promised = incoming.immediate && behind && !isWaiting(head.status?.state);
    const ticket = ticketFor(task, incoming, { continues, promised, runner: asJob ? ANY_REPLICA : id });
    const entries = entriesFor(task, ticket, incoming);
    const reply = new PendingReply(task, ticket, incoming.replyTo);
    const turn = asJob ? undefined : this.#scheduler.add(task, ticket, incoming, reply);
    let storing: Promise<void> | undefined;
    if (turn && !continues && !incoming.receipt && !this.#jobs && !database?.failing && this.#scheduler.slots.free > 0)
      turn.runAtOnce(entries);
    else storing = this.#storeFirst(task, incoming, entries, reply, turn);
    if (onHangUp !== "continue" && !ticket.detached) turn?.stopOnHangUp();
    return storing;
  }

  /** Nothing runs until the message is stored, so the caller can safely send a refused message again. */
  async #storeFirst(
    task: TaskWriter,
    incoming: Incoming,
    entries: Entry[],
    reply: PendingReply,
    turn?: ScheduledTurn,
  ): Promise<void> {
    const { receipt } = incoming;
    const isStillFit = (head: Head): boolean =>
      (turn !== undefined || head.turns.length === 0) && !(receipt && isRepeat(task, receipt.key, head));
    const storing = task.commit(entries, isStillFit);
    turn?.claim();
    try {
      if (await storing) return;
    } catch (error) {
      if (error instanceof ReceiptTakenError) {
        reply.close();
        turn?.end();
        throw error;
      }
      // After any other error the write is still being retried, and the turn must run if it succeeds.
      if (error instanceof RetryLaterError || error instanceof TaskNotFoundError) turn?.end();
      return reply.fail(error);
    }
    // The task changed in the meantime, so the message is checked again.
    reply.close();
    turn?.end();
    return this.#continue(task, incoming);
  }
}

function entriesFor(task: TaskIds, ticket: Ticket, { pushTarget, receipt, isReceiptStored }: Incoming): Entry[] {
  const entries: Entry[] = ticket.continues ? [] : [openedEntry(task)];
  entries.push({ kind: "queued", ticket, receipt: isReceiptStored ? undefined : receipt });
  if (pushTarget) entries.push(pushSetEntry(task, pushTarget));
  if (ticket.promised || ticket.runner === ANY_REPLICA) entries.push(announcedEntry(ticket.id));
  return entries;
}

function ticketFor(
  task: TaskIds,
  { request, call, trace, pushTarget, receipt, isCallersFirst }: Incoming,
  { continues, promised, runner }: Pick<Ticket, "continues" | "promised" | "runner">,
): Ticket {
  const { tenant, message, configuration, metadata } = request;
  return {
    id: crypto.randomUUID(),
    request: {
      tenant,
      message: copyMessage(message, task),
      configuration: configuration && { ...configuration, taskPushNotificationConfig: undefined },
      metadata: copyJson(metadata),
    },
    origin: {
      authenticated: call.user?.isAuthenticated ?? false,
      version: call.requestedVersion,
      extensions: call.requestedExtensions,
      traceparent: trace?.traceparent,
      tracestate: trace?.tracestate,
    },
    continues,
    promised,
    runner,
    detached: configuration?.returnImmediately === true || pushTarget !== undefined,
    stage: "queued",
    attempt: 1,
    isCallersFirst,
    receiptKey: receipt?.key,
  };
}
