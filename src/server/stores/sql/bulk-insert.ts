import { type Compilable, CompiledQuery } from "kysely";
import { LRUCache } from "lru-cache";
import type { Db } from "./schema.ts";

/** In characters of SQL. */
const MAX_TOTAL_LENGTH = 256 * 1024;

/**
 * An insert that every commit runs. Building its SQL costs as much as SQLite takes to run it, so that is done once for
 * each number of rows. The rows must have the same keys in the same order, and be the statement's only parameters.
 */
export class BulkInsert<Row extends object, Result> {
  readonly #build: (db: Db, rows: Row[]) => Compilable<Result>;
  readonly #texts = new LRUCache<number, string>({ maxSize: MAX_TOTAL_LENGTH, sizeCalculation: (text) => text.length });

  constructor(build: (db: Db, rows: Row[]) => Compilable<Result>) {
    this.#build = build;
  }

  async run(db: Db, rows: Row[]): Promise<Result[]> {
    if (rows.length === 0) return [];
    let text = this.#texts.get(rows.length);
    if (!text) {
      text = this.#build(db, rows).compile().sql;
      this.#texts.set(rows.length, text);
    }
    return (await db.executeQuery<Result>(CompiledQuery.raw(text, rows.flatMap(Object.values)))).rows;
  }
}
