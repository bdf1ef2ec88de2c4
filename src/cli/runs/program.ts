import { type Command, InvalidArgumentError, Option } from "commander";
import { collect, importOption } from "../arguments.ts";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Gives ISO 8601. A date or time with no zone is in UTC, as those that `runs` prints are. */
function parseTime(text: string): string {
  const [, count, unit] = /^(\d{1,5})([smhd])$/.exec(text) ?? [];
  if (unit) return new Date(Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  // `Date` takes 30 February for a day in March.
  if (day && date.toJSON() && new Date(day).toJSON()?.startsWith(day)) return date.toISOString();
  throw new InvalidArgumentError(
    "Give a time such as 2026-03-01 or 2026-03-01T09:30Z, or an age such as 30m, 2h or 7d.",
  );
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= 100) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 100.");
}

function subcommand(runs: Command, usage: string, description: string): Command {
  const url = new Option("--url <url>", "a running server, which gets A2A_OPERATOR_TOKEN as the bearer token");
  return runs
    .command(usage)
    .description(description)
    .addOption(url.conflicts(["store", "by", "import"]))
    .option("--store <place>", "or its SQLite file or postgres:// URL, also while a server is using it")
    .option("--json", "print the result as JSON");
}

function act(runs: Command, usage: string, description: string): Command {
  const help = "with --store, who is recorded as doing it (default: your user name)";
  return subcommand(runs, usage, description).option("--by <name>", help);
}

export function addRuns(program: Command): void {
  const runs = program.command("runs").description("list, show, answer, retry and cancel runs");
  const states = ["running", "waiting", "completed", "failed", "canceled"];
  subcommand(runs, "list", "list the runs, the latest change first")
    .addOption(new Option("--state <state>", "only the runs in this state").choices(states))
    .addOption(new Option("--waits-for <whom>", "only those that need this answer").choices(["operator", "caller"]))
    .option("--caller <name>", "only this caller's runs")
    .option("--since <time>", "only those that last changed at or after a time, or within an age such as 2h", parseTime)
    .option("--until <time>", "only those that last changed before a time, or longer ago than an age", parseTime)
    .option("--limit <runs>", "how many to a page, up to 100 (default: 50)", parseLimit)
    .option("--after <token>", "the next page, as the page before names it")
    .action(async (options) => (await import("./list.ts")).list(options));
  subcommand(runs, "show <id>", "show a run's steps, questions and acts")
    .addOption(new Option("--step <path>", "only this step or item, with its values in full").conflicts("json"))
    .action(async (id, options) => (await import("./show.ts")).show(id, options));
  act(runs, "answer <id> [text...]", "answer a run's question; with no answer given, ask for it at the terminal")
    .option("--question <id>", "the question's id or step, if several are open")
    .option("-i, --input <field=value>", "set a field; the value is converted to its type (repeatable)", collect)
    .option("-d, --data <json>", "set fields from a JSON object, or from a file given as @path")
    .addOption(new Option("--decline", "refuse the question").conflicts(["input", "data"]))
    .action(async (id, words, options) => (await import("./answer.ts")).answer(id, words, options));
  act(runs, "retry <id>", "start a new run that takes over an ended run's finished steps")
    .option("--from <step>", "run this step again, and all that depends on it (default: the one that failed)")
    .option("--id <id>", "the new run's id (default: a random one)")
    .option(
      "--outputs <json>",
      'the outputs of steps that did take effect, as {"step": {"port": …}} or @path; for a function\'s step, {"step": {"result": …}}',
    )
    .option("--repeat-interrupted", "run the steps that were cut off again, though they may have taken effect")
    .addOption(importOption())
    .action(async (id, options) => (await import("./retry.ts")).retry(id, options));
  act(runs, "cancel <id>", "cancel a run, and the remote tasks that it waits for")
    .addOption(importOption())
    .action(async (id, options) => (await import("./cancel.ts")).cancel(id, options));
}
