import { type Task, TaskState } from "@a2a-js/sdk";
import { ReplaySubject } from "rxjs";
import type { AnswerNote, JournalChange, RunCommand, StoredJournal } from "../../../run/index.ts";
import { agentMessage } from "../../executor/run-status.ts";
import type { TurnJournal } from "../../executor/turn.ts";
import type { RunStore } from "../../stores/store.ts";
import type { Asking, Entry, Ticket } from "../../task-log/entry.ts";
import type { Condition } from "../../task-log/head.ts";
import type { Replica } from "../replica.ts";
import { statusEntry, statusNow } from "../writer/entries.ts";
import type { TaskWriter } from "../writer/task-writer.ts";
import { readAnswer, storeAnswer } from "./answers.ts";
import { withRetry } from "./executor-context.ts";

/** One turn's access to its task's journal. Steps go through the task's writer, so the log's version fences them. */
export class TaskJournal implements TurnJournal {
  readonly isResumed: boolean;
  readonly first: StoredJournal | undefined;
  readonly #replica: Replica;
  readonly #task: TaskWriter;
  readonly #ticket: Ticket;
  readonly #isRunning: Condition;
  readonly #onPark: (entry: Entry) => void;
  #commands: ReplaySubject<RunCommand> | undefined;
  /** How many of the ticket's wake-ups the run has been given. */
  #seenWakeUps = 0;

  constructor(
    replica: Replica,
    task: TaskWriter,
    ticket: Ticket,
    isRunning: Condition,
    onPark: (entry: Entry) => void,
    first: StoredJournal | undefined,
  ) {
    this.first = first;
    this.isResumed = ticket.journaled === true;
    this.#replica = replica;
    this.#task = task;
    this.#ticket = ticket;
    this.#isRunning = isRunning;
    this.#onPark = onPark;
    this.passOnWakeUps();
  }

  get isDurable(): boolean {
    return this.#replica.database !== undefined;
  }

  get turnTime(): number {
    return this.#replica.limits.turnTime;
  }

  get parkAfter(): number {
    return this.#replica.limits.parkAfter;
  }

  get task(): Task {
    return this.#task.record.task;
  }

  get commands(): ReplaySubject<RunCommand> {
    this.#commands ??= new ReplaySubject();
    return this.#commands;
  }

  get retention(): number {
    return this.#replica.retention;
  }

  get asking(): Asking | undefined {
    return this.#ticket.asking;
  }

  get #runs(): RunStore {
    return this.#replica.tasks.store.runs as RunStore;
  }

  read(signal: AbortSignal): Promise<StoredJournal> {
    return withRetry(() => this.#runs.readJournal(this.#task.taskId), signal);
  }

  readAnswer(questionId: string, signal: AbortSignal): Promise<AnswerNote | undefined> {
    return withRetry(() => readAnswer(this.#runs, this.#task.taskId, questionId), signal);
  }

  async offerAnswer(answer: AnswerNote, signal: AbortSignal): Promise<void> {
    const offer = async (): Promise<boolean> => {
      // The question itself may still be on its way to the store.
      await this.#task.refresh();
      return storeAnswer(this.#runs, this.#task, answer);
    };
    await withRetry(offer, signal);
  }

  showAsking(asking: Asking, status: Parameters<TurnJournal["showAsking"]>[1]): void {
    const task = this.#task;
    task.write([{ kind: "asking", turn: this.#ticket.id, asking }], this.#isRunning);
    if (!status) return;
    const { state, parts } = status;
    // A caller's answer has set the task to work already.
    const isNews: Condition = (head) =>
      this.#isRunning(head) && (state !== TaskState.TASK_STATE_WORKING || head.status?.state !== state);
    task.write([statusEntry(task, statusNow(state, parts && agentMessage(task, parts)))], isNews);
  }

  write(change: JournalChange): void {
    this.#task.write([{ kind: "journal", change, isUrgent: false }], this.#isRunning);
  }

  commit(change: JournalChange): Promise<void> {
    // A crash would lose a store in memory whole, so there is nothing to wait for.
    if (!this.isDurable) return Promise.resolve(this.write(change));
    return new Promise((resolve, reject) => {
      this.#task.write([{ kind: "journal", change, isUrgent: true }], this.#isRunning, (stored) =>
        stored ? resolve() : reject(new Error("The run has ended, or another server has taken it over.")),
      );
    });
  }

  park(wakeAt: number, woken: string[]): void {
    const time = Math.min(Math.ceil(wakeAt), Number.MAX_SAFE_INTEGER);
    this.#onPark({ kind: "parked", turn: this.#ticket.id, wakeAt: time, seen: this.#seenWakeUps, woken });
  }

  /** Gives the run the wake-ups that have come to its ticket, from any replica. */
  passOnWakeUps(): void {
    const woken = this.#task.record.head.turns[0]?.woken;
    if (!woken) return;
    for (const path of woken.slice(this.#seenWakeUps)) this.commands.next({ type: "wake", path });
    this.#seenWakeUps = woken.length;
  }
}
