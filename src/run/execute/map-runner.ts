import {
  type ITask,
  type IterationAnalysisResult,
  IteratorTaskRunner,
  MapTask,
  resolveIterationBound,
  type TaskInput,
  type TaskOutput,
  type TaskRunContext,
} from "@workglow/task-graph";
import { excerpt } from "../../util/printable.ts";
import { CallerError, peerCodeOf, StepError } from "../errors.ts";
import { DEFAULT_CONCURRENCY, MAX_ITEMS } from "../limits.ts";
import { extrasOf } from "../policy.ts";
import { ALL_PORTS, wiresInto } from "../topology.ts";
import type { Body } from "./body.ts";
import { ListAlignment } from "./list-alignment.ts";
import { looksShared } from "./map-ports.ts";
import { type Scope, type Step, stepOf } from "./step.ts";

interface ItemError {
  index: number;
  code: string;
  message: string;
}

export const collectsErrors = (map: ITask): boolean =>
  map instanceof MapTask && extrasOf(map).onItemError === "collect";

/** Whether each of a map's lists has a value for each item. */
export const keepsPositions = (map: ITask): boolean =>
  map instanceof MapTask && (collectsErrors(map) || extrasOf(map).onMissingValue === "null");

function misalignment(map: ITask, [one, other]: [string, string]): string {
  return (
    `Only some items of "${stepOf(map)?.path}" give both "${excerpt(one, 60)}" and "${excerpt(other, 60)}", ` +
    'so those lists do not line up. To get null for a missing value, set onMissingValue: "null" on that map.'
  );
}

/** Workglow's runner gives items random ids, drops their transforms, and starts more of them after a failure. */
export class MapRunner extends IteratorTaskRunner {
  itemErrors: ItemError[] = [];
  #completed = 0;
  #alignment = new ListAlignment();

  runBody(input: TaskInput): Promise<TaskOutput | undefined> {
    return this.executeTask(input, this.currentCtx as TaskRunContext);
  }

  protected override executeTask(input: TaskInput, context: TaskRunContext): Promise<TaskOutput | undefined> {
    const { iterationCount: count, arrayPorts } = this.task.analyzeIterationInput(input);
    this.#refuseMisaligned(arrayPorts);
    if (count > 1 && arrayPorts.length > 1) this.#warnIfMeantWhole(arrayPorts, input);
    // Workglow would run the first `maxIterations` items, and drop the rest.
    const limit = Math.min(resolveIterationBound(this.task.config.maxIterations), MAX_ITEMS);
    if (count > limit) throw new CallerError(`A list has ${count} items, and the limit is ${limit}.`, "too_many_items");
    stepOf(this.task)?.countItems(count);
    this.#completed = 0;
    this.#alignment = new ListAlignment();
    this.itemErrors = [];
    const output = super.executeTask(input, context);
    if (!collectsErrors(this.task)) return output.then((ports) => this.#warnIfMisaligned(ports));
    return output.then((ports) => ({ ...ports, errors: this.itemErrors.sort((a, b) => a.index - b.index) }));
  }

  #warnIfMeantWhole(lists: string[], input: TaskInput): void {
    const step = stepOf(this.task);
    for (const port of lists.filter((name) => looksShared(this.task, name, input[name]))) {
      const message =
        `Each item of "${step?.path}" gets one value of "${excerpt(port, 60)}", though a node in it takes a list there. ` +
        'In iterationInputConfig, set its mode to "scalar" to share the list, or to "array" to split it.';
      step?.scope.run.logger?.warn(message, { taskId: step.scope.run.id });
    }
  }

  #warnIfMisaligned(output: TaskOutput | undefined): TaskOutput | undefined {
    const ports = extrasOf(this.task).onMissingValue ? undefined : this.#alignment.misaligned();
    const run = stepOf(this.task)?.scope.run;
    if (ports) run?.logger?.warn(misalignment(this.task, ports), { taskId: run.id });
    return output;
  }

  /** This node pairs its lists by index, so an earlier map's gaps would give one item another's value. */
  #refuseMisaligned(lists: string[]): void {
    for (const [id, wires] of Map.groupBy(wiresInto(this.task), (wire) => wire.sourceTaskId)) {
      const source = this.task.parentGraph?.getTask(id);
      if (!(source?.runner instanceof MapRunner)) continue;
      const isPaired = (port: string): boolean =>
        wires.some(({ sourceTaskPortId: from, targetTaskPortId: to }) =>
          from === ALL_PORTS ? to === ALL_PORTS && lists.includes(port) : from === port && lists.includes(to),
        );
      const ports = source.runner.#alignment.misaligned(isPaired);
      if (ports) throw new Error(misalignment(source, ports));
    }
  }

  protected override executeBatch(indices: number[], analysis: IterationAnalysisResult, count: number) {
    return super.executeBatch(indices, analysis, count, this.task.concurrencyLimit ?? DEFAULT_CONCURRENCY);
  }

  protected override executeSubgraphIteration(input: TaskInput, index: number, count: number) {
    const body = this.task.subGraph as Body;
    return (stepOf(this.task) as Step).inside({ index, isItem: true }, async (scope) => {
      const results = await body
        .copy()
        .runIn<TaskOutput>(scope, input)
        .catch((error) => this.#collect(error, index, scope));
      await this.handleProgress((100 * ++this.#completed) / count, `${this.#completed} of ${count} items`);
      // Workglow leaves out an item with no result.
      if (!results?.length) return keepsPositions(this.task) ? {} : undefined;
      const output = body.mergeExecuteOutputsToRunOutput(results, this.task.compoundMerge) as TaskOutput;
      if (this.task instanceof MapTask && !keepsPositions(this.task)) this.#alignment.add(output);
      return output;
    });
  }

  /** Throws again, unless the map collects its items' errors. */
  #collect(error: unknown, index: number, { run }: Scope): undefined {
    const isStopped = this.currentCtx?.abortController.signal.aborted !== false;
    if (!collectsErrors(this.task) || isStopped || !(error instanceof StepError)) throw error;
    const { cause } = error;
    // The list may go to a caller, who never sees an exception's text.
    const code = peerCodeOf(cause) ?? "internal_error";
    const shown = cause instanceof CallerError ? cause : { code, message: "The item failed." };
    this.itemErrors.push({ index, code: shown.code, message: shown.message });
    run.logger?.warn(error.message);
    return undefined;
  }
}
