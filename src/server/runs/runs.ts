import { Message, Role } from "@a2a-js/sdk";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import deepEqual from "fast-deep-equal/es6/index.js";
import { concatMap, defer, type Observable } from "rxjs";
import { uuidv7 } from "uuidv7";
import { z } from "zod";
import { type Inputs, ROOT_PATH, type StoredJournal } from "../../run/index.ts";
import { PartBindingError } from "../../util/binding/binding-error.ts";
import { checkShape, suggestName } from "../../util/check-shape.ts";
import { type DefinedAgent, isDefinedAgent, type SkillsOf } from "../../util/defined-agent.ts";
import type { CheckedDescriptor } from "../../util/descriptor.ts";
import { ConfigError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { assertNoLiteralSecrets } from "../../util/literal-secrets.ts";
import type { Logger } from "../../util/logger.ts";
import { messageOf } from "../../util/message-of.ts";
import { excerpt } from "../../util/printable.ts";
import type { Live, SavedGraph } from "../../util/saved-graph.ts";
import type { RunExecutor } from "../executor/executor.ts";
import { firstJournal } from "../executor/run-plan.ts";
import type { Lifecycle, RunControl } from "../lifecycle/index.ts";
import type { Head } from "../task-log/head.ts";
import { type AnswerOptions, answerQuestion } from "./answer.ts";
import { RunNotFoundError } from "./errors.ts";
import { withGivenOutputs } from "./given-outputs.ts";
import { Inspector } from "./inspect/inspector.ts";
import type { RunOutline, StepFilter, StepList, StepValues } from "./inspect/types.ts";
import { listRuns, type RunFilter, type RunList } from "./list-runs.ts";
import { withRetryAct } from "./retry-receipt.ts";
import { type RunUpdate, updatesOf } from "./run-updates.ts";
import { HOST_OWNER, type Run, stateOf, viewOfRun } from "./run-view.ts";
import { type RetryOptions, startRetry } from "./start-retry.ts";
import { readRun, storeRun } from "./stored-run.ts";

export type { ListedRun, RunFilter, RunList } from "./list-runs.ts";
export type { RetryOptions } from "./start-retry.ts";

/**
 * A new run's id, and the outputs that are given to it.
 *
 * @example const options: StartOptions = { id: "test-1", outputs: { pay: { receipt: "R-1" } } };
 */
export interface StartOptions {
  /** A UUID by default. */
  id?: string;
  /** Runs with the same one carry on each other's conversations with agents and models. By default it is the `id`. */
  contextId?: string;
  /** For a test: by path, the output of a node, or `{ result }` for a function's step. `a/pay` is every `a[n]/pay`. */
  outputs?: Record<string, JsonObject>;
}

const runId = z
  .string()
  .regex(/^[\w.:@=+-]{1,200}$/, "must be 1 to 200 letters, digits and marks of _ . : @ = + -")
  .refine((id) => !/^\.\.?$/.test(id), "cannot be part of a URL's path");
const cancelOptions = z.strictObject({ by: z.string().max(1000).optional() });
const outputsByPath = z.record(z.string(), z.record(z.string(), z.unknown())).default({});
const startOptions = z.strictObject({
  id: runId.optional(),
  contextId: runId.optional(),
  skill: z.string().optional(),
  outputs: outputsByPath,
});
const retryOptions = cancelOptions.extend({
  id: runId.optional(),
  from: z.string().optional(),
  outputs: outputsByPath,
  repeatInterrupted: z.boolean().optional(),
});

function checkInput({ open, withheld, takesAny }: Inputs, input: JsonObject): void {
  const known = [...open.keys(), ...withheld.keys()];
  const stray = Object.keys(input).find((name) => input[name] !== undefined && !known.includes(name));
  if (stray !== undefined && !takesAny) {
    throw new PartBindingError(`The graph has no port "${excerpt(stray, 60)}". ${suggestName(stray, known)}`, stray);
  }
  const [missing] =
    [...open].find(([name, port]) => port.required && !("default" in port.schema) && input[name] === undefined) ?? [];
  if (missing) throw new PartBindingError(`The required port "${missing}" is missing.`, missing);
  assertNoLiteralSecrets(Object.fromEntries(Object.entries(input).filter(([name]) => withheld.has(name))));
}

/**
 * Starts, reads and ends runs. Each run is a task of the lifecycle, so it is stored, resumed and parked like one.
 *
 * @example const runs: Runs = await openRuns({ store: "runs.db" });
 */
export class Runs {
  readonly #lifecycle: Lifecycle;
  readonly #executor: RunExecutor | undefined;
  readonly #logger: Logger;
  readonly #agent: string | undefined;
  readonly #inspector = new Inspector(() => this.#control());

  /** One page of the runs of several. Each run gets its key in `byAgent` as its `agent`. */
  static async listAll(
    byAgent: ReadonlyMap<string, Runs>,
    filter: RunFilter,
    includes?: (id: string) => boolean,
  ): Promise<RunList> {
    const sources = [...byAgent].map(async ([agent, runs]) => ({ agent, control: await runs.#control() }));
    return listRuns(await Promise.all(sources), filter, includes);
  }

  static async has(runs: Runs, id: string): Promise<boolean> {
    return (await (await runs.#control()).read(id)) !== undefined;
  }

  /** Each run names `agent`, if it is given. */
  constructor(lifecycle: Lifecycle, executor: RunExecutor | undefined, logger: Logger, agent?: string) {
    this.#agent = agent;
    this.#logger = logger;
    this.#lifecycle = lifecycle;
    this.#executor = executor;
  }

  /**
   * Stores a run, and starts it. If a run with this `id` exists, you get that run, and nothing new starts.
   *
   * @example const { id } = await runs.start(graph, { amount: 20 }, { id: "expense-17" });
   */
  start(graph: SavedGraph | Live | CheckedDescriptor, input?: JsonObject, options?: StartOptions): Promise<Run>;
  /**
   * The same for a defined agent. `skill` is its first by default.
   *
   * @example const { id } = await runs.start(refunds, { order: "A-17", amount: 20 });
   */
  start<Agent extends DefinedAgent, Skill extends keyof SkillsOf<Agent> = keyof SkillsOf<Agent>>(
    agent: Agent,
    input: NoInfer<SkillsOf<Agent>[Skill]["input"]>,
    options?: StartOptions & { skill?: Skill },
  ): Promise<Run>;
  async start(
    graph: SavedGraph | Live | DefinedAgent | CheckedDescriptor,
    given: unknown = {},
    options: object = {},
  ): Promise<Run> {
    const input = given as JsonObject;
    const { id: chosenId, skill, outputs, ...checked } = checkShape(startOptions, options, "The options");
    // Ids in time order keep the runs under way on the same few pages of each index, so a commit writes far fewer.
    const id = chosenId ?? uuidv7();
    const { contextId = id } = checked;
    const { direct } = this.#needExecutor();
    const { runnable, stored } = direct.load(id, graph as SavedGraph | Live | DefinedAgent, skill);
    checkInput(runnable.inputs, input);
    const control = await this.#control();
    // A refinement that held for a known run may no longer hold.
    const mustParse = runnable.parseInput && !(chosenId && (await control.read(id)));
    const parsed = mustParse ? await runnable.parseInput?.(input) : undefined;
    let journal: StoredJournal;
    try {
      journal = firstJournal("direct", { input, parsed }, stored);
    } catch (error) {
      throw new PartBindingError(`The input cannot be stored. ${messageOf(error)}`);
    }
    journal = withGivenOutputs(journal, runnable, outputs);
    // A known run may have begun with a graph that was not stored, though this one can be.
    direct.hold(id, runnable);
    const message = Message.fromJSON({ messageId: id, role: Role.ROLE_USER, parts: [{ text: "Run." }] });
    const identity = { taskId: id, contextId, owner: HOST_OWNER };
    const opened = await storeRun(control, { identity, isIdRandom: !chosenId, message, journal });
    const isNew = opened !== undefined;
    const {
      owner,
      head,
      journal: known,
    } = isNew ? { owner: HOST_OWNER, head: opened, journal } : await readRun(control, id);
    const run = this.#named(viewOfRun(id, owner, head, known));
    if (!isNew && !deepEqual(run.input, input))
      this.#logger.warn(`The run "${id}" exists with another input. It keeps that one, and nothing new was started.`);
    if (run.endedAt || known.graph) direct.release(id);
    // A run that was resumed without its graph or function has parked until now.
    if (!isNew && !run.endedAt && (!known.graph || isDefinedAgent(graph))) await control.wake(id, ROOT_PATH);
    return run;
  }

  /** Rejects with a `RunNotFoundError` for an unknown id, as the other methods do. */
  async get(id: string): Promise<Run> {
    const control = await this.#control();
    const { owner, head, journal } = await readRun(control, id);
    return withRetryAct(control, this.#named(viewOfRun(id, owner, head, journal)), head);
  }

  /** The run for a page to show: its outermost steps, with no large values, and with its graph's secrets masked. */
  async outline(id: string): Promise<RunOutline> {
    return this.#named(await this.#inspector.outline(id));
  }

  /** One page of what lies right inside a step, in the same form. */
  steps(id: string, filter: StepFilter = {}): Promise<StepList> {
    return this.#inspector.steps(id, filter);
  }

  /** The whole input and output of one step, or of the run if `path` is empty. Secrets are masked as in `outline`. */
  values(id: string, path = ""): Promise<StepValues> {
    return this.#inspector.values(id, path);
  }

  /** The graph that the run began with. Undefined for a function, and for a graph that could not be stored. */
  graph(id: string): Promise<SavedGraph | undefined> {
    return this.#inspector.graph(id);
  }

  /** By path, what each node that completed gave, masked as in `outline`. `start` takes these as its `outputs`. */
  outputs(id: string): Promise<Record<string, JsonObject>> {
    return this.#inspector.outputs(id);
  }

  /** The latest first. The runs have no `steps`, `acts` or values: `get` gives those. */
  async list(filter: RunFilter = {}): Promise<RunList> {
    return listRuns([{ control: await this.#control(), agent: this.#agent }], filter);
  }

  /** Resolves when the run has ended, or waits for a person. A failed run resolves too. */
  async wait(id: string): Promise<Run> {
    const control = await this.#control();
    const isStill = (head: Head): boolean =>
      head.turns.length === 0 || (stateOf(head) === "waiting" && head.turns[0]?.asking?.hasQuestions === true);
    for (let seen = -1; ; ) {
      const { owner, head, version, hasJustEnded } = await this.#orNotFound(
        id,
        control.until(id, (head, version) => version > seen && isStill(head)),
      );
      const journal = await control.store.readJournal(id);
      const run = this.#named(viewOfRun(id, owner, head, journal));
      // Somebody may have answered in between.
      if (head.turns.length === 0 || (run.state === "waiting" && run.questions.length > 0))
        // A run that has only just ended has not been retried.
        return hasJustEnded ? run : withRetryAct(control, run, head);
      seen = version;
    }
  }

  /**
   * Answers one of the run's `questions`, and the run goes on. Of two answers the first wins, and the second rejects
   * with a `QuestionClosedError`. One that does not fit the schema rejects too, and the question stays open.
   *
   * @example await runs.answer(id, { questionId, action: "accept", content: { approved: true } });
   */
  async answer(id: string, answer: AnswerOptions): Promise<Run> {
    const control = await this.#control();
    if (!(await control.read(id))) throw new RunNotFoundError(id);
    await this.#orNotFound(id, answerQuestion(control, id, answer));
    return this.get(id);
  }

  /** The run's steps and state as they are, then each change, until the run ends. */
  events(id: string): Observable<RunUpdate> {
    return defer(async () => this.#control()).pipe(concatMap((control) => updatesOf(control, id, () => this.get(id))));
  }

  /** Cancels the run, and the remote tasks that it waits for. A run that has ended stays as it is. */
  async cancel(id: string, options: { by?: string } = {}): Promise<Run> {
    const { by } = checkShape(cancelOptions, options, "The options");
    await this.#orNotFound(id, (await this.#control()).cancel(id, by));
    return this.get(id);
  }

  /**
   * Starts a new run that takes over an ended run's finished steps, but for `from` and all that depends on it.
   * By default, `from` is the step that failed. If another step was cut off, and is not safe to repeat, this rejects
   * unless `repeatInterrupted` is set.
   *
   * A remote call that is repeated takes its task's result if the task completed, and sends anew if it was canceled.
   *
   * A run is retried once: the same retry again gives the first one's run, and a different one rejects.
   */
  async retry(id: string, options: RetryOptions = {}): Promise<Run> {
    const checked = checkShape(retryOptions, options, "The options");
    return this.get(await startRetry(await this.#control(), this.#needExecutor(), id, checked));
  }

  /** Running steps get `grace` milliseconds to end. On a database, unfinished runs go on when it is next opened. */
  close({ grace = 2000 }: { grace?: number } = {}): Promise<void> {
    return this.#lifecycle.close({ grace });
  }

  #named<Named extends Run>(run: Named): Named {
    return this.#agent === undefined ? run : { ...run, agent: this.#agent };
  }

  #control(): Promise<RunControl> {
    return this.#lifecycle.runControl();
  }

  #needExecutor(): RunExecutor {
    if (this.#executor) return this.#executor;
    throw new ConfigError("This agent runs an executor of its own, so it cannot start a graph. Use openRuns().");
  }

  #orNotFound<T>(id: string, work: Promise<T>): Promise<T> {
    return work.catch((error) => Promise.reject(error instanceof TaskNotFoundError ? new RunNotFoundError(id) : error));
  }
}
