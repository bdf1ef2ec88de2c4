import { hasNothingToSend } from "../client/exchange/message.ts";
import { leavesTaskRunning } from "../client/exchange/supervise.ts";
import type { ExchangeEvent, ExchangeRequest, Reply } from "../client/index.ts";
import type { TransportName } from "../client/transport/names.ts";
import { RemoteAgent, type RemoteAgentOptions } from "../tools/remote-agent.ts";
import { RemoteTaskError } from "../util/errors/index.ts";
import { excerpt } from "../util/printable.ts";
import { isFailedReply, isWaitingReply } from "../util/states.ts";
import { type RequestFlags, requestOf } from "./call-request.ts";
import { headersFor } from "./credentials.ts";
import { EXIT, interruption } from "./exit.ts";
import { deliverFiles } from "./inputs.ts";
import { note, printJson, TextPrinter } from "./output.ts";
import { hasTerminal } from "./questions/input-lines.ts";
import { questionText } from "./questions/question-text.ts";
import { Terminal } from "./questions/terminal.ts";
import { authorizationText, waitingTaskAdvice } from "./questions/waiting-task.ts";
import { readTrust } from "./trust.ts";

export interface CallOptions extends RequestFlags {
  header?: string[];
  endpoint?: string;
  trust?: string;
  timeout?: number;
  blocking?: boolean;
  transport?: TransportName;
}

interface Printed {
  reply: Reply;
  hasText: boolean;
  /** The reply's text is where the user reads the command's advice. */
  isShown: boolean;
}

/** A task that ends sooner needs no following, and its call stays quiet. */
const LONG_TASK_MS = 1000;

function show(event: ExchangeEvent, printer: TextPrinter | undefined): void {
  if (event.type === "delta") printer?.append(event.text);
  else if (event.type === "replace") printer?.replace(event.text);
  else if (event.type === "progress" && (printer?.isEmpty ?? true)) note(`… ${excerpt(event.text)}`);
}

/** Says how to follow the task from elsewhere, in case this process or its connection is lost. */
function announce(taskId: string, printer: TextPrinter | undefined): void {
  // On a terminal, the line would break into the answer.
  if (process.stdout.isTTY && printer?.isEmpty === false) return;
  note(`The task is running. Follow it with: --task ${excerpt(taskId)}`);
}

/** Says how the exchange ended, and how to go on from it. */
function conclude(url: string, { reply, isShown }: Printed, options: CallOptions): void {
  const context = reply.contextId && `--context ${excerpt(reply.contextId)}`;
  if (isFailedReply(reply)) {
    note(`workglow-a2a: ${new RemoteTaskError(reply).message}`);
    process.exitCode = EXIT.failed;
  } else if (isWaitingReply(reply)) {
    note(waitingTaskAdvice({ url, ...options }, reply, isShown));
    process.exitCode = EXIT.waiting;
    return;
  }
  if (context && process.stderr.isTTY) note(`(To continue: ${context})`);
}

/** If the task was left running, adds how to attach to it. */
function withAttachHint(error: unknown): unknown {
  if (leavesTaskRunning(error) && error.wasAccepted && error.taskId) {
    error.message += `\nIts task may still be running. Follow it with: --task ${excerpt(error.taskId)}`;
  }
  return error;
}

export async function clientOptionsOf(
  url: string,
  { endpoint, timeout, blocking, transport, header, trust }: CallOptions,
): Promise<Omit<RemoteAgentOptions, "url">> {
  const headers = headersFor([url, endpoint ?? url], header);
  return {
    endpoint,
    blocking,
    transport,
    headers,
    trust: await readTrust(trust),
    timeout: timeout && Math.ceil(timeout * 1000),
  };
}

/** Sends one request, and prints the answer's text as it comes. Progress that only repeats `said` is left out. */
async function exchange(
  agent: RemoteAgent,
  request: ExchangeRequest,
  { json }: CallOptions,
  said?: string,
): Promise<Printed> {
  const printer = json ? undefined : new TextPrinter();
  let announcing: ReturnType<typeof setTimeout> | undefined;
  const onEvent = (event: ExchangeEvent): void => {
    if (event.type === "task") announcing = setTimeout(announce, LONG_TASK_MS, event.taskId, printer);
    else if (event.type !== "progress" || event.text !== said) show(event, printer);
  };
  const reply = await agent.send(request, onEvent).finally(() => {
    clearTimeout(announcing);
    printer?.endLine();
  });
  const ignored = excerpt(reply.ignoredFields?.join(", ") ?? "", 600);
  if (request.answer && ignored === "answer") note("The question was no longer open, so this answer was not used.");
  else if (ignored) note(`The agent ran without these fields: ${ignored}`);
  const hasText = printer?.isEmpty === false;
  return { reply, hasText, isShown: hasText && process.stdout.isTTY === true };
}

/** Follows a task through its wait for an authorization. Giving up on that cancels nothing. */
async function waitThrough(
  agent: RemoteAgent,
  waiting: Printed,
  signal: AbortSignal,
  options: CallOptions,
): Promise<Printed> {
  note(`${authorizationText(waiting.reply, waiting.isShown)}\nWaiting for it. Ctrl-C leaves the task as it is.`);
  const request = { taskId: waiting.reply.taskId, onTimeout: "leave", leaveOnAbort: () => true, signal } as const;
  const last = await exchange(agent, request, options, waiting.reply.text);
  // At the timeout, a reply has only the task's ids and state.
  return last.reply.taskState === waiting.reply.taskState ? { ...waiting, isShown: true } : last;
}

async function printResult({ reply, hasText }: Printed, options: CallOptions): Promise<void> {
  const { bare: _bare, polls: _polls, outputs: _outputs, dataParts, ...result } = reply;
  if (options.json) printJson(dataParts.length > 1 ? { ...result, dataParts } : result);
  else if (dataParts.length > 1) printJson(dataParts);
  else if (!hasText && Object.keys(reply.data).length > 0) printJson(reply.data);
  await deliverFiles(reply.files, options);
}

export async function call(url: string, words: string[], options: CallOptions): Promise<void> {
  const agent = new RemoteAgent({ url, ...(await clientOptionsOf(url, options)) });
  const request = await requestOf(agent, words, options);
  const signal = interruption();
  const asks = hasTerminal() && !options.json;
  const terminal = new Terminal();
  // The form shows a question, on standard error, so that standard output has only the answer.
  const shared = { signal, relays: asks, onAuthRequired: "return" } as const;
  try {
    let last = await exchange(agent, { ...request, ...shared }, options);
    if (hasNothingToSend(request) && last.reply.taskState === "TASK_STATE_AUTH_REQUIRED")
      last = await waitThrough(agent, last, signal, options);
    while (asks && last.reply.question) {
      const { question, taskId, contextId } = last.reply;
      const answer = await terminal.ask(question, signal);
      if (!answer) break;
      last = await exchange(agent, { taskId, contextId, answer: { ...answer, question }, ...shared }, options);
    }
    const { question } = last.reply;
    if (!(asks && question)) await printResult(last, options);
    if (!asks && !options.json && question?.attachments) note(questionText({ ...question, message: "" }));
    conclude(url, last, options);
    if (signal.aborted) process.exitCode = EXIT.interrupted;
  } catch (error) {
    if (!signal.aborted) throw withAttachHint(error);
    process.exitCode = EXIT.interrupted;
  } finally {
    terminal.close();
  }
}
