import { TaskState } from "@a2a-js/sdk";
import { inStep } from "../../../util/in-step.ts";
import { isTerminal } from "../../../util/states.ts";
import { A2A_REQUEST_SIGNAL_KEY } from "../../executor/turn.ts";
import { ANY_REPLICA, type Entry, type Ticket } from "../../task-log/entry.ts";
import { awaitsNextTurn, type Condition, type Head } from "../../task-log/head.ts";
import { shuttingDown } from "../errors.ts";
import type { FairShare } from "../limits/fair-share.ts";
import type { Replica } from "../replica.ts";
import type { PendingReply } from "../requests/pending-reply.ts";
import { announcedEntry, handOverEntries, requeueEntries, type StopCode, stopEntry } from "../writer/entries.ts";
import type { Observer, TaskWriter } from "../writer/task-writer.ts";
import { EventRecorder } from "./event-recorder.ts";
import { ExecutorCall } from "./executor-call.ts";
import type { Invocation } from "./executor-context.ts";
import { cancelOnHangUp, cancelRemoteTasks, hasAudience } from "./parked-run.ts";
import type { Semaphore, Waiter } from "./semaphore.ts";
import { TaskJournal } from "./turn-journal.ts";

/** How long `returnImmediately` waits for the executor's first event, which may be a message and no task. */
const ANNOUNCE_MS = 250;
/** How long an executor that has asked a question, and not returned, may delay the turn that brings the answer. */
const HANDOVER_MS = 2000;

export interface TurnOwner {
  readonly replica: Replica;
  readonly slots: Semaphore;
  readonly waiting: FairShare;
  readonly draining: boolean;
  /** The server is about to close, so no step may start. */
  readonly isPausing: boolean;
  /** A run has parked, and must be woken in time. */
  onPark(): void;
  remove(turn: ScheduledTurn): void;
}

/** One turn in this process. It waits for its task's earlier turns, then for a slot, then runs, and ends once. */
export class ScheduledTurn implements Observer, Waiter {
  readonly task: TaskWriter;
  readonly ticket: Ticket;
  readonly invocation: Invocation;
  readonly lane: string;
  executorCall: ExecutorCall | undefined;
  /** Set while the turn runs with a journal. */
  journal: TaskJournal | undefined;
  readonly #owner: TurnOwner;
  readonly #reply: PendingReply | undefined;
  #phase: "queued" | "claiming" | "running" | "ended" = "queued";
  #stored = false;
  #isWaiting = false;
  #handingOver = false;
  #timers: ReturnType<typeof setTimeout>[] | undefined;
  #requestSignal: AbortSignal | undefined;
  #onStartOrEnd: (() => void) | undefined;

  constructor(owner: TurnOwner, task: TaskWriter, ticket: Ticket, invocation: Invocation, reply?: PendingReply) {
    this.#owner = owner;
    this.task = task;
    this.ticket = ticket;
    this.invocation = invocation;
    this.#reply = reply;
    // No other job is taken until this one starts, so it must not wait behind its caller's other turns.
    const isJob = ticket.runner === ANY_REPLICA && owner.replica.database?.jobs !== undefined;
    this.lane = isJob ? `\0job ${task.owner}` : task.owner;
    this.#setWaiting(true);
    task.observe(this);
  }

  readonly #isFirst = (head: Head): boolean => this.owns(head.turns[0]);
  readonly #isInQueue = (head: Head): boolean => head.turns.some((ticket) => this.owns(ticket));

  /** Whether a ticket in the task's queue is this turn's. */
  owns(ticket: Ticket | undefined): boolean {
    if (ticket?.id !== this.ticket.id || ticket.attempt !== this.ticket.attempt) return false;
    // Two replicas may take the same job. The one that did not start the turn must not stop or requeue it.
    return ticket.stage !== "started" || ticket.runner === this.#owner.replica.id;
  }

