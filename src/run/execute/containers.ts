// The subclasses that a run uses in place of Workglow's groups, loops, maps and fallbacks.
import {
  FallbackTaskRunner,
  type GraphAsTask,
  type IExecuteContext,
  type ITask,
  type IterationAnalysisResult,
  IteratorTaskRunner,
  MapTask,
  resolveIterationBound,
  type StreamEvent,
  type TaskInput,
  type TaskOutput,
  type TaskRunContext,
} from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { portsOf, requiredOf } from "../../util/binding/port-schema.ts";
import { CallerError, StepError } from "../errors.ts";
import { DEFAULT_CONCURRENCY, MAX_ITEMS } from "../limits.ts";
import { extrasOf } from "../policy.ts";
import type { TaskClass } from "../spec.ts";
import { isOpen, resultNodesOf, rootsOf } from "../topology.ts";
import type { Body } from "./body.ts";
import { ListAlignment } from "./list-alignment.ts";
import { type Scope, Step, stepOf } from "./step.ts";

interface ItemError {
  index: number;
  code: string;
  message: string;
}

const ERRORS_PORT = {
  type: "array",
  items: {
    type: "object",
    properties: { index: { type: "integer" }, code: { type: "string" }, message: { type: "string" } },
  },
} as const;

const collectsErrors = (map: ITask): boolean => map instanceof MapTask && extrasOf(map).onItemError === "collect";

/** Workglow's runner gives items random ids, drops their transforms, and starts more of them after a failure. */
class MapRunner extends IteratorTaskRunner {
  itemErrors: ItemError[] = [];
  #completed = 0;
  #alignment = new ListAlignment();

  runBody(input: TaskInput): Promise<TaskOutput | undefined> {
    return this.executeTask(input, this.currentCtx as TaskRunContext);
  }

  protected override executeTask(input: TaskInput, context: TaskRunContext): Promise<TaskOutput | undefined> {
    // Workglow would run the first `maxIterations` items, and drop the rest.
    const count = this.task.analyzeIterationInput(input).iterationCount;
    const limit = Math.min(resolveIterationBound(this.task.config.maxIterations), MAX_ITEMS);
    if (count > limit) throw new CallerError(`A list has ${count} items, and the limit is ${limit}.`, "too_many_items");
    stepOf(this.task)?.countItems(count);
    this.#completed = 0;
    this.#alignment = new ListAlignment();
    this.itemErrors = [];
    const output = super.executeTask(input, context);
    if (!collectsErrors(this.task)) return output;
    return output.then((ports) => ({ ...ports, errors: this.itemErrors.sort((a, b) => a.index - b.index) }));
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
      if (!results?.length) return collectsErrors(this.task) ? {} : undefined;
      const output = body.mergeExecuteOutputsToRunOutput(results, this.task.compoundMerge) as TaskOutput;
      if (this.task instanceof MapTask && !collectsErrors(this.task) && this.#alignment.isBrokenBy(output)) {
        scope.run.logger?.warn(
          `The items of "${stepOf(this.task)?.path}" give different ports, so its lists do not line up. ` +
            'To get null for a missing value, set onItemError: "collect".',
        );
      }
      return output;
    });
  }

  /** Throws again, unless the map collects its items' errors. */
  #collect(error: unknown, index: number, { run }: Scope): undefined {
    const isStopped = this.currentCtx?.abortController.signal.aborted !== false;
    if (!collectsErrors(this.task) || isStopped || !(error instanceof StepError)) throw error;
    const { cause } = error;
    // The list may go to a caller, who never sees an exception's text.
    const shown = cause instanceof CallerError ? cause : { code: "internal_error", message: "The item failed." };
    this.itemErrors.push({ index, code: shown.code, message: shown.message });
    run.logger?.warn(error.message);
    return undefined;
  }
}

/** Workglow's runner calls each alternative's `run`, with neither the run's signal nor its registry. */
class FallbackRunner extends FallbackTaskRunner {
  runBody(input: TaskInput): Promise<TaskOutput | undefined> {
    return this.executeTask(input, this.currentCtx as TaskRunContext);
  }

