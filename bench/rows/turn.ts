import { ratio, report } from "../harness/figures.ts";
import { type Contender, race, turnsOn } from "../harness/load.ts";
import type { Program } from "../harness/program.ts";
import { Missing, NODE_VERSION, type Run } from "../harness/run.ts";

const OURS = "Ours, Bun";
const BARE = "Bare Hono route, Bun";
const LEAST = "The SDK's codecs and the executor alone, Bun";
const HONO = "SDK, Hono, Bun";
const OURS_ON_NODE = `Ours, Node ${NODE_VERSION}`;
const EXPRESS = `SDK, Express, Node ${NODE_VERSION}`;
const PYTHON = "Python SDK, uvicorn";

/** A blocking echo turn, on every JavaScript server. */
export async function turn(run: Run): Promise<void> {
  const servers: Record<string, () => Promise<Program>> = {
    [OURS]: () => run.onBun("ours.ts"),
    [BARE]: () => run.onBun("bare-hono.ts"),
    [LEAST]: () => run.onBun("least-server.ts"),
    [HONO]: () => run.onBun("sdk-hono.ts"),
    [OURS_ON_NODE]: () => run.onNode("ours.ts"),
    [EXPRESS]: () => run.onNode("sdk-express.ts"),
  };
  const contenders = new Map<string, Contender>();
  for (const [name, start] of Object.entries(servers)) {
    try {
      contenders.set(name, turnsOn([await start()]));
    } catch (error) {
      if (!(error instanceof Missing)) throw error;
      console.log(`Skipped ${name}: ${error.message}`);
    }
  }
  const cpu = await race(run.rounds, contenders);
  report("SDK on Express over ours on Bun", ratio(cpu(EXPRESS), cpu(OURS)), "×", { atLeast: 10 });
  report("SDK on Hono over ours", ratio(cpu(HONO), cpu(OURS)), "×", { atLeast: 3 });
  report("Ours over the bare route", ratio(cpu(OURS), cpu(BARE)), "×", { atMost: 2.2 });
  report("SDK on Hono over its codecs and the executor", ratio(cpu(HONO), cpu(LEAST)), "×");
  report("SDK on Express over its codecs and the executor", ratio(cpu(EXPRESS), cpu(LEAST)), "×");
  report("SDK on Express over ours, both on Node", ratio(cpu(EXPRESS), cpu(OURS_ON_NODE)), "×", { atLeast: 5 });
}

/** The same turn, beside Python. */
export async function turnOnPython(run: Run): Promise<void> {
  const python = turnsOn([await run.onPython("sdk_uvicorn.py")]);
  const ours = turnsOn([await run.onBun("ours.ts")]);
  const cpu = await race(run.rounds, new Map(Object.entries({ [OURS]: ours, [PYTHON]: python })));
  report("Python SDK over ours on Bun", ratio(cpu(PYTHON), cpu(OURS)), "×");
}

/** The same turn from one caller, so that the server sleeps between requests and shares no work among them. */
export async function turnAlone(run: Run): Promise<void> {
  const programs = { [OURS]: "ours.ts", [BARE]: "bare-hono.ts", [HONO]: "sdk-hono.ts" };
  const contenders = new Map<string, Contender>();
  for (const [name, file] of Object.entries(programs)) contenders.set(name, turnsOn([await run.onBun(file)], 1));
  const cpu = await race(run.rounds, contenders);
  report("SDK on Hono over ours", ratio(cpu(HONO), cpu(OURS)), "×");
  report("Ours over the bare route", ratio(cpu(OURS), cpu(BARE)), "×");
}
