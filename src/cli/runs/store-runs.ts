import { existsSync } from "node:fs";
import { AgentCard } from "@a2a-js/sdk";
import type { StoredJournal } from "../../run/index.ts";
import { RunExecutor } from "../../server/executor/executor.ts";
import { rootOf } from "../../server/executor/run-plan.ts";
import { serveDescriptor } from "../../server/executor/serve-descriptor.ts";
import { restoreDescriptor } from "../../server/executor/stored-descriptor.ts";
import { Lifecycle } from "../../server/lifecycle/index.ts";
import type { AnswerOptions } from "../../server/runs/answer.ts";
import { RunConflictError, RunNotFoundError } from "../../server/runs/errors.ts";
import type { Engine } from "../../server/runs/open-runs.ts";
import { runToJson, valuesFromJson } from "../../server/runs/run-json.ts";
import type { Run } from "../../server/runs/run-view.ts";
import { type RetryOptions, type RunFilter, Runs } from "../../server/runs/runs.ts";
import type { Logger } from "../../util/logger.ts";
import { messageOf } from "../../util/message-of.ts";
import { excerpt } from "../../util/printable.ts";
import { isDatabaseUrl } from "../command-line.ts";
import { UsageError } from "../exit.ts";
import { loadTasks } from "../load-tasks.ts";
import { note } from "../output.ts";
import { localUser } from "../questions/attend.ts";
import { COMMAND_PREFIX } from "../store.ts";
import type { OperatedRuns, PlaceFlags } from "./place.ts";

/** A graph's warnings are for whoever runs it. */
const logger: Logger = {
  debug() {},
  info() {},
  warn() {},
  error(message, { path, url, remoteTaskId, error } = {}) {
    const where = [path, url, remoteTaskId].filter(Boolean).join(" ");
    note([message, excerpt(where, 600), error !== undefined && messageOf(error)].filter(Boolean).join(": "));
  },
};

/** A batch keeps what it began with in a run that does nothing. */
const BATCH_RECORD = /^batch-[\da-f]{16}$/;

const bareExecutor = (): RunExecutor => new RunExecutor({ resolveFile: undefined, logger });

/** The runs of every agent in a database. It writes what it is told to, and leaves all the running to their owners. */
export class StoreRuns implements OperatedRuns {
  readonly #store: string;
  readonly #by: string;
  readonly #modules: string[] | undefined;

  constructor(store: string, { by = localUser(), import: modules }: PlaceFlags) {
    // Opening a mistyped path would make an empty store.
    if (!isDatabaseUrl(store) && !store.includes("://") && !existsSync(store))
      throw new UsageError(`There is no store at ${store}. Check --store.`);
    this.#store = store;
    this.#by = by;
    this.#modules = modules;
  }

  async list(filter?: RunFilter): ReturnType<OperatedRuns["list"]> {
    const page = await this.#open(({ runs }) => runs.list(filter));
    return { ...page, runs: page.runs.filter(({ id }) => !BATCH_RECORD.test(id)) };
  }

  get(id: string): Promise<Run> {
    return this.#open(({ runs }) => runs.get(id)).then(runToJson);
  }

  async answer(id: string, answer: AnswerOptions): Promise<Run> {
    const { agent } = await this.#find(id);
    return runToJson(await this.#open(({ runs }) => runs.answer(id, { ...answer, by: this.#by }), agent));
  }

  async retry(id: string, { id: newId = crypto.randomUUID(), outputs, ...rest }: RetryOptions = {}): Promise<Run> {
    const { agent, journal } = await this.#find(id);
    const executor = await this.#executorFor(id, agent, journal);
    const options = { ...rest, id: newId, outputs: valuesFromJson(outputs, "outputs"), by: this.#by } as RetryOptions;
    // `run --resume` opens the runs under one id, so that it resumes no other.
    const owner = agent.startsWith(COMMAND_PREFIX) ? COMMAND_PREFIX + newId : agent;
    return runToJson(await this.#open(({ runs }) => runs.retry(id, options), owner, executor));
  }

  async cancel(id: string): Promise<Run> {
    const { agent, journal } = await this.#find(id);
    const remotes = journal.steps.flatMap(({ remote, endedAt }) => (remote && !endedAt ? remote : []));
    // Once the run has ended, nothing else would cancel its remote tasks.
    const executor = remotes.length > 0 && journal.graph ? await this.#executorFor(id, agent, journal) : undefined;
    const run = await this.#open(({ runs }) => runs.cancel(id, { by: this.#by }), agent, executor);
    if (run.state === "canceled" && remotes.length > 0) {
      const how = executor
        ? "are asked to cancel, with the credentials in this command's environment"
        : "are left running, since the store does not have the graph that calls them";
      note(`Its remote tasks ${how}.`);
    }
    return runToJson(run);
  }

  /** Whether `run --store` started the run, so that no server will go on with it. */
  async isCommands(id: string): Promise<boolean> {
    return (await this.#find(id)).agent.startsWith(COMMAND_PREFIX);
  }

  /** Whether the run's graph has a File Loader, whose paths start at a folder that the store does not know. */
  async readsFiles(id: string): Promise<boolean> {
    return (await this.#find(id)).journal.graph?.json.includes('"FileLoaderTask"') === true;
  }

  #find(id: string): Promise<{ agent: string; journal: StoredJournal }> {
    return this.#open(async ({ lifecycle }) => {
      const control = await lifecycle.runControl();
      const agent = await control.agentOf(id);
      if (agent === undefined) throw new RunNotFoundError(id);
      return { agent, journal: await control.store.readJournal(id) };
    });
  }

  /** One that has the graph which the run began with. */
  async #executorFor(id: string, agent: string, journal: StoredJournal): Promise<RunExecutor> {
    if (!journal.graph) {
      const advice = agent.startsWith(`${COMMAND_PREFIX}batch-`)
        ? "It is a row of a batch, so use the batch's own command."
        : "If a server has the graph, use --url.";
      throw new RunConflictError(`This needs the graph of the run "${id}", which is not in the store. ${advice}`);
    }
    await loadTasks(this.#modules);
    try {
      const isServed = rootOf(journal)?.type === "served";
      const descriptor = isServed && restoreDescriptor(journal.graph.json);
      const executor = descriptor ? serveDescriptor(descriptor, { logger }).executor : bareExecutor();
      executor.planOf(id, journal);
      return executor;
    } catch (cause) {
      const advice = "Nothing has changed. Pass --import for tasks of your own, or use --url.";
      throw new UsageError(`The run's graph does not load here. ${messageOf(cause)}\n${advice}`, { cause });
    }
  }

  async #open<T>(work: (engine: Engine) => Promise<T>, agentId = "runs", executor = bareExecutor()): Promise<T> {
    const card = (): AgentCard => AgentCard.fromJSON({});
    const lifecycle = new Lifecycle({ taskStore: this.#store, agentId, executor, card, logger, isPassive: true });
    try {
      await lifecycle.ready();
      return await work({ runs: new Runs(lifecycle, executor, logger), lifecycle, executor });
    } finally {
      await lifecycle.close();
    }
  }
}
