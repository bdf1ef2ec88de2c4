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

/** This tab's own draft, or else the last that any tab left, so that two tabs on one file each keep their work. */
export function readDraft(path: string): Draft | undefined {
  return JSON.parse(sessionStorage.getItem(keyOf(path)) ?? localStorage.getItem(keyOf(path)) ?? "null") ?? undefined;
}

export function dropDraft(path: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(keyOf(path));
}

export function keepDraft(): void {
  const { file, history } = state();
  if (!file) return;
  const unsaved = isUnsaved(state()) && { graph: withoutLiteralSecrets(history.present).graph, version: file.version };
  try {
    const draft = JSON.stringify({ canvas: file.canvas, ...unsaved } satisfies Draft);
    for (const storage of [sessionStorage, localStorage]) storage.setItem(keyOf(file.path), draft);
  } catch {
    tell("The browser has no room for a draft of this graph. Save it before you reload.", "warning");
  }
}
