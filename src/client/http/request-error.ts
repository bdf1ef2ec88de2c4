import { fromRestErrorBody, toJsonRpcError } from "@a2a-js/sdk/errors";
import { AgentRequestError } from "../../util/errors/index.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { shownUrl } from "./agent-url.ts";
import { parseJson } from "./body.ts";
import type { Credentials } from "./credentials.ts";
import type { HttpResponse } from "./http-response.ts";

/** JSON-RPC carries the code itself. The REST binding names it in the details, and puts the HTTP status in `code`. */
function codeOf(error: JsonObject, status: number): number | undefined {
  if (typeof error.code === "number" && (error.code < 100 || error.code > 599)) return error.code;
  const details = Array.isArray(error.details) ? error.details.filter(isJsonObject) : [];
  const named = fromRestErrorBody({ details }, { statusCode: status });
  return named.name === "A2AError" ? undefined : toJsonRpcError(named).code;
}

function reasonOf(body: unknown, text: string): string {
  if (!isJsonObject(body)) return /^\s*</.test(text) ? (/<title>([^<]*)/i.exec(text)?.[1] ?? "") : text;
  const error = isJsonObject(body.error) ? body.error : body;
  const said = [error.message, error.detail, error.error_description, error.error, error.data];
  return said.filter((words) => typeof words === "string").join(": ");
}

/** The reason, with the scheme that the peer challenges with where its words leave that out. */
function withChallenge(reason: string, response: HttpResponse): string {
  const scheme = /^[\w-]{1,30}/.exec(response.header("www-authenticate") ?? "")?.[0];
  if (!scheme || reason.toLowerCase().includes(scheme.toLowerCase())) return reason;
  return `${reason} (it wants ${scheme} authentication)`.trimStart();
}

function retryAfterOf(response: HttpResponse): number | undefined {
  const value = response.header("retry-after");
  if (value === undefined) return undefined;
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** A failing response or an error event, in any binding, as one short typed error. */
export function requestErrorOf(response: HttpResponse, text: string, credentials: Credentials): AgentRequestError {
  const body = parseJson(text);
  const error = isJsonObject(body) && isJsonObject(body.error) ? body.error : body;
  const code = isJsonObject(error) ? codeOf(error, response.status) : undefined;
  const status = response.ok ? undefined : response.status;
  // Masked before it is cut, or half a secret could be left.
  const reason = excerpt(credentials.mask.text(withChallenge(reasonOf(body, text), response)));
  const labels = [status && `HTTP ${status}`, code !== undefined && `A2A error ${code}`].filter(Boolean).join(", ");
  const message = `${shownUrl(response.url)} answered with ${labels || "an error"}${reason ? `: ${reason}` : "."}`;
  return new AgentRequestError(message, { status, code, reason, retryAfter: retryAfterOf(response) });
}
