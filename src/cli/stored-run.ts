import { once } from "node:events";
import type { RunOutcome } from "../run/index.ts";
import { storageOf } from "../server/executor/stored-graph.ts";
import type { Run } from "../server/runs/run-view.ts";
import { resolverBeside } from "./agent-file.ts";
import { announceGrace, EXIT, exitSoon, interruption } from "./exit.ts";
import { note, printJson, TextPrinter } from "./output.ts";
import { attend } from "./questions/attend.ts";
import { Terminal } from "./questions/terminal.ts";
import { reportWaitingOutput } from "./questions/waiting-output.ts";
import { type Loaded, loadForResume, reportWaiting, resume, resumeCommand, type StoredRunFlags } from "./resume.ts";
import { inputOf, load, plainPortOf, printOutcome } from "./run.ts";
import { type CommandStore, openCommandStore } from "./store.ts";

async function storedOutcome(store: CommandStore, run: Run): Promise<RunOutcome> {
  if (run.output) return { type: "completed", output: run.output };
  if (run.state !== "completed") return { type: "failed", error: await store.errorOf(run) };
  return { type: "failed", error: new Error(`The run completed, but its output was not stored. ${run.unstored}`) };
}

/** `run --store`. Each run has a name of its own in the store, so that opening it resumes no other. */
export async function runStored(file: string | undefined, words: string[], options: StoredRunFlags): Promise<void> {
  const id = options.resume ?? crypto.randomUUID();
  const current = await (options.resume === undefined
    ? load(file as string, options)
    : loadForResume(file, words, id, options));
  const fresh = options.resume === undefined ? (current as Loaded) : undefined;
  const inputs = fresh && (await inputOf(fresh.runnable, words, options));
  const signal = interruption();
  const interrupted = once(signal, "abort").then(() => undefined);
  const terminal = new Terminal();
  const printer = new TextPrinter();
  let live: RunOutcome | undefined;
  const store = await openCommandStore({
    store: options.store,
    name: id,
    resolveFile: file === undefined ? undefined : resolverBeside(file),
    warned: current instanceof Error ? [] : current.runnable.warnings,
    onOutcome(outcome) {
      live = outcome.type === "completed" || outcome.type === "failed" ? outcome : undefined;
    },
  });
  let hasId = false;
  let stopAnnouncing: (() => void) | undefined;
  try {
    if (fresh) await store.runs.start(fresh.spec, inputs?.input, { id });
    const runnable = fresh?.runnable ?? (await resume(store, id, current));
    hasId = true;
    note(`Run ${id}`);
    const unstored = fresh && storageOf(fresh.spec).unstored;
    if (unstored) note(`The graph is not stored, so a resume reads ${file} again. ${unstored}`);
    const port = options.json || !runnable ? undefined : plainPortOf(runnable);
    const streaming =
      port === undefined
        ? undefined
        : store.runs.events(id).subscribe({
            next: (update) => update.type === "text" && printer[update.replaces ? "replace" : "append"](update.text),
            // `wait` reports the same error.
            error() {},
          });
    const attending = attend(store, id, (question, closed) => {
      printer.endLine();
      return terminal.ask(question, closed);
    });
    const run = await Promise.race([attending, interrupted]).finally(() => streaming?.unsubscribe());
    if (run?.endedAt) {
      await printOutcome(live ?? (await storedOutcome(store, run)), port, printer, options, id);
      return reportWaitingOutput(run.output ?? {}, fresh?.spec, run.input);
    }
    terminal.close();
    printer.endLine();
    const command = resumeCommand(file, id, options);
    if (run) return reportWaiting(run, command, options);
    note(`Interrupted. Resume the run with:\n  ${command}`);
    if (options.json) printJson({ runId: id, resume: command });
    process.exitCode = EXIT.interrupted;
    stopAnnouncing = announceGrace("steps");
  } catch (error) {
    throw hasId ? Object.assign(Object(error), { runId: id }) : error;
  } finally {
    await store.close().finally(stopAnnouncing);
    terminal.close();
    if (signal.aborted) exitSoon();
  }
}
