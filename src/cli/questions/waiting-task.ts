// What to say of a remote task that waits, when nobody here answers it.
import type { Reply } from "../../client/index.ts";
import { excerpt } from "../../util/printable.ts";
import { commandLine, option, withoutSecrets } from "../command-line.ts";
import { parseHeaders } from "../credentials.ts";
import { answerAdvice } from "./question-text.ts";

/** How the user reached the agent. */
export interface Connection {
  url: string;
  endpoint?: string | undefined;
  header?: string[] | undefined;
  blocking?: boolean | undefined;
  transport?: string | undefined;
  /** The file of `--trust`. */
  trust?: string | undefined;
}

/** Stands for keys that are in a node or a config, and so in no file of their own. */
export const KEYS_FILE = "THAT_AGENTS_KEYS.json";

export type WaitingTask = Pick<Reply, "taskId" | "contextId" | "text" | "question">;

export function headerLines(headers: Readonly<Record<string, string>> = {}): string[] {
  return Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
}

/** A secret that the user wrote out is printed as a `${NAME}` to set. */
export function taskCommand(
  { url, endpoint, header, blocking, transport, trust }: Connection,
  { taskId, contextId, question }: WaitingTask,
): string {
  const safe = withoutSecrets({ agentUrl: url, endpoint, headers: Object.fromEntries(parseHeaders(header)) });
  // Only our own servers give a question an id that holds until it is answered.
  const isNamed = question?.peer.dialect === "workglow" && !question.id.startsWith("port:");
  return commandLine(
    ...["call", safe.agentUrl, ...option("--endpoint", safe.endpoint), ...option("-H", headerLines(safe.headers))],
    ...(blocking ? ["--blocking"] : []),
    ...option("--transport", transport),
    ...option("--trust", trust),
    ...["--task", excerpt(taskId), ...option("--context", excerpt(contextId) || undefined)],
    ...option("--question", isNamed ? excerpt(question.id) : undefined),
  );
}

export function authorizationText({ text }: WaitingTask, isShown: boolean): string {
  if (isShown) return "The task waits for an authorization.";
  return `The task waits for an authorization: ${excerpt(text, 2000) || "the agent has not said whose."}`;
}

/** With `isShown`, the user has the task's words before them already. */
export function waitingTaskAdvice(connection: Connection, task: WaitingTask, isShown = false): string {
  const { question } = task;
  const command = taskCommand(connection, task);
  if (!question)
    return `${authorizationText(task, isShown)}\nThis waits for the task to go on, and prints its answer:\n  ${command}`;
  const fromScript =
    question.peer.dialect === "plain" ? "From a script, add the answer as text." : answerAdvice(question.schema);
  return `The agent waits for an answer. At a terminal, this asks for it:\n  ${command}\n${fromScript}`;
}
