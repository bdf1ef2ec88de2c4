import type { SendMessageRequest, Task } from "@a2a-js/sdk";
import type { ExecutionEventBus, RequestContext } from "@a2a-js/sdk/server";
import { LRUCache } from "lru-cache";
import type { StoredJournal } from "../../run/index.ts";
import { untilAborted } from "../../tools/until-aborted.ts";
import { PartBindingError } from "../../util/binding/binding-error.ts";
import type { ResolveFile } from "../../util/descriptor.ts";
import type { Logger } from "../../util/logger.ts";
import { Answer } from "./answer.ts";
import { DirectGraphs, directPlan } from "./direct-graphs.ts";
import { cancelOpenSteps, driveRun, type Foreground, type Operators } from "./drive.ts";
import { EMPTY_JOURNAL, firstJournal, inputOf, parsedInputOf, type RunPlan, rootOf } from "./run-plan.ts";
import type { Bound, ServedSkills } from "./served-skills.ts";
import type { Storage } from "./stored-graph.ts";
import { A2A_TURN_KEY, ADMITTED_KEY, JOURNAL_KEY, type ServedExecutor, type Turn, type TurnJournal } from "./turn.ts";

/** How long a run waits before it looks again for a graph that only another process has. */
const MISSING_GRAPH_WAIT_MS = 5000;
/** The same for a stored graph that does not load. Each try is logged. */
const UNLOADED_GRAPH_WAIT_MS = 60_000;

export interface RunExecutorOptions {
  logger: Logger;
  resolveFile: ResolveFile | undefined;
  foreground?: Foreground | undefined;
  /** Unset if the host has no way to answer a served run's questions. */
  operators?: Operators | undefined;
  /** Unset if nothing is served, and only the host starts runs. */
  served?: Storage & {
    skills: ServedSkills;
    isDurable: boolean;
    isFunction: boolean;
    /** Loads the descriptor of an earlier deploy. */
    restore(json: string): ServedSkills;
  };
  /** The address at which a peer can wake a step. */
  wakeUrlOf?: ((taskId: string, path: string) => string) | undefined;
}

/** Works out what a turn runs: a new message's skill, or whatever its journal says that it began with. */
export class RunExecutor implements ServedExecutor {
  readonly journals: boolean;
  readonly direct: DirectGraphs;
  readonly #options: RunExecutorOptions;
  readonly #earlierDeploys = new LRUCache<string, ServedSkills>({ max: 20 });
  #hasWarned = false;

  constructor(options: RunExecutorOptions) {
    this.journals = options.served?.isDurable ?? true;
    this.direct = new DirectGraphs(options.resolveFile, options.logger, options.foreground);
    this.#options = options;
  }

  screen(request: SendMessageRequest): Promise<void> | undefined {
    return this.#options.served?.skills.screen(request);
  }

  admit(request: SendMessageRequest, task: Task | undefined): Bound | undefined {
    return this.#options.served?.skills.admit(request, task);
  }

  mayBeAnswer(request: SendMessageRequest): boolean {
    return this.#options.served?.skills.mayBeAnswer(request) === true;
  }

  async execute(request: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const { logger, wakeUrlOf, foreground, operators } = this.#options;
    const { taskId, context } = request;
    const answer = new Answer(request, bus);
    const turn = context.state.get(A2A_TURN_KEY) as Turn;
    const port = context.state.get(JOURNAL_KEY) as TurnJournal | undefined;
    let stored = port?.isResumed ? (port.first ?? (await port.read(turn.signal))) : EMPTY_JOURNAL;
    let plan: RunPlan | undefined;
    if (port && rootOf(stored)) {
      try {
        plan = this.planOf(taskId, stored);
      } catch (error) {
        // A forgotten import, or an older replica in a deploy, must not end a run that another process can finish.
        if (!foreground) logger.error("A run waits, because its graph does not load here", { taskId, error });
        return port.park(Date.now() + (foreground ? MISSING_GRAPH_WAIT_MS : UNLOADED_GRAPH_WAIT_MS), []);
      }
      if (!plan)
        return port.park(foreground?.runnableOf ? Number.POSITIVE_INFINITY : Date.now() + MISSING_GRAPH_WAIT_MS, []);
    } else {
      try {
        const bound = this.#bind(request);
        const { parseInput } = bound.skill.runnable;
        if (parseInput && !bound.question) bound.parsed ??= await untilAborted(parseInput(bound.ports), turn.signal);
        const begun = this.#begin(request, bound, answer, port);
        if (!begun) return;
        [plan, stored] = begun;
      } catch (error) {
        if (!(error instanceof PartBindingError)) throw error;
        return answer.fail(error.message, "invalid_params");
      }
    }
    answer.start(port?.isResumed ? port.task : undefined);
    const journal = port && { port, stored, wakeUrlOf: wakeUrlOf && ((path: string) => wakeUrlOf(taskId, path)) };
    let isParked = false;
    try {
      isParked = await driveRun({ taskId, plan, turn, answer, logger, journal, foreground, operators });
    } finally {
      if (!isParked) this.direct.release(taskId);
    }
  }

