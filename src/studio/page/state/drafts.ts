import type { Graph } from "../../graph/graph.ts";
import { withoutLiteralSecrets } from "../../graph/secrets.ts";
import { tell } from "./dialogs.ts";
import { isUnsaved, state } from "./store.ts";

/** What the browser keeps of a file through a reload. */
interface Draft {
  canvas: string;
  /** Only where it has unsaved changes, with the version of the file that they were made to. */
  graph?: Graph;
  version?: string;
}

const keyOf = (path: string): string => `draft:${state().folder}:${path}`;

export function readDraft(path: string): Draft | undefined {
  return JSON.parse(localStorage.getItem(keyOf(path)) ?? "null") ?? undefined;
}

export function dropDraft(path: string): void {
  localStorage.removeItem(keyOf(path));
}

export function keepDraft(): void {
  const { file, history } = state();
  if (!file) return;
  const unsaved = isUnsaved(state()) && { graph: withoutLiteralSecrets(history.present).graph, version: file.version };
  try {
    localStorage.setItem(keyOf(file.path), JSON.stringify({ canvas: file.canvas, ...unsaved } satisfies Draft));
  } catch {
    tell("The browser has no room for a draft of this graph. Save it before you reload.", "warning");
  }
}
