import type { Message } from "@a2a-js/sdk";
import type { StoredJournal } from "../../../run/index.ts";
import { ConfigError } from "../../../util/errors/index.ts";
import { ANY_REPLICA, type Receipt, type TaskIdentity, type Ticket } from "../../task-log/entry.ts";
import type { Head } from "../../task-log/head.ts";
import { shuttingDown } from "../errors.ts";
import type { Scheduler } from "../turns/scheduler.ts";
import { copyMessage } from "../writer/copy.ts";
import { announcedEntry, openedEntry } from "../writer/entries.ts";
import type { Proposed } from "../writer/plan-write.ts";

/** A run that the host starts. */
export interface NewRun {
  identity: TaskIdentity;
  /** Nobody can have used the id, so it is not looked up first. */
  isIdRandom: boolean;
  message: Message;
  journal: StoredJournal;
  receipt?: Receipt | undefined;
}

function ticketFor({ identity, message }: NewRun, runner: string): Ticket {
  return {
    id: crypto.randomUUID(),
    request: { tenant: "", message: copyMessage(message, identity), configuration: undefined, metadata: undefined },
    origin: {
      authenticated: true,
      version: "1.0",
      extensions: undefined,
      traceparent: undefined,
      tracestate: undefined,
    },
    continues: false,
    detached: true,
    promised: false,
    stage: "queued",
    runner,
    attempt: 1,
    journaled: true,
  };
}

function entriesFor({ identity, journal: { steps, values, graph }, receipt }: NewRun, ticket: Ticket): Proposed[] {
  return [
    openedEntry(identity),
    { kind: "queued", ticket, receipt },
    announcedEntry(ticket.id),
    { kind: "journal", change: { steps, values: [...values], graph }, isUrgent: true },
  ];
}

/**
 * Opens a task for a run that the host starts, with the first records of its journal in the same commit. Resolves to
 * the task's head, or to undefined if the id is taken. Rejects with a `ReceiptTakenError` if the receipt's key is.
 */
export async function openRun(scheduler: Scheduler, run: NewRun): Promise<Head | undefined> {
  const { id, tasks, database } = scheduler.replica;
  if (scheduler.draining) throw shuttingDown();
  if (run.receipt && !tasks.store.readReceipt)
    throw new ConfigError("This store has no readReceipt(), so it cannot retry a run just once.");
  const head = await tasks.createIfAbsent(run.identity, run.isIdRandom, (task) => {
    const runsHere = scheduler.hasRoom && task.record.version === 0 && !task.writing;
    const ticket = ticketFor(run, runsHere ? id : ANY_REPLICA);
    const storing = task.commit(entriesFor(run, ticket), ({ status }) => status === undefined);
    if (runsHere) scheduler.claimNew(task, ticket, run.journal);
    return storing;
  });
  if (head?.turns[0]?.runner === ANY_REPLICA && !database?.jobs) scheduler.adoptLater(run.identity.taskId);
  return head;
}
