import type { ITask, TaskGraph } from "@workglow/task-graph";
import { type Mistake, ShapeError } from "../../util/check-shape.ts";
import { assertGraphSize } from "../../util/graph-size.ts";
import type { RunRegistry } from "../execute/registry.ts";
import { pathNameOf } from "../names.ts";
import { graphEntries } from "../ports/graph-inputs.ts";
import type { Inputs } from "../ports/inputs.ts";
import { graphWithoutCopiedDefaults } from "../ports/inserted-input.ts";
import type { GraphSpec } from "../spec.ts";
import { buildGraph } from "./build.ts";
import { checkGraph, checkResult, cycleMistakes, type Findings } from "./check-graph.ts";
import { unsetPorts } from "./check-nodes.ts";
import { graphSpecMistakes } from "./check-specs.ts";
import { emptyWireProblems, type NameOf } from "./check-wires.ts";
import { registryFor } from "./task-classes.ts";

interface Inspection {
  spec: GraphSpec;
  sample: TaskGraph;
  /** The nodes that a caller's values enter by, under their ids. */
  entries: Map<unknown, Inputs>;
  /** Each node's required ports that have neither a value nor a wire. */
  needed: Map<unknown, string[]>;
  found: Findings;
}

/** A port of a first node that a run must be given. */
interface NeededPort {
  id: unknown;
  port: string;
  /** A caller can give it. Otherwise only the graph's author can. */
  isOpen: boolean;
}

export function refuseMistakes(source: string, mistakes: Mistake[]): void {
  if (mistakes.length > 0) throw new ShapeError(source, mistakes);
}

/** Builds a graph and checks it. Throws a `ShapeError` if it cannot even be built. */
export function inspectGraph(
  given: GraphSpec,
  registry: RunRegistry,
  source: string,
  at: string,
  nameOf: NameOf = pathNameOf,
): Inspection {
  assertGraphSize(given, source, at.slice(0, -1));
  refuseMistakes(source, graphSpecMistakes(given, at, registry));
  const draft = buildGraph(given, registry);
  refuseMistakes(source, cycleMistakes(draft, at, nameOf));
  const spec = graphWithoutCopiedDefaults(draft, given);
  const sample = buildGraph(spec, registry);
  const entries = graphEntries(sample, spec);
  const found: Findings = { mistakes: [], warnings: [], nameOf };
  checkGraph(sample, spec, at, (node) => entries.has(node.id), found);
  checkResult(sample, at, found);
  for (const [id, { open, withheld, takesAny }] of entries) {
    const node = sample.getTask(id) as ITask;
    if (node.type !== "InputTask" || takesAny || open.size + withheld.size + Object.keys(node.defaults).length > 0)
      continue;
    for (const [wire, problem] of emptyWireProblems(node, nameOf))
      found.mistakes.push({ field: `${at}dataflows[${sample.getDataflows().indexOf(wire)}]`, problem });
  }
  const needed = new Map(spec.tasks.map(({ id, defaults }) => [id, unsetPorts(sample.getTask(id) as ITask, defaults)]));
  return { spec, sample, entries, needed, found };
}

/** All that loading a graph, and then running it with no input, would object to. Nothing runs. */
export function findingsOf(graph: GraphSpec, nameOf: NameOf): Omit<Findings, "nameOf"> & { needed: NeededPort[] } {
  try {
    const { entries, needed, found } = inspectGraph(graph, registryFor(undefined), "The graph", "", nameOf);
    const ports = [...entries].flatMap(([id, { open }]) =>
      (needed.get(id) ?? []).map((port) => ({ id, port, isOpen: open.has(port) })),
    );
    return { ...found, needed: ports };
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    return { mistakes: error.mistakes, warnings: [], needed: [] };
  }
}
