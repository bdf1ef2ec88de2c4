import { existsSync } from "node:fs";
import { join } from "node:path";
import { noPostgres, startPostgres } from "../../test/support/postgres.ts";
import { ratio, record, report, type Series, show, table } from "../harness/figures.ts";
import { costOf, interleave } from "../harness/load.ts";
import { installPeers } from "../harness/peers.ts";
import { postgresCpu } from "../harness/postgres-cpu.ts";
import type { Program } from "../harness/program.ts";
import { Missing, type Run } from "../harness/run.ts";

const CHAIN = { steps: 10, lanes: 16 };
/**
 * In CPU, not on the clock: an engine that waits for its disk would otherwise be measured while it is being compiled.
 * Code that runs once a run is compiled last, after about this long.
 */
const WARM_UP_US = 10_000_000;
const SLICE_MS = 700;

/** For one step, in microseconds of CPU; and steps a second. */
interface Cost {
  cpu: number;
  databaseCpu: number;
  perSecond: number;
}

interface Engine {
  name: string;
  program: Program;
  steps: number;
  warmUpFor?: number;
}

type Figures = (name: string, figure: keyof Cost) => Series;
type NewStore = () => string | Promise<string>;

async function warmUp({ program, warmUpFor = WARM_UP_US }: Engine): Promise<void> {
  const warm = (await program.cpu()) + warmUpFor;
  while ((await program.cpu()) < warm) await program.work(SLICE_MS);
}

async function raceSteps(run: Run, engines: Engine[], databaseCpu?: () => number): Promise<Figures> {
  await Promise.all(engines.map(warmUp));
  async function measure({ program, steps }: Engine): Promise<Cost> {
    const before = databaseCpu?.() ?? 0;
    const { result: runs, cpu, seconds } = await costOf([program], () => program.work(SLICE_MS));
    const count = runs * steps;
    return { cpu: cpu / count, databaseCpu: ((databaseCpu?.() ?? 0) - before) / count, perSecond: count / seconds };
  }
  const measures = Object.fromEntries(engines.map((engine) => [engine.name, () => measure(engine)]));
  const costs = await interleave(run.rounds, measures);
  const of: Figures = (name, figure) => costs[name]?.map((cost) => cost[figure]) ?? [];
  table(
    ["", "CPU a step, µs", "steps a second", databaseCpu ? "the database's CPU, µs" : ""],
    engines.map(({ name }) => [
      name,
      show(of(name, "cpu")),
      show(of(name, "perSecond")),
      databaseCpu ? show(of(name, "databaseCpu")) : "",
    ]),
  );
  for (const { name } of engines) {
    record(`CPU, ${name}`, of(name, "cpu"), " µs");
    record(`Steps a second, ${name}`, of(name, "perSecond"), "");
    if (databaseCpu) record(`The database's CPU, ${name}`, of(name, "databaseCpu"), " µs");
  }
  return of;
}

function startOurs(run: Run, newStore: NewStore): Promise<Engine>[] {
  return (["Bun", "Node"] as const).flatMap((runtime) =>
    ["graph", "function"].map(async (form) => ({
      name: `Our ${form}, ${runtime}`,
      program: await run[`on${runtime}`]("our-steps.ts", { ...CHAIN, form, store: await newStore() }),
      steps: CHAIN.steps,
    })),
  );
}

function startPeers(run: Run, newStore: NewStore, names: string[]): Promise<Engine>[] {
  return names.map(async (name) => ({
    name: `${name}, Node`,
    program: await run.onNode(`../peers/${name.toLowerCase()}.ts`, { ...CHAIN, store: await newStore() }),
    steps: CHAIN.steps,
  }));
}

/** Races ours and the peers. Gives, for each of ours, a figure's ratio to that of the peer that is best at it. */
async function besidePeers(run: Run, newStore: NewStore, names: string[], databaseCpu?: () => number) {
  installPeers();
  const [ours, peers] = await Promise.all([
    Promise.all(startOurs(run, newStore)),
    Promise.all(startPeers(run, newStore, names)),
  ]);
  const of = await raceSteps(run, [...ours, ...peers], databaseCpu);
  const best = (figure: keyof Cost, choose: (...values: number[]) => number): Series =>
    Array.from({ length: run.rounds }, (_, round) =>
      choose(...peers.map(({ name }) => of(name, figure)[round] ?? Number.NaN)),
    );
  return ours.map(({ name }) => ({
    name,
    lessCpu: ratio(best("cpu", Math.min), of(name, "cpu")),
    moreSteps: ratio(of(name, "perSecond"), best("perSecond", Math.max)),
  }));
}

/** A chain of ten steps, each synced to a SQLite file before the next begins, with 16 runs at once. */
export async function stepsOnSqlite(run: Run): Promise<void> {
  const results = await besidePeers(run, () => join(run.folder(), "runs.db"), ["LangGraph", "Mastra"]);
  for (const { name, lessCpu } of results)
    report(`${name}: less CPU than the better peer`, lessCpu, "×", { atLeast: 4 });
}

/** The same on one PostgreSQL server, with a database for each. */
export async function stepsOnPostgres(run: Run): Promise<void> {
  if (noPostgres) throw new Missing("PostgreSQL's initdb and pg_ctl were not found.");
  if (!existsSync("/proc/self/stat")) throw new Missing("only Linux shows the database's CPU.");
  const server = await startPostgres({ fsync: true });
  run.defer(() => server.close());
  const databaseCpu = await postgresCpu(await server.createDatabase());
  const results = await besidePeers(run, () => server.createDatabase(), ["LangGraph", "DBOS"], databaseCpu);
  for (const { name, lessCpu, moreSteps } of results) {
    report(`${name}: less CPU than the better peer`, lessCpu, "×", { atLeast: 2 });
    report(`${name}: more steps a second`, moreSteps, "×", { atLeast: 1 });
  }
}

const SIZES = [
  { form: "graph", unit: "nodes", small: 20 },
  { form: "function", unit: "steps", small: 50 },
  { form: "map", unit: "items", small: 200 },
];

/** What a step costs in a run of ten times the size, one run at a time, on SQLite. */
export async function stepSize(run: Run): Promise<void> {
  const engines = SIZES.flatMap(({ form, unit, small }) =>
    [small, small * 10].map(async (steps) => ({
      name: `A ${form} of ${steps} ${unit}`,
      program: await run.onBun("our-steps.ts", { form, steps, lanes: 1, store: join(run.folder(), "runs.db") }),
      steps,
      // Only like is compared with like here, and a lone run mostly waits for the disk.
      warmUpFor: WARM_UP_US / 10,
    })),
  );
  const of = await raceSteps(run, await Promise.all(engines));
  for (const { form, unit, small } of SIZES) {
    const cpu = (steps: number): Series => of(`A ${form} of ${steps} ${unit}`, "cpu");
    report(`A ${form}'s step, at ten times the ${unit}`, ratio(cpu(small * 10), cpu(small)), "×", { atMost: 1.5 });
  }
}
