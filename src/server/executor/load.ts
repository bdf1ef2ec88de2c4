import {
  createGraphFromGraphJSON,
  createTaskFromGraphJSON,
  type ITask,
  registerBaseTasks,
  registerBuiltInTransforms,
  Task,
  type TaskGraph,
  type TaskGraphItemJson,
  type TaskGraphJson,
  TaskRegistry,
  TransformRegistry,
} from "@workglow/task-graph";
import { registerCommonTasks } from "@workglow/tasks";
import { registerA2ATasks } from "../../tasks/register.ts";
import { describePort } from "../../util/binding/check-ports.ts";
import { compile, portsOf } from "../../util/binding/port-schema.ts";
import { didYouMean, type Mistake, ShapeError, suggestName } from "../../util/check-shape.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import { excerpt } from "../../util/printable.ts";
import type { SavedGraph, SavedTask } from "../../util/saved-graph.ts";
import { ERROR_PORT, socketsFeeding } from "./nodes.ts";
import { isSet } from "./ports/inputs.ts";

/** Registers Workglow's tasks and ours. A type that the host has registered stays the host's. */
export function registerStandardTasks(): void {
  // Workglow throws at a type that is taken, so the host's step aside for a moment.
  const hosts = new Map(TaskRegistry.all);
  TaskRegistry.all.clear();
  registerBaseTasks();
  registerCommonTasks();
  registerA2ATasks();
  for (const [type, taskClass] of hosts) TaskRegistry.all.set(type, taskClass);
  if (!TransformRegistry.all.has("pick")) registerBuiltInTransforms();
}

export function createTask(saved: SavedTask): ITask {
  return createTaskFromGraphJSON((saved.id === undefined ? { ...saved, id: "task" } : saved) as TaskGraphItemJson);
}

export function createGraph(saved: SavedGraph): TaskGraph {
  return createGraphFromGraphJSON(saved as TaskGraphJson);
}

/** What keeps a saved task from loading. `at` is the path to it, ending in a dot. */
export function taskMistakes(saved: SavedTask, at: string): Mistake[] {
  if (!TaskRegistry.all.has(saved.type)) {
    const fix =
      didYouMean(saved.type, TaskRegistry.all.keys()) ??
      'Register it with TaskRegistry.registerTask, in a module that you import first ("imports" in an agent file, --import on the command).';
    return [{ field: `${at}type`, problem: `"${excerpt(saved.type, 80)}" is not a registered task. ${fix}` }];
  }
  const inner = saved.subgraph ? graphMistakes(saved.subgraph, `${at}subgraph.`) : [];
  if (inner.length > 0) return inner;
  try {
    createTask(saved);
    return [];
  } catch (error) {
    const known = Object.keys(Object(TaskRegistry.all.get(saved.type)?.configSchema()).properties ?? {});
    return [{ field: `${at}config`, problem: `${excerpt(messageOf(error))}. It takes: ${known.join(", ")}.` }];
  }
}

/** What keeps a saved graph from loading. `at` is the path to it, ending in a dot. */
export function graphMistakes(saved: SavedGraph, at: string): Mistake[] {
  const mistakes = saved.tasks.flatMap((task, index) => taskMistakes(task, `${at}tasks[${index}].`));
  if (mistakes.length > 0) return mistakes;
  let graph: TaskGraph;
  try {
    graph = createGraph(saved);
  } catch (error) {
    return [{ field: `${at}dataflows`, problem: `${excerpt(messageOf(error))}. Remove the wire at fault.` }];
  }
  return graph.getTasks().flatMap((node, index) => {
    // A wire's value takes the place of the saved one.
    const unwired = Object.entries(saved.tasks[index]?.defaults ?? {}).filter(
      ([port]) => socketsFeeding({ node, port }).length === 0,
    );
    return defaultsMistakes(node, Object.fromEntries(unwired), `${at}tasks[${index}].defaults`);
  });
}

/** The host's values that a task would refuse on every turn. Values are not quoted: one may be a secret. */
export function defaultsMistakes(task: ITask, defaults: JsonObject, field: string): Mistake[] {
  const schema: unknown = task.inputSchema();
  // A task with a check of its own may take what its schema does not.
  if (!isJsonObject(schema) || task.validateInput !== Task.prototype.validateInput) return [];
  const ports = portsOf(schema);
  const validator = compile({ ...schema, required: [] });
  return Object.entries(defaults).flatMap(([name, value]): Mistake[] => {
    const port = ports.get(name);
    // Workglow swaps a name on a port with a `format` for the thing that it names, and only then checks it.
    if (!isSet(value) || port?.format || validator.validate({ [name]: value }).valid) return [];
    const problem = port
      ? `does not fit the port. Make it ${describePort(port)}, within the port's limits.`
      : `is not a port of ${task.type}. ${suggestName(name, [...ports.keys()])}`;
    return [{ field: `${field}.${excerpt(name, 60)}`, problem }];
  });
}

export function refuseMistakes(source: string, mistakes: Mistake[]): void {
  if (mistakes.length > 0) throw new ShapeError(source, mistakes);
}

/** A line for each wire that Workglow would leave empty, because a port is not there or the types differ. */
export function deadWires(graph: TaskGraph): string[] {
  return graph
    .getDataflows()
    .filter((wire) => wire.sourceTaskPortId !== ERROR_PORT)
    .filter((wire) => wire.semanticallyCompatible(graph, wire) === "incompatible")
    .map((wire) => `The wire ${wire.id} carries nothing: one of its ports does not exist, or their types differ.`);
}
