// What the load sends, and what a right reply is. It is plain JSON, so that no server's own codec checks its work.
import { strictEqual } from "node:assert";
import { chunkText, TOKEN } from "../programs/script.ts";

export const HEADERS = { "content-type": "application/json", "a2a-version": "1.0", authorization: `Bearer ${TOKEN}` };

interface Content {
  parts: { text?: string }[];
}

interface Status {
  status: { state: string };
}

export interface WireTask extends Status {
  id: string;
  artifacts?: Content[];
  history?: Content[];
}

interface WireEvent {
  task?: WireTask;
  statusUpdate?: Status;
  artifactUpdate?: { artifact: Content };
}

const COMPLETED = "TASK_STATE_COMPLETED";

export function messageBody(method: "SendMessage" | "SendStreamingMessage", text: string): string {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { message } });
}

export function post(url: string, body: string): Promise<Response> {
  return fetch(url, { method: "POST", headers: HEADERS, body });
}

function resultOf<Result>(json: string): Result {
  const { result } = JSON.parse(json);
  if (!result) throw new Error(`The reply has no result: ${json.slice(0, 300)}`);
  return result;
}

function textOf(contents: Content[] = []): string {
  return contents.map(({ parts }) => parts.map((part) => part.text).join("")).join("");
}

function checkTask(task: WireTask, prompt: string, answer: string): void {
  strictEqual(task.status.state, COMPLETED);
  strictEqual(textOf(task.history), prompt);
  if (textOf(task.artifacts) !== answer) throw new Error(`The answer to "${prompt}" is not the one that was sent.`);
}

export function checkEcho(body: string, prompt: string): void {
  checkTask(resultOf<{ task: WireTask }>(body).task, prompt, prompt);
}

function allChunks(count: number): string {
  return Array.from({ length: count }, (_, index) => chunkText(index)).join("");
}

/** Checks that a stream had each chunk as an event of its own, in order, and then ended well. Gives its task's id. */
export function checkChunks(body: string, count: number): string {
  const lines = body.split("\n").filter((line) => line.startsWith("data:"));
  const events = lines.map((line) => resultOf<WireEvent>(line.slice("data:".length)));
  const artifacts = events.flatMap((event) => event.artifactUpdate?.artifact ?? []);
  strictEqual(artifacts.length, count);
  if (textOf(artifacts) !== allChunks(count)) throw new Error("The stream's chunks are not the ones that were sent.");
  strictEqual(events.at(-1)?.statusUpdate?.status.state, COMPLETED);
  return events[0]?.task?.id ?? "";
}

/** Checks that the server has kept every chunk, and gives the size of the task as JSON. */
export async function checkStored(url: string, id: string, prompt: string, count: number): Promise<number> {
  const response = await post(url, JSON.stringify({ jsonrpc: "2.0", id: 1, method: "GetTask", params: { id } }));
  const task = resultOf<WireTask>(await response.text());
  checkTask(task, prompt, allChunks(count));
  return JSON.stringify(task).length;
}
