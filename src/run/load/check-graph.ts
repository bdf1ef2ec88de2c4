// Checks a built graph, and each graph inside it. `at` is the path to a spec in its file, ending in a dot.
import {
  type ConditionalTask,
  type Dataflow,
  FallbackTask,
  type ITask,
  type TaskGraph,
  WhileTask,
} from "@workglow/task-graph";
import { portsOf, typesOf } from "../../util/binding/port-schema.ts";
import type { Mistake } from "../../util/check-shape.ts";
import { excerpt } from "../../util/printable.ts";
import { isSavedCondition } from "../conditions.ts";
import { portsGivenBy } from "../ports/given.ts";
import type { GraphSpec, NodeSpec } from "../spec.ts";
import { ALL_PORTS, resultNodesOf, wiresInto, wiresOutOf } from "../topology.ts";
import { conditionMistakes, loopMistakes } from "./check-conditions.ts";
import { defaultsMistakes, policyMistakes, unsetPorts } from "./check-nodes.ts";
import { exclusivityIn, type NameOf, quoted, wireProblem, wireWarnings } from "./check-wires.ts";

/** A mistake stops the graph from loading. A warning is about a graph that runs, but may lose a value. */
export interface Findings {
  mistakes: Mistake[];
  warnings: Mistake[];
  nameOf: NameOf;
}

export const NEEDS_VALUE = "needs a value, or a wire.";

/** A cycle, here or in an inner graph. The other checks follow wires, so this one comes first. */
export function cycleMistakes(graph: TaskGraph, at: string, nameOf: NameOf): Mistake[] {
  const sorted = new Set(graph.topologicallySortedNodes());
  const stuck = graph.getTasks().filter((node) => !sorted.has(node));
  const problem = `The wires form a cycle, so ${excerpt(stuck.map(nameOf).map(quoted).join(", "))} can never start. Remove the wire at fault.`;
  if (stuck.length > 0) return [{ field: `${at}dataflows`, problem }];
  return graph
    .getTasks()
    .flatMap((node, index) =>
      node.hasChildren() ? cycleMistakes(node.subGraph, `${at}tasks[${index}].subgraph.`, nameOf) : [],
    );
}

export function checkNode(
  node: ITask,
  spec: NodeSpec,
  at: string,
  found: Findings,
  defaultsField = `${at}defaults`,
): void {
  found.mistakes.push(...defaultsMistakes(node, spec.defaults ?? {}, defaultsField));
  found.mistakes.push(...policyMistakes(node, at));
  if (isSavedCondition(node)) found.mistakes.push(...conditionMistakes(node as ConditionalTask, at));
  if (node instanceof WhileTask) found.mistakes.push(...loopMistakes(node, at));
  if (!spec.subgraph) return;
  // A container hands its input to the first nodes of its body.
  const isEntry = (inner: ITask): boolean => wiresInto(inner).length === 0 || node instanceof FallbackTask;
  checkGraph(node.subGraph, spec.subgraph, `${at}subgraph.`, isEntry, found);
}

/** `isEntry` says which nodes may get values from outside the graph. */
export function checkGraph(
  graph: TaskGraph,
  spec: GraphSpec,
  at: string,
  isEntry: (node: ITask) => boolean,
  found: Findings,
): void {
  const areExclusive = exclusivityIn(graph);
  for (const [index, nodeSpec] of spec.tasks.entries()) {
    const node = graph.getTask(nodeSpec.id) as ITask;
    checkNode(node, nodeSpec, `${at}tasks[${index}].`, found);
    for (const port of isEntry(node) ? [] : unsetPorts(node, nodeSpec.defaults)) {
      const problem = `The port "${excerpt(port, 60)}" of ${quoted(found.nameOf(node))} ${NEEDS_VALUE}`;
      found.mistakes.push({ field: `${at}tasks[${index}].defaults.${excerpt(port, 60)}`, problem });
    }
    const inputs = portsOf(node.inputSchema());
    for (const [port, wires] of Map.groupBy(wiresInto(node), (wire) => wire.targetTaskPortId)) {
      const gathers = port === ALL_PORTS || typesOf(inputs.get(port) ?? {}).includes("array");
      if (gathers || !clashAmong(wires, (wire) => [wire], areExclusive)) continue;
      const problem = `Several wires lead to the port "${excerpt(port, 60)}" of ${quoted(found.nameOf(node))}, and only one value is used.`;
      found.warnings.push({ field: `${at}tasks[${index}].defaults.${excerpt(port, 60)}`, problem });
    }
  }
  for (const [index, wire] of graph.getDataflows().entries()) {
    const problem = wireProblem(graph, wire, found.nameOf);
    const field = `${at}dataflows[${index}]`;
    if (problem) found.mistakes.push({ field, problem });
    else found.warnings.push(...wireWarnings(graph, wire, found.nameOf).map((each) => ({ field, problem: each })));
  }
}

/** Two items that may both be live in one run. */
function clashAmong<T>(
  items: T[],
  wiresOf: (item: T) => Dataflow[],
  areExclusive: ReturnType<typeof exclusivityIn>,
): [T, T] | undefined {
  for (const [index, one] of items.entries()) {
    const other = items.slice(index + 1).find((item) => !areExclusive(wiresOf(one), wiresOf(item)));
    if (other) return [one, other];
  }
  return undefined;
}

/** The result has one value for each name. A container makes a list of such values, so only the outer graph is checked. */
export function checkResult(graph: TaskGraph, at: string, found: Findings): void {
  const areExclusive = exclusivityIn(graph);
  // A node with an error handler gives its output only if the handler does not run.
  const lastNodes = resultNodesOf(graph).filter((node) => wiresOutOf(node).length === 0 || node.type === "OutputTask");
  const sockets = lastNodes.flatMap((node) => [...portsGivenBy(node).keys()].map((port) => ({ node, port })));
  const warned = new Set<ITask>();
  for (const [port, givers] of Map.groupBy(sockets, (socket) => socket.port)) {
    const wiresOf = ({ node }: { node: ITask }): Dataflow[] => {
      const own = wiresInto(node).filter((wire) => [port, ALL_PORTS].includes(wire.targetTaskPortId));
      return node.type === "OutputTask" && own.length > 0 ? own : wiresInto(node);
    };
    const [one, other] = clashAmong(givers, wiresOf, areExclusive)?.map(({ node }) => node) ?? [];
    if (!one || !other || warned.has(other)) continue;
    const clash = `${quoted(found.nameOf(one))} and ${quoted(found.nameOf(other))} both give "${excerpt(port, 60)}"`;
    const field = `${at}tasks[${graph.getTasks().indexOf(other)}]`;
    if (other.type === "OutputTask") {
      const problem = `The output nodes ${clash}. Rename one port, or put the nodes on different ways of a condition.`;
      found.mistakes.push({ field, problem });
    } else {
      warned.add(other);
      const problem = `The last nodes ${clash}, and the result holds only one. Add an output node, with a port for each.`;
      found.warnings.push({ field, problem });
    }
  }
}
