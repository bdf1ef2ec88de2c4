import { execFileSync } from "node:child_process";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import type { TaskStore } from "@a2a-js/sdk/server";
import { DatabaseTaskStore } from "@a2a-js/sdk/server/database";
import { Kysely } from "kysely";
import { nodeSqliteDialect } from "../../src/server/stores/sql/sqlite-dialect.ts";

const MIGRATOR = fileURLToPath(new URL("cli/a2a_db.js", import.meta.resolve("@a2a-js/sdk")));

/** The SDK's database store with its own schema, on our driver, with our statement cache and our durability. */
export function sdkSqliteStore(path: string): TaskStore {
  const database = new DatabaseSync(path);
  database.exec("pragma journal_mode = wal; pragma synchronous = full");
  database.exec(execFileSync(process.execPath, [MIGRATOR, "upgrade", "--sql", "--dialect", "sqlite"]).toString());
  return new DatabaseTaskStore(new Kysely({ dialect: nodeSqliteDialect(database) }));
}