  /** The turn's signal has stopped the run by now. */
  async cancelTask(): Promise<void> {}

  async cancelRun(taskId: string, journal: StoredJournal): Promise<void> {
    const hasRemoteTask = journal.steps.some(({ state, remote }) => remote && state !== "completed");
    const plan = hasRemoteTask ? this.planOf(taskId, journal) : undefined;
    this.direct.release(taskId);
    if (plan) await cancelOpenSteps(taskId, plan, journal, this.#options.logger);
  }

  /** What a stored run runs. Undefined if its graph is not stored, and this process does not have it. */
  planOf(taskId: string, journal: StoredJournal): RunPlan | undefined {
    const plan = this.#unparsedPlanOf(taskId, journal);
    return plan && { ...plan, parsed: parsedInputOf(journal, plan.input) };
  }

  #unparsedPlanOf(taskId: string, journal: StoredJournal): RunPlan | undefined {
    const { graph } = journal;
    const [root, input] = [rootOf(journal), inputOf(journal)];
    if (!root || !input) return undefined;
    if (root.type === "direct") {
      const runnable = this.direct.runnableOf(taskId, graph);
      return runnable && directPlan(runnable, input);
    }
    const { served } = this.#options;
    if (!served) return undefined;
    if (!graph || graph.hash === served.stored?.hash) return served.skills.planFor(String(root.checkpoint), input);
    const skills = this.#earlierDeploys.get(graph.hash) ?? served.restore(graph.json);
    this.#earlierDeploys.set(graph.hash, skills);
    return skills.planFor(String(root.checkpoint), input);
  }

  get #served(): NonNullable<RunExecutorOptions["served"]> {
    if (!this.#options.served) throw new Error("This task came as a message, and no agent is served here.");
    return this.#options.served;
  }

  /** The message may have waited behind another, or been admitted by another replica. It is then bound again. */
  #bind({ context, request, task }: RequestContext): Bound {
    return (context.state.get(ADMITTED_KEY) as Bound | undefined) ?? this.#served.skills.bind(request, task, true);
  }

  /** Opens a new run's journal. Undefined if the turn has been answered without a run. */
  #begin(
    request: RequestContext,
    bound: Bound,
    answer: Answer,
    port: TurnJournal | undefined,
  ): [RunPlan, StoredJournal] | undefined {
    const [served, { logger }] = [this.#served, this.#options];
    const { skill, ports, parsed, question, ignored } = bound;
    if (ignored.length > 0) {
      answer.metadata = { ignoredFields: ignored };
      logger.warn("A message has fields that no port takes", { taskId: request.taskId, fields: ignored });
    }
    if (question) return void answer.ask(question, question.misfit, { port: question.port, skillId: skill.id });
    const plan = { ...served.skills.planFor(skill.id, ports), parsed };
    if (!port) return [plan, EMPTY_JOURNAL];
    if (port.isDurable && !served.stored && !served.isFunction && !this.#hasWarned) {
      this.#hasWarned = true;
      logger.warn(
        `The agent's graph is not stored, so after a deploy its runs go on with the new graph. ${served.unstored}`,
      );
    }
    const journal = firstJournal("served", plan, served.stored, skill.id);
    port.write({ steps: journal.steps, values: [...journal.values], graph: journal.graph });
    return [plan, journal];
  }
}
