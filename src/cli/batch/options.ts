import { type Command, InvalidArgumentError, Option } from "commander";
import { collect, parseConcurrency } from "../arguments.ts";

/** The options that mean nothing without another. */
export const NEEDS: Record<string, string[]> = {
  each: ["out"],
  out: ["each"],
  concurrency: ["each"],
  keep: ["each"],
  decimal: ["each"],
  batch: ["each", "store"],
  retryFailed: ["each", "store"],
  retryFrom: ["each", "store"],
  retryInterrupted: ["each", "store"],
  resume: ["store"],
};

function collectRowStep(text: string, earlier?: Map<number, string>): Map<number, string> {
  const [, row, step] = /^(\d+)=(.+)$/s.exec(text) ?? [];
  if (!step) throw new InvalidArgumentError("Give a row's number and a step, as in 7=order/charge.");
  if (earlier?.has(Number(row))) throw new InvalidArgumentError(`The row ${row} has a step already.`);
  return new Map(earlier).set(Number(row), step);
}

export function withBatchOptions(command: Command, needs = NEEDS): Command {
  const each = new Option("--each <rows>", "do it once for each row of a .csv, .tsv, .jsonl or .json file");
  return command
    .optionsGroup("Batches:")
    .addOption(each.conflicts(["file", "save", "task", "context", "resume"]))
    .option("--out <results>", "write each row, with its outputs and error, to this .csv, .tsv, .jsonl or .json file")
    .option("--concurrency <rows>", "how many rows run at once (default: 4)", parseConcurrency)
    .option("--keep <column>", "copy this column to the results, and give it to no port (repeatable)", collect)
    .addOption(new Option("--decimal <mark>", "the decimal mark of the file's numbers").choices([".", ","]))
    .option("--batch <name>", "keep this batch apart from others in the same store")
    .option("--retry-failed", "run the stored rows that failed again")
    .option(
      "--retry-from <row=step>",
      "run one failed row again from this step, with all that depends on it (repeatable)",
      collectRowStep,
    )
    .option("--retry-interrupted", "run the stored rows that were cut off again, though they may have taken effect")
    .hook("preAction", () => {
      const given = command.opts();
      const flagOf = (name: string) => command.options.find((option) => option.attributeName() === name)?.long;
      for (const name of Object.keys(given)) {
        const missing = needs[name]?.find((other) => given[other] === undefined);
        if (missing) command.error(`error: ${flagOf(name)} needs ${flagOf(missing)}`);
      }
    });
}
