import { type Task, TaskState } from "@a2a-js/sdk";
import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import {
  A2AClientError,
  AgentConnectionError,
  AgentRequestError,
  AgentResponseError,
} from "../../util/errors/index.ts";
import { isWaiting } from "../../util/states.ts";
import { isPassing, pause, retryRead } from "../retry.ts";
import type { Connection } from "../wire/connection.ts";
import type { PeerEvent } from "../wire/read-event.ts";
import type { ReplyReader } from "../wire/reply-reader.ts";
import type { TaskView } from "./task-view.ts";

/** The second poll comes this soon after the first, and the wait then doubles up to `pollEvery`. */
const FIRST_POLL_WAIT_MS = 10;
/** With the default `pollEvery`, this rides out about eight seconds of a peer being down. */
const READ_ATTEMPTS = 12;
/** A stream that keeps breaking is given up for polling. */
const MAX_SUBSCRIPTIONS = 5;
/** A bare message should end its stream. One that is left open is closed after this long without more. */
const AFTER_MESSAGE_MS = 1000;

/** Follows one task to the end of its turn: on its stream while that holds, else by subscribing again or polling. */
export class Follower {
  polls = 0;
  readonly #view: TaskView;
  readonly #connection: Connection;
  readonly #pollEvery: number;
  readonly #signal: AbortSignal;
  /** Why the last stream ended early. */
  #fault: A2AClientError | undefined;

  constructor(view: TaskView, connection: Connection, pollEvery: number, signal: AbortSignal) {
    this.#view = view;
    this.#connection = connection;
    this.#pollEvery = pollEvery;
    this.#signal = signal;
  }

  /** Reads the response to a message. It throws only where the peer gave no sign of having taken it. */
  async readResponse(reader: ReplyReader, answered: string | undefined): Promise<void> {
    const view = this.#view;
    await this.#read(reader, (event) => {
      // The answer to a question often comes back first with the task as it was, still asking.
      const isStale = answered !== undefined && reader.isStream && view.events === 0 && isAskedBefore(event, answered);
      view.apply(event);
      if (isStale) view.state = TaskState.TASK_STATE_SUBMITTED;
    });
    if (view.events > 0) return;
    throw (
      this.#fault ??
      new AgentResponseError(
        "The agent closed its stream without an event. The message may have run, so it is not sent again.",
      )
    );
  }

  /** Goes on from the response to a message until the task has settled. */
  async finish(wasStream: boolean): Promise<void> {
    const view = this.#view;
    if (view.isSettled) {
      // Some peers stream only the state, and keep the answer in the task.
      if (wasStream && view.isEmpty && view.hasTask && view.taskId) await this.#pollOnce(1).catch(() => {});
      return;
    }
    if (view.taskId === "") {
      throw this.#fault ?? new AgentResponseError("The agent's answer is incomplete, and names no task to follow.");
    }
    await (wasStream ? this.#recover() : this.#poll());
  }

  /** Joins a task that was started earlier. */
  async attach(streams: boolean): Promise<void> {
    if (!this.#view.isSettled) await (streams ? this.#recover() : this.#poll());
  }

  async #read(reader: ReplyReader, take: (event: PeerEvent) => void): Promise<void> {
    const view = this.#view;
    let quiet: ReturnType<typeof setTimeout> | undefined;
    this.#fault = undefined;
    try {
      if (!reader.isStream) take(await reader.only());
      else {
        await reader.each((event) => {
          take(event);
          clearTimeout(quiet);
          if (view.endsInMessage && !view.hasTask) quiet = setTimeout(() => reader.close(), AFTER_MESSAGE_MS);
          return view.isSettled ? "enough" : "more";
        });
      }
    } catch (error) {
      this.#signal.throwIfAborted();
      if (!(error instanceof AgentConnectionError || error instanceof AgentRequestError)) throw error;
      this.#fault = error;
    } finally {
      clearTimeout(quiet);
    }
    if (view.endsInMessage && !view.isSettled && !this.#fault) view.completeWithMessage();
  }

  async #recover(): Promise<void> {
    const view = this.#view;
    const cause = this.#fault;
    let isWhole = false;
    // An error event is the peer's last word on that stream, so only the task can say more.
    for (
      let count = 0;
      count < MAX_SUBSCRIPTIONS && !view.isSettled && !(cause instanceof AgentRequestError);
      count++
    ) {
      const before = view.events;
      isWhole = await this.#subscribe();
      if (view.events <= before + 1) break;
    }
    if (view.isSettled && isWhole) return;
    // Events were missed, so only the stored task has the whole answer.
    const lostSome = view.dropFragments();
    try {
      await (cause instanceof AgentRequestError ? this.#confirm(cause) : this.#poll());
    } catch (error) {
      if (error instanceof A2AClientError && error !== cause)
        error.message =
          `The stream ended before the task did, so the answer is incomplete. ${cause?.message ?? ""} ${error.message}`.replace(
            "  ",
            " ",
          );
      throw error;
    }
    if (lostSome && view.isEmpty && view.state === TaskState.TASK_STATE_COMPLETED) {
      throw new AgentResponseError(
        "The stream ended before the task did, and the agent kept no copy: the answer is incomplete.",
      );
    }
  }

  /** Says whether the subscription began with the task so far, so that nothing was missed. */
  async #subscribe(): Promise<boolean> {
    const view = this.#view;
    const reader = await this.#connection.subscribe(view.taskId, this.#signal).catch(() => undefined);
    let isWhole: boolean | undefined;
    if (reader) {
      await this.#read(reader, (event) => {
        isWhole ??= event.$case === "task" && (event.value.artifacts.length > 0 || !view.artifacts.hasText);
        // Chunks after a gap would read as one text, so they are not shown.
        if (isWhole || event.$case !== "artifactUpdate") view.apply(event);
      });
    }
    return isWhole === true && view.artifacts.hasText;
  }

  /** After an error event, the task counts only where it has ended anyway. */
  async #confirm(cause: AgentRequestError): Promise<void> {
    await this.#pollOnce(1).catch(() => {});
    if (!this.#view.isSettled) throw cause;
  }

  async #poll(): Promise<void> {
    await this.#pollOnce(READ_ATTEMPTS);
    for (let wait = FIRST_POLL_WAIT_MS; !this.#view.isSettled; wait *= 2) {
      await pause(Math.min(wait, this.#pollEvery), this.#signal);
      await this.#pollOnce(READ_ATTEMPTS);
    }
  }

  async #pollOnce(attempts: number): Promise<void> {
    const view = this.#view;
    // A peer may hand out a task's id a moment before it has stored the task.
    const isTooSoon = (error: unknown): boolean =>
      this.polls < 3 && (error as A2AClientError).code === A2A_ERROR_CODE.TASK_NOT_FOUND;
    const read = (): Promise<Task> => {
      this.polls++;
      return this.#connection.getTask(view.taskId, this.#signal);
    };
    const shouldRetry = (error: unknown): boolean => isPassing(error) || isTooSoon(error);
    const task = await retryRead(read, { attempts, longestWait: this.#pollEvery, shouldRetry }, this.#signal);
    view.applyStored(task);
  }
}

/** Whether this is a waiting task whose question is older than our answer to it. */
function isAskedBefore(event: PeerEvent, answerId: string): boolean {
  if (event.$case !== "task" || !isWaiting(event.value.status?.state)) return false;
  const { history } = event.value;
  const answerAt = history.findIndex(({ messageId }) => messageId === answerId);
  return answerAt === -1 || answerAt === history.length - 1;
}
