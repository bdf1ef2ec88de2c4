import { ratio, report } from "../harness/figures.ts";
import { race, turnsOn, workOf } from "../harness/load.ts";
import type { Run } from "../harness/run.ts";

const SAVED = "Turn of a saved task";
const EXECUTOR = "Turn of the echo executor";
const BOTH = "Turn of an executor that runs the task";
const ALONE = "Workglow's own load and run";

/** What serving a saved task adds to the two parts that it cannot do without. */
export async function savedTask(run: Run): Promise<void> {
  const cpu = await race(
    run.rounds,
    new Map([
      [SAVED, turnsOn([await run.onBun("ours.ts", { saved: { task: { type: "EchoTask" } } })])],
      [EXECUTOR, turnsOn([await run.onBun("ours.ts")])],
      [BOTH, turnsOn([await run.onBun("ours.ts", { runsTask: true })])],
      [ALONE, workOf(await run.onBun("workglow-alone.ts"))],
    ]),
  );
  const parts = cpu(EXECUTOR).map((turn, round) => turn + (cpu(ALONE)[round] ?? Number.NaN));
  report("The saved task over the two parts, each measured alone", ratio(cpu(SAVED), parts), "×", { atMost: 1.25 });
  // Alone, Workglow has the processor's caches to itself.
  report("The saved task over the two parts in one process", ratio(cpu(SAVED), cpu(BOTH)), "×", { atMost: 1.25 });
}
