import { execSync } from "node:child_process";
import { Connection } from "../harness/connection.ts";
import { ratio, report, show, table } from "../harness/figures.ts";
import { interleave, sendTurns } from "../harness/load.ts";
import type { Program } from "../harness/program.ts";
import type { Run } from "../harness/run.ts";
import { messageBody } from "../harness/wire.ts";
import type { Memory } from "../programs/control.ts";
import { HOLD } from "../programs/script.ts";

/** Each round takes new processes and several full collections. */
const MAX_ROUNDS = 3;
const TURNS = 100_000;
/** Ten times what fills our store. */
const TURNS_BEFORE = 10_000;
/** As near to flat as can be told: 10 bytes a turn, less than any object. */
const FLAT_MB = 1;
const STREAM_COUNTS = [2000, 20_000];
/** Within the smallest backlog that a listening socket is commonly given. */
const OPENED_AT_ONCE = 100;
/** Files that a process has open besides its streams. */
const OTHER_FILES = 100;

async function growthOf(server: Program, work: () => Promise<unknown>, per: number): Promise<Memory> {
  const before = await server.memory();
  await work();
  const after = await server.memory();
  return { resident: (after.resident - before.resident) / per, heap: (after.heap - before.heap) / per };
}

const figure = (all: Memory[], kind: keyof Memory): number[] => all.map((sample) => sample[kind]);

function tabulate(unit: string, samples: Record<string, Memory[]>): void {
  table(
    ["", `resident, ${unit}`, `heap, ${unit}`],
    Object.entries(samples).map(([name, all]) => [name, show(figure(all, "resident")), show(figure(all, "heap"))]),
  );
}

async function growthOverTurns(server: Program): Promise<Memory> {
  const send = (count: number): Promise<unknown> => {
    let sent = 0;
    return sendTurns([server], () => sent++ < count);
  };
  await send(TURNS_BEFORE);
  return growthOf(server, () => send(TURNS), 1e6).finally(() => server.stop());
}

/** What 100,000 more turns leave behind. */
export async function memory(run: Run): Promise<void> {
  const samples = await interleave(Math.min(run.rounds, MAX_ROUNDS), {
    Ours: async () => growthOverTurns(await run.onBun("ours.ts")),
    "SDK in-memory store": async () => growthOverTurns(await run.onBun("sdk-hono.ts")),
  });
  tabulate("MB more", samples);
  report("Our heap's growth", figure(samples.Ours, "heap"), " MB", { atMost: FLAT_MB });
}

async function costOfStreams(server: Program, count: number): Promise<Memory> {
  const open: Connection[] = [];
  async function hold(): Promise<void> {
    const connection = await Connection.open(server.url);
    open.push(connection);
    await connection.postUntil(messageBody("SendStreamingMessage", HOLD), "TASK_STATE_WORKING");
  }
  async function holdAll(): Promise<void> {
    while (open.length < count)
      await Promise.all(Array.from({ length: Math.min(OPENED_AT_ONCE, count - open.length) }, hold));
  }
  try {
    const each = await growthOf(server, holdAll, count * 1000);
    if (!open.every((connection) => connection.isOpen)) throw new Error("The server closed a stream.");
    return each;
  } finally {
    await server.stop();
    for (const connection of open) connection.close();
  }
}

/** What each open stream holds, with a running turn of its own behind it. */
export async function openStreams(run: Run): Promise<void> {
  const fileLimit = Number(execSync("ulimit -Hn")) || Number.POSITIVE_INFINITY;
  for (const wanted of STREAM_COUNTS) {
    const count = Math.min(wanted, fileLimit - OTHER_FILES);
    console.log(`${count} streams${count < wanted ? `, not ${wanted}: a process may open ${fileLimit} files` : ""}`);
    const samples = await interleave(Math.min(run.rounds, MAX_ROUNDS), {
      Ours: async () => costOfStreams(await run.onBun("ours.ts", { limits: { concurrentTurns: count } }), count),
      "SDK, Hono": async () => costOfStreams(await run.onBun("sdk-hono.ts"), count),
    });
    tabulate("kB each", samples);
    const times = ratio(figure(samples.Ours, "resident"), figure(samples["SDK, Hono"], "resident"));
    report("Ours over the SDK's, resident", times, "×", { atMost: 1 });
  }
}