  protected override executeTask(input: TaskInput, context: TaskRunContext): Promise<TaskOutput | undefined> {
    const step = stepOf(this.task) as Step;
    const failed: Step[] = [];
    const attempt = (alternative: Step, ports: TaskInput): Promise<TaskOutput> =>
      alternative.run(ports).catch((error) => {
        // One that was cut off may have taken effect, so a retry must come to it again, and not end at an earlier one.
        if (alternative.scope.isAborted) for (const earlier of failed) earlier.keepFailure();
        else failed.push(alternative);
        throw error;
      });
    for (const node of this.task.subGraph.getTasks()) {
      node.run = (ports = {}) => step.inside({}, (scope) => attempt(new Step(node, scope), ports));
    }
    return super.executeTask(input, context);
  }
}

const RUNNERS = new Map<unknown, new (task: never) => MapRunner | FallbackRunner>([
  [IteratorTaskRunner, MapRunner],
  [FallbackTaskRunner, FallbackRunner],
]);

function extend(Base: typeof GraphAsTask): TaskClass {
  class Container extends Base {
    // Declared only, since Workglow's constructor asks for the schema before fields are set.
    declare private takesAny: boolean | undefined;

    override get runner(): GraphAsTask["runner"] {
      if (this._runner) return super.runner;
      const Runner = RUNNERS.get(super.runner.constructor);
      if (Runner) this._runner = new Runner(this as never);
      return super.runner;
    }

    /** If its last node streams, Workglow's reduce gives its input back, and its fallback runs every alternative. */
    override async *executeStream(input: TaskInput, context: IExecuteContext): AsyncIterable<StreamEvent<TaskOutput>> {
      const { runner } = this;
      if (runner instanceof MapRunner || runner instanceof FallbackRunner) {
        yield { type: "finish", data: (await runner.runBody(input)) ?? {} };
      } else yield* super.executeStream(input, context);
    }

    /** An input node that declares no ports takes any, so its group must too. */
    override inputSchema(): DataPortSchema {
      const schema = super.inputSchema();
      if (this.hasChildren()) this.takesAny ??= rootsOf(this.subGraph).some((root) => isOpen(root.inputSchema()));
      return this.takesAny && typeof schema === "object" ? { ...schema, additionalProperties: true } : schema;
    }

    override outputSchema(): DataPortSchema {
      const [output, other] = Base.type === "GraphAsTask" && this.hasChildren() ? resultNodesOf(this.subGraph) : [];
      // Only the output node's values leave a group. Workglow would declare a list, if another last node lies as deep.
      if (
        output?.type === "OutputTask" &&
        !other &&
        portsOf(output.outputSchema()).size > 0 &&
        !this.config.compoundMerge
      )
        return { type: "object", properties: Object(output.outputSchema()).properties, additionalProperties: false };
      const schema = super.outputSchema();
      if (!this.config || !collectsErrors(this) || typeof schema !== "object") return schema;
      const nullable = [...portsOf(schema)].map(([name, port]) => [
        name,
        { type: "array", items: { anyOf: [port.items ?? {}, { type: "null" }] } },
      ]);
      return { ...schema, properties: { ...Object.fromEntries(nullable), errors: ERRORS_PORT } };
    }

    /** A map's. If it collects errors, a failed or skipped item leaves `null`, so that the others keep their positions. */
    collectResults(results: TaskOutput[]): TaskOutput {
      const collect = (Base.prototype as unknown as MapTask).collectResults;
      if (!collectsErrors(this)) return collect.call(this, results);
      const names = [...portsOf(super.outputSchema()).keys(), ...new Set(results.flatMap(Object.keys))];
      const nulls = Object.fromEntries(names.map((name) => [name, null]));
      return collect.call(
        this,
        results.map((result) => ({ ...nulls, ...result })),
      );
    }

    /** Workglow would fill in an inner port's `default` here, and that would beat the value saved on the inner node. */
    override setInput(input: TaskInput): void {
      const schema = this.inputSchema();
      const isUnset = (name: string): boolean => input[name] === undefined && this.runInputData[name] === undefined;
      const unset = [...portsOf(schema).keys()].filter((name) => isUnset(name) && !requiredOf(schema).includes(name));
      super.setInput(input);
      for (const name of unset) delete this.runInputData[name];
    }
  }
  // Workglow's errors name the class.
  return Object.defineProperty(Container, "name", { value: Base.name }) as unknown as TaskClass;
}

const subclasses = new WeakMap<TaskClass, TaskClass>();

export function containerClassFor(Base: TaskClass): TaskClass {
  if (!subclasses.has(Base)) subclasses.set(Base, extend(Base as unknown as typeof GraphAsTask));
  return subclasses.get(Base) as TaskClass;
}
