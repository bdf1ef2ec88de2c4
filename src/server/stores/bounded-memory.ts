import { LRUCache } from "lru-cache";
import { MAX_MEMORY_ENTRIES, type MemoryKey, type MemoryWrite } from "./store.ts";

interface Context {
  /** For each key, its entries by id, oldest first. */
  readonly lists: Map<string, Map<string, string>>;
  bytes: number;
}

/** The private state of the most recently used contexts. */
export class BoundedMemory {
  readonly #contexts: LRUCache<string, Context>;
  readonly #maxBytes: number;

  constructor(maxContexts: number, maxBytes: number) {
    this.#contexts = new LRUCache({ max: maxContexts, maxSize: maxBytes });
    this.#maxBytes = maxBytes;
  }

  recall(key: MemoryKey): string[] {
    return [...(this.#contexts.get(nameOf(key))?.lists.get(key.key)?.values() ?? [])];
  }

  remember(write: MemoryWrite): void {
    const name = nameOf(write);
    const { lists, bytes }: Context = this.#contexts.get(name) ?? { lists: new Map(), bytes: name.length };
    const list = lists.get(write.key) ?? new Map<string, string>();
    const context = { lists, bytes: bytes + write.json.length - (list.get(write.id)?.length ?? 0) };
    lists.set(write.key, list.set(write.id, write.json));
    const keep = write.replace ? 1 : MAX_MEMORY_ENTRIES;
    for (const [id, json] of list) {
      if (list.size <= keep && context.bytes <= this.#maxBytes) break;
      if (id === write.id) continue;
      list.delete(id);
      context.bytes -= json.length;
    }
    this.#contexts.set(name, context, { size: context.bytes });
  }
}

function nameOf({ owner, contextId }: MemoryKey): string {
  return `${owner.length}:${owner}${contextId}`;
}
