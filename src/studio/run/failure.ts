import { isJsonObject } from "../../util/json.ts";

/** Room for an error that lists its causes, and not for a page of them. */
const MAX_MESSAGE_LENGTH = 2_000;

/** Workglow begins a node's error with its type and id, which the canvas shows by where it puts the error. */
const NAMES_THE_NODE = /^Task "[^"]*" \([^)]*\): /;

/** An error in words. Workglow's errors do not extend `Error`. */
export function messageOf(error: unknown): string {
  const message = isJsonObject(error) && typeof error.message === "string" ? error.message : String(error);
  return message.replace(NAMES_THE_NODE, "").slice(0, MAX_MESSAGE_LENGTH) || "It failed, and gave no reason.";
}
