// Measures this package beside its peers: bun run bench [ROW…] [--runs N] [--rounds N] [--profile FOLDER]
import { cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { reportRuns } from "./harness/figures.ts";
import { Missing, Run } from "./harness/run.ts";
import { callFloor, calls } from "./rows/call.ts";
import { chain } from "./rows/chain.ts";
import { crowd } from "./rows/crowd.ts";
import { graphSize } from "./rows/graph-size.ts";
import { list } from "./rows/list.ts";
import { memory, openStreams } from "./rows/memory.ts";
import { parked } from "./rows/parked.ts";
import { postgres } from "./rows/postgres.ts";
import { postgresWrites } from "./rows/postgres-writes.ts";
import { savedTask } from "./rows/saved-task.ts";
import { sqlite, sqliteChunks } from "./rows/sqlite.ts";
import { startup } from "./rows/startup.ts";
import { stepSize, stepsOnPostgres, stepsOnSqlite } from "./rows/steps.ts";
import { burst, chunks } from "./rows/stream.ts";
import { turn, turnAlone, turnOnPython } from "./rows/turn.ts";

const ROWS = new Map<string, (run: Run) => Promise<void>>([
  ["step-sqlite", stepsOnSqlite],
  ["step-postgres", stepsOnPostgres],
  ["step-size", stepSize],
  ["postgres-writes", postgresWrites],
  ["turn", turn],
  ["turn-alone", turnAlone],
  ["turn-python", turnOnPython],
  ["saved-task", savedTask],
  ["graph-size", graphSize],
  ["chunks", chunks],
  ["burst", burst],
  ["sqlite", sqlite],
  ["sqlite-chunks", sqliteChunks],
  ["call", (run) => calls(run, "Bun", 1)],
  ["call-node", (run) => calls(run, "Node", 1)],
  ["calls", (run) => calls(run, "Bun", 32)],
  ["calls-node", (run) => calls(run, "Node", 32)],
  ["call-floor", callFloor],
  ["memory", memory],
  ["open-streams", openStreams],
  ["chain", chain],
  ["crowd", crowd],
  ["list", list],
  ["postgres", postgres],
  ["parked", parked],
  ["startup", startup],
]);

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "1" },
    rounds: { type: "string", default: "7" },
    profile: { type: "string" },
  },
});
const [runs, rounds] = [Number(values.runs), Number(values.rounds)];
if (
  ![runs, rounds].every((count) => Number.isInteger(count) && count > 0) ||
  positionals.some((name) => !ROWS.has(name))
) {
  console.error(
    `Usage: bun run bench [ROW…] [--runs N] [--rounds N] [--profile FOLDER]\nRows: ${[...ROWS.keys()].join(", ")}`,
  );
  process.exit(2);
}

const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}; Bun ${process.versions.bun}; load ${loadavg()[0]?.toFixed(2)}`);
console.log("Each figure is the median of its rounds, with the least and the greatest in brackets.");

for (const [name, row] of ROWS) {
  if (positionals.length > 0 && !positionals.includes(name)) continue;
  try {
    // Each run has new processes, since two processes of one program are not compiled alike.
    for (let run = 1; run <= runs; run++) {
      console.log(`\n## ${name}${runs > 1 ? `, run ${run}` : ""}`);
      await Run.within({ rounds, profile: values.profile }, row);
    }
  } catch (error) {
    if (error instanceof Missing) console.log(`Skipped ${name}: ${error.message}`);
    else {
      console.error(`Failed ${name}:`, error);
      process.exitCode = 1;
    }
  }
  reportRuns(`\n## ${name}: the median of the runs, with their range`);
}
// A row that ran out of time may have left requests waiting.
process.exit();
