// The long fault run: bun bench/faults.ts [--seed 1] [--turns 2000] [--kills 10] [--idempotent]
import { parseArgs } from "node:util";
import { runFaults } from "../test/support/fault-run.ts";
import { noPostgres, startPostgres } from "../test/support/postgres.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    turns: { type: "string", default: "2000" },
    kills: { type: "string", default: "10" },
    idempotent: { type: "boolean", default: false },
  },
});

if (noPostgres) throw new Error("The fault run needs PostgreSQL: initdb and pg_ctl were not found.");
const postgres = await startPostgres({ fsync: true });
try {
  const { seed, turns, kills, idempotent } = values;
  const report = await runFaults(postgres, {
    seed: Number(seed),
    turns: Number(turns),
    kills: Number(kills),
    idempotent,
  });
  console.log(JSON.stringify(report, undefined, 2));
  process.exitCode = report.violations.length > 0 ? 1 : 0;
} finally {
  await postgres.close();
}
