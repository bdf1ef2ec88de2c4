import type { ITask } from "@workglow/task-graph";
import { hasRandomId } from "./topology.ts";

interface Named {
  id?: unknown;
  type: string;
}

const places = new WeakMap<ITask, number>();

function placeOf(node: ITask): number {
  if (!places.has(node))
    for (const [place, each] of node.parentGraph?.getTasks().entries() ?? []) places.set(each, place);
  return places.get(node) ?? 0;
}

/** A graph built in code gets new ids in each process, so such a node is named by its type and place. */
function nameOf(node: Named, place: () => number, encode: (id: string) => string): string {
  return hasRandomId(node) ? `${node.type}#${place()}` : encode(String(node.id));
}

/** An inner step's name may end in an index, such as `model[0]`. */
export function escapeSeparators(name: string, keepsIndex = false): string {
  return name.replace(keepsIndex ? /[%/#]/g : /[%/[\]#]/g, encodeURIComponent);
}

/** A node's part of a path, such as `classify` in `rows[17]/classify`. */
export function pathNameOf(node: ITask): string {
  return nameOf(node, () => placeOf(node), escapeSeparators);
}

/** The same for the nodes of a saved graph. */
export function pathNamesOf(nodes: Named[]): string[] {
  return nodes.map((node, place) => nameOf(node, () => place, escapeSeparators));
}

/** A node's part of a memory key. Stored conversations are found by it, so it must never change. */
export function memoryNameOf(node: ITask): string {
  return nameOf(node, () => placeOf(node), encodeURIComponent);
}

/** The path that stands for a step in every item and round. */
export function withoutIndexes(path: string): string {
  return path.replace(/\[\d+\](?=\/|$)/g, "");
}

/** The path of the step that this one is right inside, or `""` at the top. */
export function outerPathOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}
