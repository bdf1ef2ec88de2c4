import type { TaskStatus } from "@a2a-js/sdk";
import { isTerminal } from "../../util/states.ts";
import { ANY_REPLICA, type Entry, type PushTarget, statusOf, type Ticket } from "./entry.ts";

export interface PushCursor extends PushTarget {
  /** The version up to which the target has been sent updates. */
  readonly sent: number;
}

/** The small part of a task that decides which entries may follow. */
export interface Head {
  readonly status: TaskStatus | undefined;
  /** Only the first may run. */
  readonly turns: readonly Ticket[];
  readonly push: readonly PushCursor[];
  /** The latest version with an update for the push targets. */
  readonly news: number;
  /** The replica that delivers to them, while any is behind. */
  readonly courier: string | undefined;
}

export const EMPTY_HEAD: Head = { status: undefined, turns: [], push: [], news: 0, courier: undefined };

export function isPushDue(head: Head): boolean {
  return head.push.some((target) => target.sent < head.news);
}

/** The head after an entry of the batch `version`, or `undefined` where the entry comes too late to count. */
export function step(head: Head, entry: Entry, version: number): Head | undefined {
  switch (entry.kind) {
    case "opened":
      return { ...head, status: entry.task.status, news: version };
    case "pushSet": {
      const { id } = entry.target.config;
      const sent = head.push.find((target) => target.config.id === id)?.sent ?? version - 1;
      return withPush(head, [...head.push.filter((target) => target.config.id !== id), { ...entry.target, sent }]);
    }
    case "pushRemoved":
      return withPush(
        head,
        head.push.filter((target) => target.config.id !== entry.id),
      );
    case "pushed":
      return withPush(
        head,
        head.push.map((target) => (target.config.id === entry.id ? { ...target, sent: entry.version } : target)),
      );
    case "courier":
      return isPushDue(head) ? { ...head, courier: entry.runner } : undefined;
    default:
      return isTerminal(head.status?.state) ? undefined : stepOpenTask(head, entry, version);
  }
}

function stepOpenTask(head: Head, entry: Entry, version: number): Head | undefined {
  switch (entry.kind) {
    case "event": {
      const status = statusOf(entry);
      if (!status) return head.push.length === 0 || head.news === version ? head : { ...head, news: version };
      return { ...head, status, turns: isTerminal(status.state) ? EMPTY_HEAD.turns : head.turns, news: version };
    }
    case "queued":
      return { ...head, turns: [...head.turns, entry.ticket] };
    case "begun":
      return withTicket(head, entry.turn, (ticket) => ({ ...ticket, stage: "begun" }));
    case "started":
      if (head.turns[0]?.id !== entry.turn || head.turns[0].stage !== "begun") return undefined;
      return withTicket(head, entry.turn, (ticket) => ({ ...ticket, stage: "started", runner: entry.runner }));
    case "detached":
      return withTicket(head, entry.turn, (ticket) => ({ ...ticket, detached: true }));
    case "requeued":
      return withTicket(head, entry.turn, (ticket) => ({
        ...ticket,
        stage: ticket.stage === "started" ? "begun" : ticket.stage,
        runner: ANY_REPLICA,
        detached: true,
        attempt: ticket.attempt + 1,
      }));
    case "ended":
      return { ...head, turns: head.turns.filter((ticket) => ticket.id !== entry.turn) };
    default:
      return head;
  }
}

function withTicket(head: Head, id: string, change: (ticket: Ticket) => Ticket): Head {
  return { ...head, turns: head.turns.map((ticket) => (ticket.id === id ? change(ticket) : ticket)) };
}

function withPush(head: Head, push: readonly PushCursor[]): Head {
  const next = { ...head, push };
  return isPushDue(next) ? next : { ...next, courier: undefined };
}
