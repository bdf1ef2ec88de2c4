import { setTimeout as sleep } from "node:timers/promises";
import { ServerCallContext } from "@a2a-js/sdk/server";
import type { StoredJournal } from "../../../run/index.ts";
import { within } from "../../../util/timers.ts";
import { BoxedMap } from "../../stores/boxed-map.ts";
import { Tally } from "../../stores/tally.ts";
import { ANY_REPLICA, type Ticket } from "../../task-log/entry.ts";
import type { Head } from "../../task-log/head.ts";
import { shuttingDown } from "../errors.ts";
import { FairShare } from "../limits/fair-share.ts";
import type { Replica } from "../replica.ts";
import type { PendingReply } from "../requests/pending-reply.ts";
import { copyMessage } from "../writer/copy.ts";
import type { TaskWriter } from "../writer/task-writer.ts";
import type { Invocation } from "./executor-context.ts";
import { failParkedRuns } from "./parked-run.ts";
import { ScheduledTurn, type TurnOwner } from "./scheduled-turn.ts";
import { Semaphore } from "./semaphore.ts";
import { traceOfHeaders } from "./tracing.ts";

/** How often a closing server with a store in memory looks whether its runs have ended. */
const DRAIN_POLL_MS = 5;

/** On PostgreSQL, a replica with this many turns offers a new run to every replica, so that a burst is shared. */
const BUSY_TURNS = 32;

/** A stand-in for the request that sent a stored turn's message. */
function callFor({ owner }: TaskWriter, { request, origin }: Ticket): ServerCallContext {
  return new ServerCallContext({
    user: { userName: owner, isAuthenticated: origin.authenticated },
    requestedVersion: origin.version,
    requestedExtensions: origin.extensions,
    tenant: request.tenant || undefined,
  });
}

/** The turns that run, or wait to run, in this process. */
export class Scheduler implements TurnOwner {
  readonly replica: Replica;
  readonly slots: Semaphore;
  /** The turns that wait for a slot, or for an earlier turn of their task. */
  readonly waiting: FairShare;
  /** How many turns each caller has here. */
  readonly byCaller = new Tally();
  /** The server is closing, and takes no new turn. */
  draining = false;
  isPausing = false;
  /** Whether stored turns are taken. In memory no other process can take them, so that goes on through the grace. */
  isAdopting = true;
  onPark: () => void = () => {};
  readonly #byTask = new BoxedMap<readonly ScheduledTurn[]>();
  #count = 0;
  #onEmpty: (() => void) | undefined;

  constructor(replica: Replica) {
    this.replica = replica;
    this.slots = new Semaphore(replica.limits.concurrentTurns);
    this.waiting = new FairShare(replica.limits.queuedTurns);
  }

  /** Whether a run that the host starts now is run here, with no job. */
  get hasRoom(): boolean {
    const { database } = this.replica;
    if (!this.isAdopting || this.draining || this.slots.free === 0 || database?.failing) return false;
    return !database?.jobs || this.#count < BUSY_TURNS;
  }

  turnsOf(task: TaskWriter): readonly ScheduledTurn[] {
    return this.#byTask.get(task.taskId) ?? [];
  }

  add(task: TaskWriter, ticket: Ticket, invocation: Invocation, reply?: PendingReply): ScheduledTurn {
    const turn = new ScheduledTurn(this, task, ticket, invocation, reply);
    this.#byTask.set(task.taskId, [...this.turnsOf(task), turn]);
    this.#count++;
    this.byCaller.add(task.owner, 1);
    return turn;
  }

