import type { ITask, TaskGraph } from "@workglow/task-graph";
import { type ContextMemory, memoryUnder, type RemembersContext, TRANSCRIPT_KEY } from "../../util/context-memory.ts";
import { hasRandomId } from "./nodes.ts";
import type { Turn } from "./turn.ts";

/**
 * A context's memory during one turn. A model's exchange is held back, because a later node may yet fail the turn.
 * All else is written at once: a conversation that was opened with another agent stays open.
 */
export class TurnMemory implements ContextMemory {
  readonly #turn: Turn;
  readonly #held: { key: string; entry: unknown }[] = [];

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  get isHolding(): boolean {
    return this.#held.length > 0;
  }

  async read(key: string): Promise<unknown[]> {
    const held = this.#held.filter((write) => write.key === key).map(({ entry }) => entry);
    return [...(await this.#turn.memory.read(key)), ...held];
  }

  async append(key: string, entry: unknown): Promise<void> {
    if (key.endsWith(`/${TRANSCRIPT_KEY}`)) this.#held.push({ key, entry });
    else await this.#turn.memory.append(key, entry);
  }

  replace(key: string, entry: unknown): Promise<void> {
    return this.#turn.memory.replace(key, entry);
  }

  /** Writes what was held back. Nothing where the turn was canceled, and only ran on because a node did not listen. */
  async keep(): Promise<void> {
    if (this.#turn.signal.aborted) return;
    for (const { key, entry } of this.#held.splice(0)) await this.#turn.memory.append(key, entry);
  }
}

function remembers(node: ITask): node is ITask & RemembersContext {
  return "contextMemory" in node;
}

/** A graph built in code gets new ids in each process, and a context must outlive a restart: there the place counts. */
function nameOf(node: ITask, place: number): string {
  return hasRandomId(node) ? `${node.type}#${place}` : encodeURIComponent(String(node.id));
}

/** Gives each node that holds a conversation its own corner of a context's memory, nested nodes too. */
export function lendToNodes(nodes: ITask[], memory: ContextMemory, prefix = ""): void {
  nodes.forEach((node, place) => {
    if (remembers(node)) node.contextMemory = memoryUnder(`${prefix}${nameOf(node, place)}/`, memory);
    if (node.hasChildren()) lendToNodes(node.subGraph.getTasks(), memory, `${prefix}${nameOf(node, place)}/`);
  });
}

export function lendMemory(graph: TaskGraph, memory: ContextMemory): void {
  lendToNodes(graph.getTasks(), memory);
}
