import { noPostgres, startPostgres } from "../../test/support/postgres.ts";
import { race, turnsOn } from "../harness/load.ts";
import { Missing, type Run } from "../harness/run.ts";

/** Blocking turns on PostgreSQL, which syncs each commit. The CPU is the replicas', without the database's. */
export async function postgres(run: Run): Promise<void> {
  if (noPostgres) throw new Missing("PostgreSQL's initdb and pg_ctl were not found.");
  const server = await startPostgres({ fsync: true });
  run.defer(() => server.close());
  const alone = { taskStore: await server.createDatabase() };
  const shared = { taskStore: await server.createDatabase() };
  await race(
    run.rounds,
    new Map([
      ["One replica", turnsOn([await run.onBun("ours.ts", alone)])],
      ["Two replicas", turnsOn([await run.onBun("ours.ts", shared), await run.onBun("ours.ts", shared)])],
    ]),
  );
}