  remove(turn: ScheduledTurn): void {
    const others = this.turnsOf(turn.task).filter((other) => other !== turn);
    if (others.length > 0) this.#byTask.set(turn.task.taskId, others);
    else this.#byTask.delete(turn.task.taskId);
    this.byCaller.add(turn.task.owner, -1);
    if (--this.#count === 0) this.#onEmpty?.();
  }

  /** Takes a run whose ticket has just been proposed, so that one commit stores it and starts it. */
  claimNew(task: TaskWriter, ticket: Ticket, firstJournal: StoredJournal): void {
    const request = { ...ticket.request, message: copyMessage(ticket.request.message, task) };
    const call = callFor(task, ticket);
    this.add(task, ticket, { request, call, referenceTasks: undefined, trace: undefined, firstJournal }).claim();
  }

  /** Takes the task's first turn, if it is offered to any replica. `original` is the call that sent its message. */
  async adopt(task: TaskWriter, original?: ServerCallContext): Promise<void> {
    const ticket = task.record.head.turns[0];
    if (ticket?.runner !== ANY_REPLICA) return;
    const { request, origin } = ticket;
    const call = original ?? callFor(task, ticket);
    const trace = await traceOfHeaders(origin);
    const referenceTasks = await this.replica.tasks.referencedBy(request.message, call);
    if (!this.isAdopting) throw shuttingDown();
    const taken = this.turnsOf(task).some((turn) => turn.owns(ticket));
    if (taken || task.closed || task.record.head.turns[0] !== ticket) return;
    const message = copyMessage(request.message, task);
    await this.add(task, ticket, { request: { ...request, message }, call, referenceTasks, trace }).claimStored();
  }

  /** The same, for a caller that does not wait for a slot. */
  adoptLater(taskId: string): void {
    const { tasks } = this.replica;
    tasks
      .useIfFound(taskId, undefined, (task) => this.adopt(task))
      .catch((error) => this.draining || tasks.logStoreError(error));
  }

  /** Offers a parked run to any replica, if its time has come. */
  async resumeIfDue(task: TaskWriter): Promise<void> {
    const turn = task.record.head.turns[0]?.id;
    const isDue = ({ turns: [first] }: Head): boolean => first?.stage === "parked" && (first.wakeAt ?? 0) <= Date.now();
    if (!turn || !this.isAdopting || !(await task.commit([{ kind: "resumed", turn }], isDue))) return;
    if (!this.replica.database?.jobs && this.isAdopting) await this.adopt(task);
  }

  /** The same, for a caller that does not wait for a slot. If it fails, the waker takes the run. */
  resumeLater(task: TaskWriter): void {
    const release = task.keepOpen();
    this.resumeIfDue(task)
      .catch((error) => this.draining || this.replica.tasks.logStoreError(error))
      .finally(release);
  }

  /** Gives the turns `grace` milliseconds to end by themselves, then requeues or stops the rest. */
  async drain(grace: number): Promise<void> {
    this.draining = true;
    const { database, rerunAfterCrash } = this.replica;
    this.isAdopting = !database;
    const canRequeue = ({ ticket, executorCall, journal }: ScheduledTurn): boolean => {
      if (!database || executorCall?.recorder.settled) return false;
      return Boolean(journal || ticket.journaled) || (ticket.detached && (!executorCall || rerunAfterCrash));
    };
    for (const turn of this.#byTask.values().flat()) if (!turn.executorCall && canRequeue(turn)) turn.requeue();
    if (grace > 0) await (database ? this.#pauseRuns(grace) : this.#finishRuns(Date.now() + grace));
    this.isAdopting = false;
    // Waiting turns go first. Otherwise each would start in the slot of a turn that was just stopped.
    const rest = this.#byTask.values().flat();
    for (const turn of rest.sort((a, b) => Number(!b.executorCall) - Number(!a.executorCall))) {
      if (canRequeue(turn) || (database && turn.isUnstartedRun)) turn.requeue();
      else turn.stop("shutdown");
    }
    if (!database) await failParkedRuns(this.replica);
  }

  /** In the second half of the grace no step starts, so that the steps under way can end, and their runs park. */
  async #pauseRuns(grace: number): Promise<void> {
    if (this.#count === 0) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#onEmpty = resolve;
    await within(grace / 2, promise);
    this.isPausing = true;
    for (const turn of this.#byTask.values().flat()) turn.journal?.commands.next({ type: "pause" });
    await within(grace / 2, promise);
  }

  /** Waits for the turns, and for the parked runs that are due before the deadline. */
  async #finishRuns(deadline: number): Promise<void> {
    const { tasks } = this.replica;
    const isMoving = ({ record }: TaskWriter): boolean => record.head.turns.some(({ stage }) => stage !== "parked");
    const isBusy = async (): Promise<boolean> =>
      Boolean((await tasks.store.runs?.due(deadline, 1))?.length) || this.#count > 0 || tasks.all.some(isMoving);
    while (Date.now() < deadline && (await isBusy())) await sleep(DRAIN_POLL_MS);
  }
}
