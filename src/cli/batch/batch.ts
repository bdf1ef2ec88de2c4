import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { portsOf } from "../../util/binding/port-schema.ts";
import type { JsonObject } from "../../util/json.ts";
import { announceGrace, EXIT, exitSoon, interruption, UsageError } from "../exit.ts";
import { valuesOf } from "../inputs.ts";
import { note } from "../output.ts";
import { hasTerminal } from "../questions/input-lines.ts";
import { Terminal } from "../questions/terminal.ts";
import { RowBinder } from "./bind-rows.ts";
import type { AskForRow, BatchFlags, Job, RowRunner } from "./job.ts";
import { Mistakes } from "./mistakes.ts";
import { Progress } from "./progress.ts";
import { readTable } from "./read-table.ts";
import { checkOut, Results } from "./results.ts";
import type { Row, Table } from "./table.ts";
import { unstoredRows } from "./unstored-rows.ts";

/** Few enough for an agent with a rate limit, and for a person to check by hand after a crash. */
const DEFAULT_CONCURRENCY = 4;

export function refuseText(words: string[]): void {
  if (words.length > 0)
    throw new UsageError("With --each, the rows have the input. For one value in all, use --input.");
}

function checkRetriedRows({ rows }: Table, { each, retryFrom }: BatchFlags): void {
  if (!retryFrom) return;
  const unknown = new Set(retryFrom.keys());
  for (const [, { number }] of rows.entries()) unknown.delete(number);
  if (unknown.size > 0) throw new UsageError(`--retry-from: ${each} has no row ${[...unknown].join(" or ")}.`);
}

/** Checks that the store, if there is one, holds this batch or none. Gives the way to start running rows. */
async function prepareRunner(
  job: Job,
  table: Table,
  shared: JsonObject,
  flags: BatchFlags & { concurrency: number },
): Promise<(ask: AskForRow) => RowRunner | Promise<RowRunner>> {
  const { store, batch = "" } = flags;
  if (store === undefined) return (ask) => unstoredRows(job, ask);
  const { claimBatch, digestOf } = await import("./batch-record.ts");
  const { storedRows } = await import("./stored-rows.ts");
  const id = `batch-${digestOf(batch).slice(0, 16)}`;
  const runsId = await claimBatch(id, job, table, shared, { ...flags, store });
  return (ask) => storedRows(runsId, job, ask, { ...flags, store });
}

/** Checks the whole file, runs its rows, and writes the results. */
export async function runBatch(job: Job, flags: BatchFlags): Promise<void> {
  const { each, out, store, data, concurrency = DEFAULT_CONCURRENCY } = flags;
  checkOut(out, [each, ...job.files, ...(store ? [store] : []), ...(data?.startsWith("@") ? [data.slice(1)] : [])]);
  const shared = await valuesOf(flags, portsOf(job.ports.schema), job.ports.takesAny);
  const mistakes = new Mistakes(each);
  const table = await readTable(each, mistakes);
  const binder = new RowBinder(table, job.ports, shared, flags, mistakes);
  for (const line of binder.checkAll()) note(line);
  checkRetriedRows(table, flags);
  const openRunner = await prepareRunner(job, table, shared, { ...flags, concurrency });

  const signal = interruption();
  const interrupted = once(signal, "abort");
  const results = new Results(out, table, job.outputs, flags.decimal ? flags.decimal === "," : binder.hasDecimalComma);
  const progress = await Progress.start(table.rows.length);
  const terminal = new Terminal();
  const runner = await openRunner((index) => async (question, stop) => {
    // Rows ask in any order, so a pipe's lines could approve the wrong ones.
    if (!hasTerminal()) return undefined;
    const message = `Row ${table.rows.get(index)?.number}: ${question.message}`;
    progress.hide();
    return terminal.ask({ ...question, message }, stop).finally(() => progress.show());
  });
  const rows = table.rows.entries();
  const underWay = new Map<number, Row>();
  let isStopping = false;

  async function work(): Promise<void> {
    while (!signal.aborted && !isStopping) {
      const { done, value } = rows.next();
      if (done) return;
      const [index, row] = value;
      underWay.set(index, row);
      const result = await runner.run(index, job.inputOf(binder.valuesOf(row)), row.number);
      if (!underWay.has(index)) return;
      results.set(index, result);
      underWay.delete(index);
      progress.add(row.number, result);
      // Quick rows never wait for I/O, and Ctrl-C must be heard.
      await setImmediate();
    }
  }

  function finish(): void {
    process.off("exit", finish);
    for (const [index, { number }] of underWay) {
      results.set(index, runner.cutOff);
      progress.add(number, runner.cutOff);
    }
    underWay.clear();
    results.write();
    progress.end(flags);
  }

  // A second Ctrl-C ends the process at once, and the user must still learn which rows ran.
  process.on("exit", finish);
  try {
    await Promise.race([Promise.all(Array.from({ length: concurrency }, work)), interrupted]);
  } finally {
    isStopping = true;
    progress.hide();
    terminal.close();
    await runner.close().finally(signal.aborted ? announceGrace("rows") : undefined);
    // The rows that have just ended are still being recorded.
    await setImmediate();
    finish();
  }
  if (signal.aborted) {
    process.exitCode = EXIT.interrupted;
    exitSoon();
  } else if (progress.hasFailures) process.exitCode = EXIT.failed;
  else if (progress.hasUnanswered) process.exitCode = EXIT.waiting;
}