  /** Runs a new task's first turn before `entries` are stored: nobody else knows the task yet. Needs a free slot. */
  runAtOnce(entries: Entry[]): void {
    this.#phase = "running";
    this.#owner.slots.acquire(this);
    this.task.stage([...entries, this.#startedEntry()]);
    this.#run();
  }

  /** If no other turn is ahead, waits for a slot, writes `started`, and runs. */
  claim(): void {
    const first = this.task.record.head.turns[0];
    if (this.#phase !== "queued" || (first && !this.owns(first))) return;
    this.#phase = "claiming";
    // A caller that has to wait gets the task's id now, so that it can cancel.
    if (this.#owner.slots.free === 0) this.task.write([announcedEntry(this.ticket.id)], this.#isFirst);
    this.#owner.slots.acquire(this);
  }

  /** Claims a ticket that is already stored. Resolves when the turn has started here, or never will. */
  claimStored(): Promise<void> {
    return new Promise((resolve) => {
      this.#onStartOrEnd = resolve;
      this.onBatch();
    });
  }

  onAcquired(): void {
    this.#setWaiting(false);
    if (this.#phase !== "claiming") return;
    this.task.write([this.#startedEntry()], this.#isFirst, (started) => {
      if (this.#phase !== "claiming") return;
      if (this.invocation.firstJournal) return started ? this.#runSoon() : this.end();
      if (started) return this.#run();
      this.#owner.slots.release(this);
      this.#phase = "queued";
      this.#setWaiting(true);
      this.onBatch();
    });
  }

  onEntry(entry: Entry): void {
    if (entry.kind === "queued" && entry.ticket.id === this.ticket.id) this.#stored = true;
  }

  onBatch(): void {
    const { head } = this.task.record;
    if (!this.#isInQueue(head)) {
      if (this.#stored) this.end();
      return;
    }
    this.#stored = true;
    this.journal?.passOnWakeUps();
    if (this.#phase === "queued") this.claim();
    else if (this.executorCall && head.turns.length > 1 && awaitsNextTurn(head) && !this.#handingOver) {
      this.#handingOver = true;
      this.#after(HANDOVER_MS, () => {
        this.#handingOver = false;
        if (awaitsNextTurn(this.task.record.head)) this.stop("timeout");
      });
    }
  }

  onClose(): void {
    this.end();
  }

  stopOnHangUp(): void {
    if (this.#phase === "ended" || this.executorCall?.recorder.closed) return;
    this.#requestSignal = this.invocation.call.state.get(A2A_REQUEST_SIGNAL_KEY) as AbortSignal | undefined;
    if (this.#requestSignal?.aborted) this.handleEvent();
    else this.#requestSignal?.addEventListener("abort", this);
  }

  /** The caller has hung up. The turn goes on if anyone else will get its result. */
  handleEvent(): void {
    if (hasAudience(this.task, this.task.record.head, this.ticket.id)) return;
    if (!this.executorCall?.recorder.settled) this.stop("hung_up");
  }

  /** Stops the turn for the server's own reason. A turn that is behind another only leaves the queue. */
  stop(code: StopCode): void {
    // Stopping a run cancels its remote tasks. Another replica may have taken the run over, so the log decides first.
    if (this.executorCall && (!this.journal || this.executorCall.recorder.closed)) {
      this.executorCall.stop(code);
      return;
    }
    this.task.write([stopEntry(this.task, code)], this.#isFirst);
    if (code === "shutdown" && !this.#isFirst(this.task.record.head)) this.#reply?.fail(shuttingDown());
    this.task.write([{ kind: "ended", turn: this.ticket.id }], this.#isInQueue);
  }

  /** Leaves the turn for another replica, or the next process, to go on with from its journal, or else to run from its start. */
  requeue(): void {
    const { id, journaled } = this.ticket;
    if (this.journal) this.executorCall?.suspend();
    else this.executorCall?.interrupt(true);
    const entries =
      this.journal || journaled
        ? handOverEntries(id, false)
        : requeueEntries(this.task, id, this.executorCall !== undefined);
    // A caller that still waits needs the task's id, to follow the run.
    if (this.isUnstartedRun) this.task.write([announcedEntry(id)], this.#isFirst);
    this.#letGo(entries, this.#isInQueue);
    this.end();
  }

  /** Frees all that the turn holds in this process. Writes nothing. */
  end(): void {
    const phase = this.#phase;
    if (phase === "ended") return;
    this.#phase = "ended";
    this.#setWaiting(false);
    this.#timers?.forEach(clearTimeout);
    this.#requestSignal?.removeEventListener("abort", this);
    if (this.journal && !this.executorCall?.recorder.closed) this.#cutOff(this.journal);
    this.executorCall?.end(this.task.record.head.status?.state ?? TaskState.TASK_STATE_COMPLETED);
    this.task.unobserve(this);
    this.#onStartOrEnd?.();
    if (phase !== "queued") this.#owner.slots.release(this);
    this.#owner.remove(this);
  }

  /** Not at once: a script that starts a run and closes must leave it whole, for a server to take. */
  #runSoon(): void {
    void inStep().then(() => this.#phase === "claiming" && this.#run());
  }

  #run(): void {
    const { replica } = this.#owner;
    this.#phase = "running";
    this.#onStartOrEnd?.();
    const recorder = new EventRecorder(this.task, this.ticket, this.#isFirst, this.#reply);
    this.executorCall = new ExecutorCall(replica, recorder, () => {
      this.#reply?.finish();
      this.end();
    });
    if (this.#isJournaled)
      this.journal = new TaskJournal(
        replica,
        this.task,
        this.ticket,
        this.#isFirst,
        (entry) => this.#park(entry),
        this.invocation.firstJournal,
      );
    if (this.#owner.isPausing) this.journal?.commands.next({ type: "pause" });
    this.executorCall.start(this.invocation, this.journal);
    if (this.#phase !== "running" || (recorder.closed && !recorder.waits)) return;
    this.#after(replica.limits.turnTime, () => this.stop("timeout"));
    if (this.#reply?.immediate) this.#after(ANNOUNCE_MS, () => recorder.announce());
  }

  /** The turn is its task's next, and will have a journal when it starts. */
  get isUnstartedRun(): boolean {
    return this.#phase === "claiming" && this.#isJournaled;
  }

  get #isJournaled(): boolean {
    const { executor, tasks } = this.#owner.replica;
    return this.ticket.journaled === true || (executor.journals === true && tasks.store.runs !== undefined);
  }

  #park(entry: Entry): void {
    const { replica, draining } = this.#owner;
    const { id } = this.ticket;
    const request = draining ? undefined : this.#requestSignal;
    if (this.#phase !== "running" || this.executorCall?.recorder.closed) return;
    this.executorCall?.suspend();
    this.#letGo(draining ? [{ kind: "detached", turn: id }, entry] : [entry], this.#isFirst);
    if (request && !request.aborted) cancelOnHangUp(replica, this.task, id, request);
    this.#owner.onPark();
    this.end();
  }

  /** Leaves a suspended run to the log. If its task has ended first, no step is left to cancel its remote task. */
  #letGo(entries: Entry[], when: Condition): void {
    this.task.write(entries, when, (stored) => {
      if (!stored && this.journal && isTerminal(this.task.record.head.status?.state))
        void cancelRemoteTasks(this.#owner.replica, this.task);
    });
  }

  /** The turn is over, and its run is not. */
  #cutOff({ isDurable }: TaskJournal): void {
    const { head } = this.task.record;
    const isOpen = !isTerminal(head.status?.state) && !awaitsNextTurn(head);
    // Another process has the run, or will. A cancel from here would undo that one's work.
    if (isOpen && isDurable) this.executorCall?.suspend();
    // A resumed run may not yet have come back to the steps that have remote tasks.
    else if (!isOpen && this.ticket.attempt > 1) void cancelRemoteTasks(this.#owner.replica, this.task);
  }

  #setWaiting(isWaiting: boolean): void {
    if (isWaiting !== this.#isWaiting) this.#owner.waiting.add(this.task.owner, isWaiting ? 1 : -1);
    this.#isWaiting = isWaiting;
  }

  #startedEntry(): Entry {
    const journaled = this.#isJournaled || undefined;
    return { kind: "started", turn: this.ticket.id, runner: this.#owner.replica.id, journaled };
  }

  #after(milliseconds: number, action: () => void): void {
    this.#timers ??= [];
    this.#timers.push(setTimeout(action, milliseconds));
  }
}
