import { AgentCard } from "@a2a-js/sdk";
import { z } from "zod";
import { registerA2ATasks } from "../../tasks/register.ts";
import { checkShape } from "../../util/check-shape.ts";
import type { ResolveFile } from "../../util/descriptor.ts";
import { hasMethods } from "../../util/json.ts";
import type { Logger } from "../../util/logger.ts";
import type { Foreground } from "../executor/drive.ts";
import { RunExecutor } from "../executor/executor.ts";
import { jsonLogger } from "../json-logger.ts";
import { LIFECYCLE_SETTINGS, Lifecycle, type LifecycleSettings } from "../lifecycle/index.ts";
import { type OnQuestion, operatorsTold } from "./questions.ts";
import { Runs } from "./runs.ts";

/**
 * Where runs are kept, and who hears of their questions.
 *
 * @example const options: OpenRunsOptions = { store: "runs.db", name: "expenses" };
 */
export interface OpenRunsOptions extends Pick<LifecycleSettings, "retention" | "limits"> {
  /** A SQLite file's path, a `postgres://` URL or a `BoundedTaskStore`. By default, runs are kept in memory. */
  store?: LifecycleSettings["taskStore"];
  /** Keeps these runs apart from others in the database: `runs` by default. A served agent's are under its `id`. */
  name?: string;
  /** Turns each path that a File Loader is given into the one to read. */
  resolveFile?: ResolveFile;
  /** Called at least once for each question to an operator. If it throws, it is called again later. */
  onQuestion?: OnQuestion;
  logger?: Logger;
}

const optionsSchema = z.strictObject({
  store: LIFECYCLE_SETTINGS.taskStore,
  retention: LIFECYCLE_SETTINGS.retention,
  limits: LIFECYCLE_SETTINGS.limits,
  name: z.string().min(1).default("runs"),
  resolveFile: z.custom<ResolveFile>((value) => typeof value === "function", "must be a function.").optional(),
  onQuestion: z.custom<OnQuestion>((value) => typeof value === "function", "must be a function.").optional(),
  logger: z
    .custom<Logger>(hasMethods("debug", "info", "warn", "error"), "must have debug, info, warn and error.")
    .optional(),
});

/**
 * Runs graphs durably, with no HTTP. Opening a database resumes the runs that it holds.
 *
 * @example
 * const runs = await openRuns({ store: "runs.db" });
 * const { id } = await runs.start(graph, { amount: 20 }, { id: "expense-17" });
 * console.log((await runs.wait(id)).output);
 */
export async function openRuns(options: OpenRunsOptions = {}): Promise<Runs> {
  return (await openEngine(options)).runs;
}

export interface Engine {
  runs: Runs;
  lifecycle: Lifecycle;
  executor: RunExecutor;
}

/** The same, with the parts that the command reads. */
export async function openEngine(options: OpenRunsOptions, foreground?: Foreground): Promise<Engine> {
  const {
    store,
    name,
    resolveFile,
    onQuestion,
    logger = jsonLogger(),
    ...settings
  } = checkShape(optionsSchema, options, "The options");
  registerA2ATasks();
  const executor = new RunExecutor({
    resolveFile,
    logger,
    foreground,
    operators: operatorsTold(onQuestion && ((question) => onQuestion(question))),
  });
  const card = AgentCard.fromJSON({});
  const lifecycle = new Lifecycle({ ...settings, taskStore: store, agentId: name, executor, card: () => card, logger });
  try {
    await lifecycle.ready();
    await lifecycle.runControl();
  } catch (error) {
    await lifecycle.close();
    throw error;
  }
  return { runs: new Runs(lifecycle, executor, logger), lifecycle, executor };
}
