import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import type { CardInfo } from "../../util/card/types.ts";
import { AgentConnectionError, AgentRequestError, TaskFinishedError } from "../../util/errors/index.ts";
import { excerpt } from "../../util/printable.ts";
import { isTerminal } from "../../util/states.ts";
import { TokenRefusedError } from "../http/oauth.ts";
import type { Connection } from "../wire/connection.ts";
import type { Route } from "./routes.ts";

const { METHOD_NOT_FOUND, VERSION_NOT_SUPPORTED, UNSUPPORTED_OPERATION, INVALID_PARAMS, INVALID_REQUEST } =
  A2A_ERROR_CODE;

/** What a refusal says is missing. Each of these shows that the message did not run, so it may go another way. */
export type Lack = "server" | "endpoint" | "operation";

/** The peer found fault with the request itself, with an A2A code or only an HTTP status. */
function isBadRequest({ code, status = 0 }: AgentRequestError): boolean {
  if (code === undefined) return [400, 409, 415, 422].includes(status);
  return code === UNSUPPORTED_OPERATION || code === INVALID_PARAMS || code === INVALID_REQUEST;
}

export function lackOf(error: unknown, route: Route): Lack | undefined {
  if (error instanceof AgentConnectionError) return error.neverSent ? "server" : undefined;
  if (!(error instanceof AgentRequestError) || error instanceof TokenRefusedError) return undefined;
  const { code, status = 0 } = error;
  if (code === METHOD_NOT_FOUND || code === VERSION_NOT_SUPPORTED) return "operation";
  if (code === undefined && [404, 405, 410].includes(status)) return "endpoint";
  const cannotStream = code === UNSUPPORTED_OPERATION || status === 406 || status === 501;
  const saysSo = isBadRequest(error) && /(?<!up|down)stream/i.test(error.reason);
  if (route.streams && (cannotStream || saysSo)) return "operation";
  // A strict server refuses the field that it does not know.
  return route.namesKinds && code === INVALID_PARAMS ? "operation" : undefined;
}

const FINISHED = "The task has ended, and takes no more messages.";
const SAYS_FINISHED =
  /\bterminal[ _-]stat|\b(?:is|already) terminal|\btask\b.{0,80}\b(?:(?:is|was|has|been|already) (?:already )?(?:completed|finished|ended|closed|cancell?ed|failed|rejected)|can(?:no|')t be (?:modified|restarted|continued))/is;

/**
 * Servers refuse a message to a finished task with any of three codes, which they also use for other things. So
 * their words decide, and failing those, the task itself.
 */
export async function asTaskFinished(
  error: unknown,
  ids: { taskId: string; contextId: string },
  connection: Connection,
  signal: AbortSignal,
): Promise<TaskFinishedError | undefined> {
  if (!(ids.taskId || ids.contextId) || !(error instanceof AgentRequestError) || !isBadRequest(error)) return undefined;
  const { code, status, reason } = error;
  const saysFinished = SAYS_FINISHED.test(reason);
  const task =
    ids.taskId === "" || (saysFinished && ids.contextId)
      ? undefined
      : await connection.getTask(ids.taskId, signal).catch(() => undefined);
  if (!saysFinished && !isTerminal(task?.status?.state)) return undefined;
  const finished = new TaskFinishedError(`${FINISHED} ${error.message}`, { code, status, reason });
  return Object.assign(finished, { taskId: ids.taskId, contextId: ids.contextId || task?.contextId });
}

/** The REST servers of 0.3 refuse a finished task with a crash, after which nothing may be sent again. So we ask first. */
export async function assertTaskIsOpen(taskId: string, connection: Connection, signal: AbortSignal): Promise<void> {
  const task = await connection.getTask(taskId, signal).catch(() => undefined);
  if (isTerminal(task?.status?.state)) {
    throw Object.assign(new TaskFinishedError(FINISHED), { taskId, contextId: task?.contextId });
  }
}

/** Adds what the card knows about a refusal: the scheme that it asks for, or the extensions that it requires. */
export function explainRefusal(error: AgentRequestError, card: CardInfo, extensions: string[]): void {
  const missing = card.extensions.filter(({ uri, required }) => required && !extensions.includes(uri));
  if (error instanceof TokenRefusedError) return;
  if (error.status === 401 || error.status === 403) {
    const asked =
      card.security.length > 0 ? `asks for ${excerpt(card.security.join(", or "), 200)}` : "names no scheme";
    error.message += ` The card ${asked}. Credentials go in \`headers\` or \`oauth\`.`;
  } else if (
    missing.length > 0 &&
    (error.code === A2A_ERROR_CODE.EXTENSION_SUPPORT_REQUIRED || /extension/i.test(error.reason))
  ) {
    const uris = excerpt(missing.map(({ uri }) => uri).join(", "), 400);
    error.message += ` The card requires the extension ${uris}. Name it in \`extensions\`.`;
  }
}
