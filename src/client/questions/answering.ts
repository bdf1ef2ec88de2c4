import type { Task } from "@a2a-js/sdk";
import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import { LRUCache } from "lru-cache";
import { AgentInputError, AgentRequestError, AgentResponseError, TaskFinishedError } from "../../util/errors/index.ts";
import { sendsOnce } from "../../util/send-once.ts";
import type { CardSource } from "../exchange/delivery.ts";
import { hasNothingToSend } from "../exchange/message.ts";
import type { ExchangeRequest, PeerAnswer, Reply } from "../types.ts";
import { isClosed, questionOf } from "./open-question.ts";
import type { PeerQuestion } from "./read-question.ts";
import { answerIn, assertFits, canDecline, hasOwnShape, isApproval } from "./write-answer.ts";

/**
 * What each task last asked this process, if that takes an answer in a shape of its own. It spares most reads of a
 * task, and LangGraph's stored task does not have its question.
 */
const lastQuestions = new LRUCache<string, PeerQuestion | false>({
  max: 1000,
  maxSize: 8 * 1024 * 1024,
  sizeCalculation: (question, key) => key.length + JSON.stringify(question).length,
});

/** In `ignoredFields`: the question had closed before its answer came. */
export const UNSENT_ANSWER = "answer";

const keyOf = ({ card, credentials }: CardSource, taskId: string): string =>
  `${credentials.scope} ${card.cardUrl} ${taskId}`;

/** Whether an answer was refused since its task had gone on, just after we read it. */
export function isTooLate(error: unknown): boolean {
  if (error instanceof TaskFinishedError) return true;
  const isRefused = error instanceof AgentRequestError && error.code === A2A_ERROR_CODE.UNSUPPORTED_OPERATION;
  return isRefused && error.reason.includes("has no open question");
}

/** Nothing if the peer keeps no tasks. If it is only down, nobody can tell what it asks now. */
function unlessNotKept(error: unknown): undefined {
  const isDown = error instanceof AgentRequestError && [429, 502, 503, 504].includes(error.status ?? 0);
  if (isDown || !(error instanceof AgentRequestError || error instanceof AgentResponseError)) throw error;
  return undefined;
}

/** Decides what to do with one request to a task that may have asked something. */
export class Answering {
  /** What the peer does not get, if the request is taken for an answer. */
  unsent: string[] | undefined;
  readonly #request: ExchangeRequest;

  constructor(request: ExchangeRequest) {
    this.#request = request;
  }

  /** The request to send. Else the task is only to be followed, or to be canceled first. */
  async plan(source: CardSource, read: () => Promise<Task>): Promise<ExchangeRequest | "attach" | "cancel"> {
    const request = this.#request;
    if (request.answer) return this.#planAnswer(request.answer, source, read);
    const question = await this.#shapedQuestion(source, read);
    if (question && request.givesNoApproval && isApproval(question))
      throw new AgentInputError("The agent waits for an approval, which only a person can give. Nothing was sent.");
    const found = question && answerIn(request, question);
    this.unsent = found?.unsent;
    return found ? { ...request, answer: found.answer } : request;
  }

  noteTooLate(): void {
    this.unsent = [UNSENT_ANSWER];
  }

  remember(source: CardSource, { taskId, question }: Reply, isOver: boolean): void {
    if (!taskId || sendsOnce(source.card)) return;
    const key = keyOf(source, taskId);
    // Most tasks end in their first turn, and take no answer. But a peer may go on with a task by its context alone.
    if (isOver && !this.#request.taskId && !lastQuestions.has(key)) return;
    lastQuestions.set(key, question !== undefined && hasOwnShape(question) && question);
  }

  async #planAnswer(
    answer: PeerAnswer,
    source: CardSource,
    read: () => Promise<Task>,
  ): Promise<ExchangeRequest | "attach" | "cancel"> {
    const request = this.#request;
    if (!request.taskId) throw new AgentInputError("An `answer` needs the `taskId` of the reply that asked.");
    if (!hasNothingToSend({ ...request, answer: undefined }))
      throw new AgentInputError("An `answer` is sent alone. Leave out `text`, `data` and `files`.");
    assertFits(answer);
    // Another replica would not find the task.
    const task = source.blocking ? undefined : await read().catch(unlessNotKept);
    if (request.messageId && task?.history.some(({ messageId }) => messageId === request.messageId)) return "attach";
    if (task && isClosed(answer.question, task)) {
      this.noteTooLate();
      return "attach";
    }
    return answer.action === "accept" || canDecline(answer.question) ? request : "cancel";
  }

  /** Our own servers take plain text and data, and so are not asked. */
  async #shapedQuestion(source: CardSource, read: () => Promise<Task>): Promise<PeerQuestion | undefined> {
    if (sendsOnce(source.card)) return undefined;
    const known = lastQuestions.get(keyOf(source, this.#request.taskId ?? ""));
    if (known !== undefined) return known || undefined;
    const task = await read().catch(() => undefined);
    const question = task && questionOf(task);
    return question && hasOwnShape(question) ? question : undefined;
  }
}
