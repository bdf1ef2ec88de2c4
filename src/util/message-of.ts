import { isJsonObject } from "./json.ts";

/** Whatever was thrown, in words. Workglow's errors have a message, but do not extend `Error`. */
export function messageOf(error: unknown): string {
  if (!isJsonObject(error)) return String(error);
  if (typeof error.message === "string" && error.message !== "") return error.message;
  if (typeof error.name === "string") return error.name;
  try {
    return JSON.stringify(error);
  } catch {
    return "An error that has no message.";
  }
}
