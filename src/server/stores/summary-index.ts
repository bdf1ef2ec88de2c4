import { type Cursor, readPageToken } from "./page-token.ts";
import type { Summary, TaskQuery } from "./store.ts";

/** Finds tasks in memory by their owner or context, in the order of a list. */
export class SummaryIndex {
  readonly #byOwner = new SortedGroups();
  readonly #byContext = new SortedGroups();

  constructor(summaries: Summary[]) {
    // In order, so that each is added near the end.
    for (const summary of summaries.toSorted((a, b) => a.statusAt - b.statusAt)) this.add(summary);
  }

  add(summary: Summary): void {
    this.#byOwner.add(summary.owner, summary);
    this.#byContext.add(summary.contextId, summary);
  }

  delete(summary: Summary): void {
    this.#byOwner.delete(summary.owner, summary);
    this.#byContext.delete(summary.contextId, summary);
  }

  /** The matches after the page token, latest first: a page, and one more if another page follows. */
  find({ owner, contextId, state, since, pageSize, pageToken }: TaskQuery): { latest: Summary[]; totalSize: number } {
    const cursor = readPageToken(pageToken);
    const group = contextId === undefined ? this.#byOwner.get(owner) : this.#byContext.get(contextId);
    const first = since === undefined ? 0 : placeOf(group, { statusAt: since * 1000, id: "" });
    const end = cursor ? placeOf(group, cursor) : group.length;
    const latest: Summary[] = [];
    let totalSize = 0;
    for (let index = group.length - 1; index >= first; index--) {
      const summary = group[index] as Summary;
      if (summary.owner !== owner || (state !== undefined && summary.state !== state)) continue;
      totalSize++;
      if (index < end && latest.length <= pageSize) latest.push(summary);
    }
    return { latest, totalSize };
  }
}

/** Each group has its oldest status first, so that most changes are at its end. */
class SortedGroups {
  readonly #groups = new Map<string, Summary[]>();

  get(key: string): readonly Summary[] {
    return this.#groups.get(key) ?? [];
  }

  add(key: string, summary: Summary): void {
    const group = this.#groups.get(key);
    if (group) group.splice(placeOf(group, summary), 0, summary);
    else this.#groups.set(key, [summary]);
  }

  delete(key: string, summary: Summary): void {
    const group = this.#groups.get(key);
    if (group?.length === 1) this.#groups.delete(key);
    else group?.splice(placeOf(group, summary), 1);
  }
}

/** How many of the group come before the cursor. */
function placeOf(group: readonly Summary[], { statusAt, id }: Cursor): number {
  let low = 0;
  let high = group.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    const other = group[middle] as Summary;
    if (other.statusAt < statusAt || (other.statusAt === statusAt && other.id < id)) low = middle + 1;
    else high = middle;
  }
  return low;
}
