import type { ITask, TaskGraph } from "@workglow/task-graph";
import type { ServiceRegistry } from "@workglow/util";
import type { Mistake } from "../../util/check-shape.ts";
import type { JsonObject } from "../../util/json.ts";
import type { SavedGraph, SavedTask } from "../../util/saved-graph.ts";
import { guardChildren, runGraph } from "./graph-run.ts";
import { createGraph, createTask } from "./load.ts";
import { resultNodesOf } from "./nodes.ts";
import { graphEntries, mergeInputs } from "./ports/graph-inputs.ts";
import { type Inputs, taskInputs } from "./ports/inputs.ts";
import { withoutCopiedDefaults } from "./ports/inserted-input.ts";
import { type Outputs, outputsOf } from "./ports/outputs.ts";

/** A task or graph that is loaded for one run, with the caller's values in place. */
export interface Instance {
  nodes: ITask[];
  /** The nodes whose output is the result. */
  resultNodes: ITask[];
  run(signal: AbortSignal, registry: ServiceRegistry): Promise<JsonObject>;
  abort(): void;
}

/** What an agent runs, studied once. One instance runs once at a time and remembers its input, so each turn gets its own. */
export interface Runnable {
  inputs: Inputs;
  outputs: Outputs;
  /** `hostPorts` is for a graph that its host runs by hand. */
  instantiate(ports: JsonObject, hostPorts?: JsonObject): Instance;
}

export function taskInstance(task: ITask, ports: JsonObject): Instance {
  const nodes = [task];
  return {
    nodes,
    resultNodes: nodes,
    run: (signal, registry) =>
      new Promise((resolve, reject) => {
        guardChildren(task, registry);
        // A task that ignores its signal never returns from its timeout, but this event comes all the same.
        if (task.config.timeout) task.on("abort", reject);
        task.run(ports, { signal, registry }).then(resolve, reject);
      }),
    abort: () => task.abort(),
  };
}

export function taskRunnable(saved: SavedTask): Runnable {
  const sample = createTask(saved);
  const identified = { ...saved, id: saved.id ?? "task" };
  return {
    inputs: taskInputs(sample, saved.defaults),
    outputs: outputsOf([sample]),
    instantiate: (ports) => taskInstance(createTask(identified), ports),
  };
}

function enter(graph: TaskGraph, entries: Map<unknown, Inputs>, ports: JsonObject, hostPorts: JsonObject): void {
  for (const [id, { open, withheld, takesAny }] of entries) {
    const node = graph.getTask(id);
    const values = [
      ...Object.entries(hostPorts).filter(([name]) => withheld.has(name)),
      ...Object.entries(ports).filter(([name]) => open.has(name) || (takesAny && !withheld.has(name))),
    ];
    if (node && values.length > 0) node.defaults = { ...node.defaults, ...Object.fromEntries(values) };
  }
}

export function graphRunnable(original: SavedGraph): Runnable {
  const saved = withoutCopiedDefaults(createGraph(original), original);
  const sample = createGraph(saved);
  const entries = graphEntries(sample, saved);
  const resultIds = resultNodesOf(sample).map((node) => node.id);
  return {
    inputs: mergeInputs([...entries.values()]),
    outputs: outputsOf(resultNodesOf(sample)),
    instantiate(ports, hostPorts = {}) {
      const graph = createGraph(saved);
      enter(graph, entries, ports, hostPorts);
      return {
        nodes: graph.getTasks(),
        resultNodes: resultIds.flatMap((id) => graph.getTask(id) ?? []),
        run: (signal, registry) => runGraph(graph, { signal, registry }),
        abort: () => graph.abort(),
      };
    },
  };
}

/** The ports that a run needs, and that neither the host has set nor a caller may. */
export function starvedPorts({ inputs }: Runnable, field: string): Mistake[] {
  return inputs.starved.map((name) => ({
    field,
    problem: `leaves the required port "${name}" unset, and it is never a caller's to set. Give it a value.`,
  }));
}
