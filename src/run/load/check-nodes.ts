// What would make a node fail, or do the wrong thing, on every run.

import { type ITask, MapTask, Task, WhileTask } from "@workglow/task-graph";
import { ModelTask } from "../../tasks/agent/model-task.ts";
import { isToolSet } from "../../tasks/agent/tool-set.ts";
import { FunctionTask } from "../../tasks/function/function-task.ts";
import { describePort } from "../../util/binding/check-ports.ts";
import { compile, portsOf, requiredOf } from "../../util/binding/port-schema.ts";
import { checkShape, type Mistake, ShapeError, suggestName } from "../../util/check-shape.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { isLibrarySchema } from "../../util/standard-schema.ts";
import { extrasSchema } from "../policy.ts";
import { isSet, socketsFeeding } from "../topology.ts";

/** The saved values that a task would refuse. Values are not quoted: one may be a secret. */
export function defaultsMistakes(task: ITask, defaults: JsonObject, field: string): Mistake[] {
  const schema: unknown = task.inputSchema();
  // A wire's value takes the place of the saved one.
  const used = Object.entries(defaults).filter(([port]) => socketsFeeding({ node: task, port }).length === 0);
  // A task with a check of its own may take what its schema does not. Our own nodes add only code.
  const isOurs = task instanceof ModelTask || task instanceof FunctionTask;
  const hasOwnCheck = task.validateInput !== Task.prototype.validateInput && !isOurs;
  if (used.length === 0 || !isJsonObject(schema) || hasOwnCheck) return [];
  const ports = portsOf(schema);
  const validator = compile({ ...schema, required: [] });
  return used.flatMap(([name, value]): Mistake[] => {
    const port = ports.get(name);
    if (task instanceof ModelTask && name === "tools" && isToolSet(value)) return [];
    if (task instanceof ModelTask && name === "outputSchema" && isLibrarySchema(value)) return [];
    // Workglow swaps a name on a port with a `format` for the thing that it names, and only then checks it.
    if (!isSet(value) || port?.format || validator.validate({ [name]: value }).valid) return [];
    const problem = port
      ? `does not fit the port. Make it ${describePort(port)}, within the port's limits.`
      : `is not a port of ${task.type}. ${suggestName(name, [...ports.keys()])}`;
    return [{ field: `${field}.${excerpt(name, 60)}`, problem }];
  });
}

/** The required ports that have no wire, no saved value and no default. Workglow gives such a list port `[]`. */
export function unsetPorts(node: ITask, saved: JsonObject = {}): string[] {
  const schema = node.inputSchema();
  const ports = portsOf(schema);
  return requiredOf(schema).filter((port) => {
    const own: unknown = node.defaults[port];
    const hasValue = (saved[port] ?? ports.get(port)?.default) !== undefined || isSet(own) || isJsonObject(own);
    return !hasValue && socketsFeeding({ node, port }).length === 0;
  });
}

/** The policies that only one kind of node has. */
const OWNERS = [
  ["onItemError", MapTask, "map"],
  ["onMissingValue", MapTask, "map"],
  ["onLimit", WhileTask, "loop"],
] as const;

/** A misspelt or misplaced policy would otherwise be ignored. */
export function policyMistakes(node: ITask, at: string): Mistake[] {
  const field = `${at}config.extras`;
  if (!node.config.extras) return [];
  try {
    const extras = checkShape(extrasSchema, node.config.extras, "");
    return OWNERS.filter(([key, Owner]) => extras[key] && !(node instanceof Owner)).map(([key, , word]) => ({
      field: `${field}.${key}`,
      problem: `is for a ${word} only. Remove it.`,
    }));
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    return error.mistakes.map((mistake) => ({ ...mistake, field: `${field}.${mistake.field}` }));
  }
}
