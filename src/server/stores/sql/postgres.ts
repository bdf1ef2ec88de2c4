import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { defer, lastValueFrom, retry, Subject } from "rxjs";
import { ConfigError } from "../../../util/errors/index.ts";
import type { Database, DatabaseOptions } from "../store.ts";
import { PostgresJobs } from "./postgres-jobs.ts";
import { notices } from "./postgres-listener.ts";
import { Notifier } from "./postgres-notifier.ts";
import { type Db, migrate, type Tables } from "./schema.ts";
import { SqlDatabase } from "./sql-database.ts";

/** Writes share one connection, so the rest are for reads. With the listener's, a replica holds 9 at most. */
const POOL_SIZE = 8;
/** A database that is down must give callers an error soon, not when TCP gives up. */
const CONNECT_MS = 3000;
const QUERY_MS = 10_000;
/** Any number that nothing else in the database locks on: "a2a" in ASCII. */
const MIGRATION_LOCK = 0x613261;
/** Asked for again rather than waited on, since another's migration may take longer than a query may. */
const LOCK_RETRY_MS = 50;
const DEADLOCK_DETECTED = "40P01";
/** The classes of SQLSTATE for a bad value, a violated constraint and an exceeded size. */
const DATA_ERROR = /^(22|23|54)/;

export async function openPostgres(url: string, options: DatabaseOptions): Promise<Database> {
  const config: pg.ClientConfig = {
    connectionString: url,
    application_name: "workglow-a2a",
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    keepAlive: true,
  };
  const pool = createPool(config);
  const db = kyselyOn(pool);
  let jobs: PostgresJobs;
  try {
    await checkEncoding(pool);
    jobs = await oneReplicaAtATime(pool, async () => {
      await migrateWithoutTimeout(config);
      return startJobs(db, pool, options);
    });
  } catch (error) {
    await pool.end();
    if (error instanceof ConfigError) throw error;
    const { message, code } = error as NodeJS.ErrnoException;
    throw new ConfigError(`The task store at ${databaseLabel(url)} cannot be opened: ${message || code}`);
  }

  const notifier = new Notifier(db, options.replica);
  const changes = new Subject<string | undefined>();
  const listening = notices(config).subscribe((notice) => {
    if (notice) jobs.wake(notice.queues);
    else jobs.poll();
    if (!notice) changes.next(undefined);
    else if (notice.from !== options.replica) for (const id of notice.tasks) changes.next(id);
  });
  return new SqlDatabase(
    {
      db,
      jobsOf: (agentId) => jobs.of(agentId),
      beforeCommit: async (transaction, writes) =>
        notifier.beforeCommit(transaction, writes, await jobs.insert(transaction, writes)),
      afterCommit: (writes) => notifier.afterCommit(writes),
      isDataError: (error) => error instanceof pg.DatabaseError && DATA_ERROR.test(error.code ?? ""),
      now: sql`(extract(epoch from clock_timestamp()) * 1000)::bigint`,
      watch: (changed) => changes.subscribe(changed),
      async close() {
        listening.unsubscribe();
        notifier.close();
        await jobs.close();
        await pool.end();
      },
    },
    options,
  );
}

/** Indexing a large table takes longer than a request's query may. */
async function migrateWithoutTimeout(config: pg.ClientConfig): Promise<void> {
  const pool = createPool({ ...config, query_timeout: undefined });
  // The older replicas are still at work, and lock the tables in either order.
  const delay = (error: pg.DatabaseError): Promise<void> =>
    error.code === DEADLOCK_DETECTED ? sleep(LOCK_RETRY_MS) : Promise.reject(error);
  try {
    await lastValueFrom(defer(() => migrate(kyselyOn(pool), "postgres")).pipe(retry({ count: 10, delay })));
  } finally {
    await pool.end();
  }
}

async function startJobs(db: Db, pool: pg.Pool, options: DatabaseOptions): Promise<PostgresJobs> {
  const { schema } = (await pool.query("select current_schema() as schema")).rows[0];
  const jobs = new PostgresJobs(db, { executeSql: (text, values) => pool.query(text, values) }, schema, options);
  try {
    await jobs.start();
    return jobs;
  } catch (error) {
    await jobs.close();
    throw error;
  }
}

/** In a narrower encoding, one caller's emoji would fail the commit that it shares with the writes of others. */
async function checkEncoding(pool: pg.Pool): Promise<void> {
  const encoding = (await pool.query("show server_encoding")).rows[0].server_encoding;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII")
    throw new Error(`its encoding is ${encoding}, and must be UTF8.`);
}

/** Two that create the same table at once collide, `if not exists` or not, and pg-boss's schema is no exception. */
async function oneReplicaAtATime<T>(pool: pg.Pool, work: () => Promise<T>): Promise<T> {
  const client = await pool.connect();
  try {
    while (!(await client.query("select pg_try_advisory_lock($1) as won", [MIGRATION_LOCK])).rows[0].won)
      await sleep(LOCK_RETRY_MS);
    return await work();
  } finally {
    // Closing the connection frees the lock.
    client.release(true);
  }
}

function createPool(config: pg.ClientConfig): pg.Pool {
  const pool = new pg.Pool({
    ...config,
    max: POOL_SIZE,
    // A replica that freezes in a transaction must not keep its tasks' rows locked. PgBouncer refuses this setting as
    // a startup parameter.
    onConnect: (client) => client.query(`set idle_in_transaction_session_timeout = ${QUERY_MS}`),
  });
  // A lost connection fails its next query. With no listener, the event would end the process as well.
  const ignore = (): void => {};
  return pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
}

function kyselyOn(pool: pg.Pool): Db {
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: discardingBroken(pool) }) });
}

/** Kysely would hand a connection back to the pool with a query that timed out still running on it. */
function discardingBroken(pool: pg.Pool): PostgresPool {
  return {
    options: pool.options,
    end: () => pool.end(),
    async connect() {
      const client = await pool.connect();
      let broken: unknown;
      async function query(text: string, values: unknown[]): Promise<pg.QueryResult> {
        if (broken) throw broken;
        return client.query(text, values).catch((error) => {
          broken = error;
          throw error;
        });
      }
      return { query, release: () => client.release(broken !== undefined) } as unknown as PostgresPoolClient;
    },
  };
}

function databaseLabel(url: string): string {
  const parsed = URL.parse(url);
  // An unescaped character in the password can shift it into any other part.
  if (!parsed || `${parsed.pathname}${parsed.search}${parsed.hash}`.includes("@")) return "the postgres:// URL";
  return `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
}
