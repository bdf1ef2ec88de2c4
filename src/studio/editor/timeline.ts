import type { WireEntry } from "../../client/types.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";

const objectAt = (value: unknown, key: string): JsonObject | undefined =>
  isJsonObject(value) && isJsonObject(value[key]) ? value[key] : undefined;

function textOf(holder: unknown): string {
  const parts = isJsonObject(holder) && Array.isArray(holder.parts) ? holder.parts.filter(isJsonObject) : [];
  return parts
    .map((part) => (typeof part.text === "string" ? part.text : part.data ? JSON.stringify(part.data) : "[file]"))
    .join(" ");
}

/** What an A2A message says, in any version or binding: a heading and a few words. The whole of it is a click away. */
export function summaryOf({ kind, direction, method, url, status, body }: WireEntry): {
  heading: string;
  detail: string;
} {
  const said = (heading: string, detail: unknown): { heading: string; detail: string } => ({
    heading,
    detail: excerpt(String(detail ?? ""), 120),
  });
  if (kind === "card")
    return direction === "out" ? said("Get the card", url) : said("Card", isJsonObject(body) ? body.name : status);
  const payload = objectAt(body, "result") ?? objectAt(body, "params") ?? body;
  if (direction === "out") {
    const operation =
      isJsonObject(body) && typeof body.method === "string" ? body.method : `${method} ${/[^/]*$/.exec(url)}`;
    return said(excerpt(operation, 30), textOf(objectAt(payload, "message")));
  }

  const error = objectAt(body, "error");
  if (error || (status ?? 0) >= 400) return said(`Error ${error?.code ?? status}`, error?.message);
  const inner =
    ["task", "statusUpdate", "artifactUpdate", "message"].map((key) => objectAt(payload, key)).find(Boolean) ?? payload;
  const state = objectAt(inner, "status");
  if (state) {
    const name = String(state.state).replace("TASK_STATE_", "").toLowerCase().replace(/[_-]/g, " ");
    return said(`Task ${excerpt(name, 30)}`, textOf(state.message));
  }
  if (objectAt(inner, "artifact")) return said("Artifact", textOf(objectAt(inner, "artifact")));
  return textOf(inner) ? said("Message", textOf(inner)) : said("Response", status);
}
