import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fetchNode, NODE_VERSIONS } from "../../scripts/fetch-nodes.js";
import { pythonFor } from "../../scripts/python-peers.js";
import { Program } from "./program.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Several times what the slowest row takes on two cores. */
const ROW_LIMIT_MS = 10 * 60_000;

/** The machine lacks something, so what needs it is skipped. */
export class Missing extends Error {}

export interface RunOptions {
  rounds: number;
  /** Where each program on Bun leaves a CPU profile. */
  profile: string | undefined;
}

function need(what: string, find: () => string): string {
  try {
    return find();
  } catch (error) {
    throw new Missing(`${what} cannot be had (${(error as Error).message}).`);
  }
}

export const NODE_VERSION = NODE_VERSIONS.at(-1);
export const nodePath = (): string => need(`Node ${NODE_VERSION}`, () => fetchNode(NODE_VERSION));

/** One row's run. It owns the processes and files that the row makes. */
export class Run {
  readonly rounds: number;
  readonly #profile: string | undefined;
  readonly #cleanups: (() => unknown)[] = [];

  static async within(options: RunOptions, row: (run: Run) => Promise<void>): Promise<void> {
    const run = new Run(options);
    const overdue = Promise.withResolvers<never>();
    const timer = setTimeout(() => overdue.reject(new Error(`It took over ${ROW_LIMIT_MS / 1000} s.`)), ROW_LIMIT_MS);
    try {
      await Promise.race([row(run), overdue.promise]);
    } finally {
      clearTimeout(timer);
      for (const cleanup of run.#cleanups.reverse()) await cleanup();
    }
  }

  private constructor({ rounds, profile }: RunOptions) {
    this.rounds = rounds;
    this.#profile = profile;
  }

  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** A new folder on the checkout's disk: the system's temporary one may be in memory, where a sync costs nothing. */
  folder(): string {
    mkdirSync(join(ROOT, ".cache"), { recursive: true });
    const folder = mkdtempSync(join(ROOT, ".cache/bench-"));
    this.defer(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }

  onBun(program: string, settings: object = {}): Promise<Program> {
    const profiling = this.#profile ? ["--cpu-prof", `--cpu-prof-dir=${this.#profile}`] : [];
    return this.#start([process.execPath, ...profiling], program, settings);
  }

  async onNode(program: string, settings: object = {}): Promise<Program> {
    return this.#start([nodePath(), "--conditions=workglow-a2a-source", "--expose-gc"], program, settings);
  }

  async onPython(program: string): Promise<Program> {
    return this.#start([need("Python with a2a-sdk", () => pythonFor("1.0"))], program, {});
  }

  async #start(runtime: string[], file: string, settings: object): Promise<Program> {
    const program = new Program([...runtime, join(ROOT, "bench/programs", file), JSON.stringify(settings)]);
    this.defer(() => program.stop());
    await program.started();
    return program;
  }
}
