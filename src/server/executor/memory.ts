import type { ITask, TaskGraph } from "@workglow/task-graph";
import { type ContextMemory, memoryUnder, type RemembersContext } from "../../util/context-memory.ts";
import { hasRandomId } from "./nodes.ts";

function remembers(node: ITask): node is ITask & RemembersContext {
  return "contextMemory" in node;
}

/** A graph built in code gets new ids in each process, and a context must outlive a restart: there the place counts. */
function nameOf(node: ITask, place: number): string {
  return hasRandomId(node) ? `${node.type}#${place}` : encodeURIComponent(String(node.id));
}

/** Gives each node that holds a conversation its own corner of a context's memory, nested nodes too. */
export function lendToNodes(nodes: ITask[], memory: () => ContextMemory, prefix = ""): void {
  nodes.forEach((node, place) => {
    if (remembers(node)) node.contextMemory = memoryUnder(`${prefix}${nameOf(node, place)}/`, memory);
    if (node.hasChildren()) lendToNodes(node.subGraph.getTasks(), memory, `${prefix}${nameOf(node, place)}/`);
  });
}

export function lendMemory(graph: TaskGraph, memory: ContextMemory): void {
  lendToNodes(graph.getTasks(), () => memory);
}
