import { sendRequest } from "../client/http/send-request.ts";
import type { OperatorQuestion } from "../server/runs/questions.ts";
import { expandEnv } from "../util/env.ts";
import { excerpt } from "../util/printable.ts";
import { parseHeaders } from "./credentials.ts";
import { UsageError } from "./exit.ts";

/** Well within the time that `onQuestion` has. */
const TIMEOUT_MS = 10_000;

/** No error quotes the URL, a header or the body: a chat's webhook has its secret in the path. */
export function questionWebhook(
  written: string,
  headerLines: readonly string[] = [],
): (question: OperatorQuestion) => Promise<void> {
  const url = URL.parse(expandEnv(written).trim());
  if (!url || !/^https?:$/.test(url.protocol)) throw new UsageError("--question-webhook must be an http or https URL.");
  if (url.username || url.password)
    throw new UsageError("--question-webhook cannot hold a user name or password. Use --webhook-header.");
  const headers: Record<string, string> = { "content-type": "application/json" };
  for (const [name, value] of parseHeaders(headerLines, "--webhook-header")) {
    const expanded = expandEnv(value).trim();
    if (!/^[\t\x20-\x7e]*$/.test(expanded))
      throw new UsageError(`The --webhook-header ${name} has a character that no header may have.`);
    headers[name.toLowerCase()] = expanded;
  }
  return async (question) => {
    // A chat shows `text`. It has nothing that a caller wrote, which could pass for a link or a mention there.
    const body = JSON.stringify({ text: `A run waits for your answer: ${question.url}`, ...question });
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await sendRequest(url, { method: "POST", headers, body, redirect: "manual", signal }).catch(
      (error) => {
        const reason = signal.aborted ? "no answer in time" : (error.cause?.code ?? error.code ?? error.name);
        throw new Error(`The question webhook could not be reached (${excerpt(String(reason), 60)}).`);
      },
    );
    response.close();
    if (!response.ok) throw new Error(`The question webhook answered with HTTP ${response.status}.`);
  };
}
