import { ratio, report } from "../harness/figures.ts";
import { type Contender, race, workOf } from "../harness/load.ts";
import type { Run } from "../harness/run.ts";

const CALLERS = { "Our client": "client-caller.ts", "Our node": "node-caller.ts", "SDK client": "sdk-caller.ts" };

/** The caller's CPU for one call, with `lanes` calls at once. The bare route's card offers no streaming, and ours does. */
export async function calls(run: Run, runtime: "Bun" | "Node", lanes: number): Promise<void> {
  const agents = { blocking: await run.onBun("bare-hono.ts"), streamed: await run.onBun("ours.ts") };
  const contenders = new Map<string, Contender>();
  for (const [mode, { url: agentUrl }] of Object.entries(agents)) {
    for (const [name, file] of Object.entries(CALLERS))
      contenders.set(`${name}, ${mode}`, workOf(await run[`on${runtime}`](file, { agentUrl, lanes })));
  }
  const cpu = await race(run.rounds, contenders);
  for (const mode of Object.keys(agents)) {
    const sdk = cpu(`SDK client, ${mode}`);
    report(`Our client over the SDK's, ${mode}`, ratio(cpu(`Our client, ${mode}`), sdk), "×", { atMost: 1.2 });
    report(`Our node over the SDK's client, ${mode}`, ratio(cpu(`Our node, ${mode}`), sdk), "×", { atMost: 2 });
  }
}

/** What a blocking call costs on Bun in the parts that ours cannot do without. */
export async function callFloor(run: Run): Promise<void> {
  const { url: agentUrl } = await run.onBun("bare-hono.ts");
  const programs = {
    "SDK client": await run.onBun("sdk-caller.ts", { agentUrl }),
    "SDK client in a bare node": await run.onBun("sdk-caller.ts", { agentUrl, inNode: true }),
    "A bare request by node:http": await run.onBun("bare-caller.ts", { agentUrl }),
  };
  const cpu = await race(run.rounds, new Map(Object.entries(programs).map(([name, one]) => [name, workOf(one)])));
  for (const name of ["SDK client in a bare node", "A bare request by node:http"])
    report(`${name} over the SDK's client`, ratio(cpu(name), cpu("SDK client")), "×");
}
