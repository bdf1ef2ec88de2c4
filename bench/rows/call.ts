import { ratio, report } from "../harness/figures.ts";
import { type Contender, race, workOf } from "../harness/load.ts";
import type { Run } from "../harness/run.ts";

/** The caller's CPU for one call, made one at a time. The bare route's card offers no streaming, and ours does. */
export async function call(run: Run): Promise<void> {
  const agents = { blocking: await run.onBun("bare-hono.ts"), streamed: await run.onBun("ours.ts") };
  const contenders = new Map<string, Contender>();
  for (const [mode, { url: agentUrl }] of Object.entries(agents)) {
    contenders.set(`Our node, ${mode}`, workOf(await run.onBun("node-caller.ts", { agentUrl })));
    contenders.set(`SDK client, ${mode}`, workOf(await run.onBun("sdk-caller.ts", { agentUrl })));
    contenders.set(
      `SDK client in a bare node, ${mode}`,
      workOf(await run.onBun("sdk-caller.ts", { agentUrl, inNode: true })),
    );
  }
  const cpu = await race(run.rounds, contenders);
  for (const mode of Object.keys(agents)) {
    const times = ratio(cpu(`Our node, ${mode}`), cpu(`SDK client, ${mode}`));
    report(`Our node over the SDK's client, ${mode}`, times, "×", { atMost: 1.5 });
    const floor = ratio(cpu(`SDK client in a bare node, ${mode}`), cpu(`SDK client, ${mode}`));
    report(`The SDK's client in a bare node over the same alone, ${mode}`, floor, "×");
  }
}
