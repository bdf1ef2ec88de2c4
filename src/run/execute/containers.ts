// The subclasses that a run uses in place of Workglow's groups, loops, maps and fallbacks.
import {
  FallbackTask,
  FallbackTaskRunner,
  type GraphAsTask,
  type IExecuteContext,
  type ITask,
  IteratorTaskRunner,
  type StreamEvent,
  type TaskInput,
  type TaskOutput,
  type TaskRunContext,
} from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { portsOf, requiredOf } from "../../util/binding/port-schema.ts";
import type { TaskClass } from "../spec.ts";
import { isOpen, resultNodesOf, rootsOf } from "../topology.ts";
import { withListRules } from "./map-class.ts";
import { collectsErrors, keepsPositions, MapRunner } from "./map-runner.ts";
import { Step, stepOf } from "./step.ts";

const ERRORS_PORT = {
  type: "array",
  items: {
    type: "object",
    properties: { index: { type: "integer" }, code: { type: "string" }, message: { type: "string" } },
  },
} as const;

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

/** A fallback's input schema, which does not require a port that each of its alternatives sets. */
export function withAlternatives(node: ITask, schema: DataPortSchema): DataPortSchema {
  if (!(node instanceof FallbackTask) || node.fallbackMode !== "data" || typeof schema !== "object") return schema;
  const isLeftOut = (port: string): boolean => node.alternatives.some((each) => each[port] === undefined);
  return { ...schema, required: requiredOf(schema).filter(isLeftOut) };
}

const RUNNERS = new Map<unknown, new (task: never) => MapRunner | FallbackRunner>([
  [IteratorTaskRunner, MapRunner],
  [FallbackTaskRunner, FallbackRunner],
]);

function extend(Base: typeof GraphAsTask): TaskClass {
  class Container extends withListRules(Base) {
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
      const schema = withAlternatives(this, super.inputSchema());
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
      if (!this.config || !keepsPositions(this) || typeof schema !== "object") return schema;
      const nullable = [...portsOf(schema)].map(([name, port]) => [
        name,
        { type: "array", items: { anyOf: [port.items ?? {}, { type: "null" }] } },
      ]);
      const errors = collectsErrors(this) && { errors: ERRORS_PORT };
      return { ...schema, properties: { ...Object.fromEntries(nullable), ...errors } };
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
