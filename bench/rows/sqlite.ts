import { join } from "node:path";
import { ratio, report, show, table } from "../harness/figures.ts";
import { interleave, race, turnsOn } from "../harness/load.ts";
import { COUNTS_DISK_WRITES, type Program } from "../harness/program.ts";
import { Missing, type Run } from "../harness/run.ts";
import { CHUNKS, type Streamed, stream } from "./stream.ts";

const OURS = "Ours";
const SDK = "SDK database store";

function onSqlite(run: Run, program: string): Promise<Program> {
  return run.onBun(program, { taskStore: join(run.folder(), "tasks.db") });
}

/** A blocking turn. Both stores use a write-ahead log, and sync it at each commit. */
export async function sqlite(run: Run): Promise<void> {
  const cpu = await race(
    run.rounds,
    new Map([
      [OURS, turnsOn([await onSqlite(run, "ours.ts")])],
      [SDK, turnsOn([await onSqlite(run, "sdk-hono.ts")])],
    ]),
  );
  report("SDK over ours", ratio(cpu(SDK), cpu(OURS)), "×", { atLeast: 4 });
}

type Written = Streamed & { written: number };

async function writtenBy(run: Run, program: string, pause: number): Promise<Written> {
  const server = await onSqlite(run, program);
  const before = server.written();
  const streamed = await stream(server, CHUNKS, pause);
  const written = server.written() - before;
  await server.stop();
  if (written === 0) throw new Missing("this file system does not count the bytes that a process writes.");
  return { ...streamed, written };
}

/** What one stream sends to the disk, on a new database. One round: the SDK's takes gigabytes, and bytes hardly vary. */
export async function sqliteChunks(run: Run): Promise<void> {
  if (!COUNTS_DISK_WRITES) throw new Missing("only Linux says how many bytes a process has written.");
  const samples = await interleave(1, {
    "Ours, all at once": () => writtenBy(run, "ours.ts", 0),
    "Ours, 1 ms apart": () => writtenBy(run, "ours.ts", 1),
    "SDK, all at once": () => writtenBy(run, "sdk-hono.ts", 0),
  });
  const timesTask = (all: Written[]): number[] => all.map(({ written, taskBytes }) => written / taskBytes);
  table(
    ["", "written, MB", "task, MB", "written over task", "CPU, ms"],
    Object.entries(samples).map(([name, all]) => [
      name,
      show(all.map(({ written }) => written / 1e6)),
      show(all.map(({ taskBytes }) => taskBytes / 1e6)),
      show(timesTask(all), "×"),
      show(all.map(({ cpu }) => cpu)),
    ]),
  );
  report("Ours, written over the task's size", timesTask(samples["Ours, all at once"]), "×", { atMost: 5 });
}
