import { sql } from "kysely";
import { isArtifactsOnly } from "../../task-log/outline.ts";
import type { Write } from "../store.ts";
import { BulkInsert } from "./bulk-insert.ts";
import { encodeOutline, escapeText, keyOf } from "./codec.ts";
import type { Db, Tables } from "./schema.ts";

/** A chunk changes nothing in the row that is read while its turn runs, and writing it would dirty every index. */
const ROW_CHANGED = sql<boolean>`excluded.runner is null
  or (a2a_tasks.state, a2a_tasks.status_at / 1000, a2a_tasks.runner, a2a_tasks.courier)
    is distinct from (excluded.state, excluded.status_at / 1000, excluded.runner, excluded.courier)`;

export interface AgentWrite {
  readonly write: Write;
  /** As the column `agent` has it. */
  readonly agent: string;
}

export interface Encoded extends AgentWrite {
  readonly entries: string;
}

/** A write of a running turn's steps alone leaves its task's row as it is. */
export function changesTask({ summary, entries }: Write): boolean {
  return summary.runner === undefined || entries.some(({ kind }) => kind !== "journaled");
}

/** Stores the tasks' batches, and the rows by which the tasks are found. */
export class LogWriter {
  readonly #replica: string;
  readonly #log = new BulkInsert((db, rows: Tables["a2a_log"][]) =>
    db
      .insertInto("a2a_log")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .returning("task"),
  );
  readonly #tasks = new BulkInsert((db, rows: Tables["a2a_tasks"][]) =>
    db
      .insertInto("a2a_tasks")
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .column("id")
          .doUpdateSet(({ ref }) => ({
            state: ref("excluded.state"),
            status_at: ref("excluded.status_at"),
            changed_at: ref("excluded.changed_at"),
            runner: ref("excluded.runner"),
            courier: ref("excluded.courier"),
            wake_at: ref("excluded.wake_at"),
          }))
          .where(ROW_CHANGED),
      ),
  );

  constructor(replica: string) {
    this.#replica = replica;
  }

  /** Gives the writes whose version was free. */
  async append(transaction: Db, group: Encoded[]): Promise<Encoded[]> {
    const rows = group.map(({ write, entries }) => ({
      task: write.summary.id,
      version: write.version,
      writer: this.#replica,
      entries,
      artifacts_only: isArtifactsOnly(write.entries) ? (1 as const) : null,
    }));
    const won = new Set((await this.#log.run(transaction, rows)).map((row) => row.task));
    return group.filter(({ write }) => won.delete(write.summary.id));
  }

  async summarize(transaction: Db, writes: AgentWrite[]): Promise<void> {
    const now = Date.now();
    const rows = writes
      .filter(({ write }) => changesTask(write))
      .map(({ write: { summary }, agent }) => ({
        id: summary.id,
        agent,
        owner: escapeText(summary.owner),
        owner_key: keyOf(summary.owner),
        context: keyOf(summary.contextId),
        state: summary.state,
        status_at: summary.statusAt,
        changed_at: now,
        runner: summary.runner ?? null,
        courier: summary.courier ?? null,
        wake_at: summary.wakeAt ?? null,
      }));
    await this.#tasks.run(transaction, rows);
  }

  async outline(transaction: Db, group: Encoded[]): Promise<void> {
    const rows = group.flatMap(({ write, entries: { length } }) => {
      const entries = encodeOutline(write, length);
      return entries ? { task: write.summary.id, version: write.version, entries } : [];
    });
    if (rows.length > 0) await transaction.insertInto("a2a_outlines").values(rows).execute();
  }

  /** Whether an earlier commit, whose answer was lost, stored this write. */
  async wasStored(transaction: Db, { summary, version }: Write): Promise<boolean> {
    const row = await transaction
      .selectFrom("a2a_log")
      .select("writer")
      .where("task", "=", summary.id)
      .where("version", "=", version)
      .executeTakeFirst();
    return row?.writer === this.#replica;
  }
}
