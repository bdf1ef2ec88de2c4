// An output that the host gives in a node's place, so that a graph can be tested without that node's work.
import type { ITask } from "@workglow/task-graph";
import { FunctionTask } from "../tasks/function/function-task.ts";
import { compileCheck } from "../util/binding/check-ports.ts";
import { portsOf, requiredOf } from "../util/binding/port-schema.ts";
import { suggestName } from "../util/check-shape.ts";
import { ConfigError } from "../util/errors/index.ts";
import type { JsonObject } from "../util/json.ts";
import { excerpt } from "../util/printable.ts";
import { isCondition } from "./conditions.ts";
import type { StepRecord } from "./journal/journal.ts";
import { isStep, noteIn, noteRecord } from "./journal/notes.ts";
import type { ValueEncoder } from "./journal/values.ts";
import { outerPathOf, withoutIndexes } from "./names.ts";
import type { Layout } from "./paths.ts";

function checkOutput(node: ITask, output: JsonObject): void {
  const schema = Object(node.outputSchema());
  const ports = [...portsOf(schema).keys()];
  const isOpen = schema.additionalProperties ?? ports.length === 0;
  const stray = isOpen ? undefined : Object.keys(output).find((name) => !ports.includes(name));
  if (stray !== undefined) throw new Error(`It has no port "${excerpt(stray, 60)}". ${suggestName(stray, ports)}`);
  const missing = requiredOf(schema).find((name) => output[name] === undefined);
  if (missing !== undefined) throw new Error(`The required port "${missing}" is missing.`);
  const miss = compileCheck(schema)(output);
  if (miss) throw miss;
}

/** Throws unless `path` names a node that could give this output. */
export function checkGivenOutput(layout: Layout, path: string, output: JsonObject): void {
  const node = layout.nodeAt(path);
  if (isCondition(node)) throw new Error("A condition is always worked out. Give the output of a node before it.");
  checkOutput(node, output);
}

function isFunctionStep(layout: Layout, path: string): boolean {
  const owner = outerPathOf(path);
  return !layout.isNode(path) && layout.isNode(owner) && layout.nodeAt(owner) instanceof FunctionTask;
}

/** The note that a run reads the output from. Throws unless `path` names a node or step that could give this output. */
export function givenRecord(layout: Layout, path: string, output: JsonObject, encoder: ValueEncoder): StepRecord {
  if (isFunctionStep(layout, path)) {
    if (Object.keys(output).some((name) => name !== "result"))
      throw new Error("It is a function's step. Give what it returns as { result }.");
    return { ...noteRecord("given", path, { step: path }), output: encoder.output(output) };
  }
  checkGivenOutput(layout, path, output);
  return { ...noteRecord("given", path, undefined), output: encoder.output(output) };
}

/** A function's steps are known only once it has run. If a name was misspelt, the real step has run in its place. */
export function assertGivenStepsUsed(records: StepRecord[]): void {
  const steps = records.filter(isStep);
  const used = new Set(steps.flatMap(({ path, isGiven }) => (isGiven ? [path, withoutIndexes(path)] : [])));
  const unused = records.map((record) => noteIn("given", record)?.step).find((path) => path && !used.has(path));
  if (unused === undefined) return;
  const advice = excerpt(
    suggestName(
      unused,
      steps.map(({ path }) => path),
    ),
    600,
  );
  throw new ConfigError(`An output is given for "${excerpt(unused, 200)}", and the run took no such step. ${advice}`);
}
