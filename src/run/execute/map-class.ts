import {
  type GraphAsTask,
  type IterationAnalysisResult,
  IteratorTask,
  MapTask,
  type TaskInput,
  type TaskOutput,
} from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { portsOf } from "../../util/binding/port-schema.ts";
import { promisedLists, sharedPorts } from "./map-ports.ts";
import { keepsPositions } from "./map-runner.ts";

const SHARED = { "x-ui-iteration": false };

/** Gives a map or reduce our rules for its lists. Any other container stays as it is. */
export function withListRules(Base: typeof GraphAsTask): typeof GraphAsTask {
  if (!(Base.prototype instanceof IteratorTask)) return Base;
  class Lists extends (Base as unknown as typeof MapTask) {
    /** Workglow needs a `baseSchema` beside each mode. */
    override get iterationInputConfig(): MapTask["iterationInputConfig"] {
      const config = super.iterationInputConfig;
      if (!config) return config;
      const filled = Object.entries(config).map(([name, port]) => [
        name,
        { ...port, baseSchema: port?.baseSchema ?? {} },
      ]);
      return Object.fromEntries(filled);
    }

    /** Workglow reads what to split from the schema, but the answer depends on the input. */
    override analyzeIterationInput(input: TaskInput): IterationAnalysisResult {
      const schema = this.getIterationInputSchema();
      if (typeof schema !== "object") return super.analyzeIterationInput(input);
      const shared = Object.fromEntries(sharedPorts(this, input).map((name) => [name, SHARED]));
      this._iterationInputSchema = { ...schema, properties: { ...schema.properties, ...shared } } as DataPortSchema;
      try {
        return super.analyzeIterationInput(input);
      } finally {
        this._iterationInputSchema = schema;
      }
    }

    override getEmptyResult(): TaskOutput {
      return this instanceof MapTask ? this.#withLists(super.getEmptyResult()) : super.getEmptyResult();
    }

    /** If a map's items keep their positions, each missing value is `null`. */
    override collectResults(results: TaskOutput[]): TaskOutput {
      if (results.length === 0) return this.getEmptyResult();
      if (!keepsPositions(this)) return this.#withLists(super.collectResults(results));
      const declared = portsOf(super.outputSchema()).keys();
      const ports = [...new Set([...declared, ...promisedLists(this), ...results.flatMap(Object.keys)])];
      return super.collectResults(
        results.map((result) => Object.fromEntries(ports.map((port) => [port, result[port] ?? null]))),
      );
    }

    #withLists(output: TaskOutput): TaskOutput {
      return { ...Object.fromEntries(promisedLists(this).map((port) => [port, []])), ...output };
    }
  }
  return Lists as unknown as typeof GraphAsTask;
}
