import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import manifest from "../../package.json" with { type: "json" };
import { record, show, table } from "../harness/figures.ts";
import { interleave } from "../harness/load.ts";
import { Missing, NODE_VERSION, nodePath, ROOT, type Run } from "../harness/run.ts";

const COMMAND = "bin/workglow-a2a.js";
const EXPORTS = Object.keys(manifest.exports).filter((path) => !path.endsWith(".json"));

/** The large packages that `./server` cannot start without. */
const NEEDED = ["@a2a-js/sdk/server", "@workglow/task-graph", "@opentelemetry/api", "hono", "rxjs", "zod"];

function importing(...names: string[]): string[] {
  return ["--input-type=module", "--eval", `${names.map((name) => `import "${name}";`).join("")} console.log("ready")`];
}

/** Each start, by name: its arguments, and what it prints once it is up. */
const STARTS: [name: string, args: string[], ready: string][] = [
  ["The runtime alone", importing("node:os"), "ready"],
  ["The six packages that ./server needs", importing(...NEEDED), "ready"],
  ...EXPORTS.map((path): (typeof STARTS)[number] => [
    `import ${path}`,
    importing(manifest.name + path.slice(1)),
    "ready",
  ]),
  ["workglow-a2a --version", [COMMAND, "--version"], manifest.version],
  [
    "workglow-a2a serve",
    [COMMAND, "serve", "examples/currency/agent.json", "--port", "0", "--no-auth"],
    "agent-card.json",
  ],
];

async function timeUntil(runtime: string, args: string[], ready: string): Promise<number> {
  const started = performance.now();
  const child = spawn(runtime, args, { cwd: ROOT, stdio: ["ignore", "pipe", "ignore"] });
  const closed = once(child, "close");
  try {
    for await (const line of createInterface(child.stdout))
      if (line.includes(ready)) return performance.now() - started;
    throw new Error(`It ended without printing "${ready}": ${child.spawnargs.join(" ")}`);
  } finally {
    child.kill("SIGKILL");
    await closed;
  }
}

/** Bun runs the source, and Node the build. */
function runtimes(): Record<string, string> {
  try {
    const node = nodePath();
    execFileSync(process.execPath, ["scripts/build.js"], { cwd: ROOT, stdio: "pipe" });
    return { Bun: process.execPath, [`Node ${NODE_VERSION}`]: node };
  } catch (error) {
    if (!(error instanceof Missing)) throw error;
    console.log(`Skipped Node: ${error.message}`);
    return { Bun: process.execPath };
  }
}

/** From starting a process until it has imported an export, or until the command has done its part. */
export async function startup(run: Run): Promise<void> {
  const found = runtimes();
  const columns: Record<string, number[]>[] = [];
  for (const [label, runtime] of Object.entries(found)) {
    const measures = Object.fromEntries(
      STARTS.map(([name, args, ready]) => [name, () => timeUntil(runtime, args, ready)]),
    );
    // Fills the file cache, and Bun's cache of compiled source.
    await interleave(1, measures);
    const times = await interleave(run.rounds, measures);
    for (const [name, series] of Object.entries(times)) record(`${name}, ${label}`, series, " ms");
    columns.push(times);
  }
  table(
    ["", ...Object.keys(found).map((name) => `${name}, ms`)],
    STARTS.map(([name]) => [name, ...columns.map((times) => show(times[name] ?? []))]),
  );
}
