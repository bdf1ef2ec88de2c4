import { type RawBuilder, sql } from "kysely";
import { Subject } from "rxjs";
import { ANY_REPLICA } from "../../task-log/entry.ts";
import type { Abandoned, Database, DatabaseOptions, DurableStore, JobQueue } from "../store.ts";
import { keyOf } from "./codec.ts";
import { GroupCommit, type GroupCommitOptions } from "./group-commit.ts";
import type { Db } from "./schema.ts";
import { prune } from "./sql-prune.ts";
import { type Connection, SqlStore } from "./sql-store.ts";

/** A failed write that is still wanted is tried again within this time. */
const RETRIED_WITHIN_MS = 1500;

/** What differs between SQLite and PostgreSQL. */
export interface Backend
  extends Pick<GroupCommitOptions, "db" | "beforeCommit" | "afterCommit" | "isRolledBack" | "isDataError"> {
  jobsOf?(agentId: string): JobQueue;
  /** The database's own clock in milliseconds, since those of the replicas may differ. */
  readonly now: RawBuilder<number>;
  /** Whether a replica that has not timed out yet is known to be dead all the same. */
  isDead?(replica: { id: string; pid: number }): boolean;
  checkSpace?(): Error | undefined;
  watch(changed: (taskId?: string) => void): void;
  close(): Promise<void>;
}

/** What the agents of one server share in a SQL database. */
export class SqlDatabase implements Database, Connection {
  readonly db: Db;
  readonly commits: GroupCommit;
  readonly changes = new Subject<string | undefined>();
  readonly #backend: Backend;
  readonly #options: DatabaseOptions;
  /** The agents' ids, as the column `agent` has them. */
  readonly #agents: string[];
  #heartbeatFailed = false;

  constructor(backend: Backend, options: DatabaseOptions) {
    this.db = backend.db;
    this.commits = new GroupCommit({ ...backend, replica: options.replica });
    this.#backend = backend;
    this.#options = options;
    this.#agents = options.agentIds.map(keyOf);
    backend.watch((taskId) => this.changes.next(taskId));
  }

  storeOf(agentId: string): DurableStore {
    return new SqlStore(this, agentId, this.#backend.jobsOf?.(agentId), this.#options.readsAllAgents);
  }

  get failing(): boolean {
    // A heartbeat needs no new room, so its success says nothing of a commit.
    return this.#heartbeatFailed || this.commits.failure !== undefined;
  }

  checkSpace(): Error | undefined {
    return this.#backend.checkSpace?.();
  }

  async heartbeat(): Promise<void> {
    const seen = { alive_until: sql<number>`${this.#backend.now} + ${this.#options.replicaTimeout}` };
    try {
      // Lets the writes that wait use any room that has been freed.
      this.checkSpace();
      await this.db
        .insertInto("a2a_replicas")
        .values({ id: this.#options.replica, pid: process.pid, ...seen })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(seen))
        .execute();
      this.#heartbeatFailed = false;
    } catch (error) {
      this.#heartbeatFailed = true;
      throw error;
    }
  }

  async abandoned(): Promise<Abandoned[]> {
    const { replica } = this.#options;
    const silent = sql<boolean>`alive_until < ${this.#backend.now}`;
    const replicas = await this.db
      .selectFrom("a2a_replicas")
      .select(["id", "pid", silent.as("silent")])
      .execute();
    const dead = replicas.filter((row) => row.id !== replica && (row.silent || this.#backend.isDead?.(row)));
    for (const { id } of dead) await this.db.deleteFrom("a2a_replicas").where("id", "=", id).execute();
    // Work that is offered to any replica has a job, on PostgreSQL.
    const orphaned = (column: "runner" | "courier"): RawBuilder<string | null> => {
      const holder = sql.ref(column);
      const offered = this.#backend.jobsOf ? ANY_REPLICA : replica;
      return sql`case when ${holder} not in (${replica}, ${offered}) and ${holder} not in (select id from a2a_replicas) then ${holder} end`;
    };
    const rows = await this.db
      .selectFrom("a2a_tasks")
      .select(["id", "agent", orphaned("runner").as("runner"), orphaned("courier").as("courier")])
      .where("agent", "in", this.#agents)
      .where(sql<boolean>`(runner is not null or courier is not null)`)
      .where(sql<boolean>`coalesce(${orphaned("runner")}, ${orphaned("courier")}) is not null`)
      .execute();
    return rows.map(({ id, agent, runner, courier }) => ({
      id,
      agentId: this.#idOf(agent),
      runner: runner ?? undefined,
      courier: courier ?? undefined,
    }));
  }

  async agentsDue(now: number): Promise<string[]> {
    // One look at the index for each agent, however many of its runs are due.
    const { rows } = await sql<{ agent: string }>`
      with served (agent) as (values ${sql.join(this.#agents.map((agent) => sql`(${agent})`))})
      select agent from served
      where (select 1 from "a2a_tasks" where agent = served.agent and "wake_at" <= ${now} limit 1) = 1`.execute(
      this.db,
    );
    return rows.map(({ agent }) => this.#idOf(agent));
  }

  prune(before: number): Promise<void> {
    return prune(this.db, this.#agents, Math.floor(before));
  }

  async ping(): Promise<void> {
    const { failure } = this.commits;
    const error = failure && Date.now() - failure.at < RETRIED_WITHIN_MS ? failure.error : this.checkSpace();
    if (error) throw error;
    await (this.failing ? this.heartbeat() : this.db.selectFrom("a2a_schema").select("version").execute());
  }

  async close(): Promise<void> {
    // Lets others take over at once. If the database is down, they do so when this replica times out.
    await this.db
      .deleteFrom("a2a_replicas")
      .where("id", "=", this.#options.replica)
      .execute()
      .catch(() => {});
    await this.#backend.close();
  }

  #idOf(agent: string): string {
    return this.#options.agentIds[this.#agents.indexOf(agent)] as string;
  }
}
