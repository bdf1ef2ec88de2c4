import { type Dataflow, type ITask, type TaskGraph, TransformRegistry } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { describePort } from "../../util/binding/check-ports.ts";
import { portsOf } from "../../util/binding/port-schema.ts";
import { portsFit } from "../../util/binding/ports-fit.ts";
import { suggestName } from "../../util/check-shape.ts";
import type { JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import { excerpt } from "../../util/printable.ts";
import { isCondition, isExclusive, wayOfPort, waysOf } from "../conditions.ts";
import { buildsOwnBody, gives, portsGivenBy } from "../ports/given.ts";
import { isSkipped } from "../skipping.ts";
import { ALL_PORTS, ERROR_PORT, isOpen, wiresOutOf } from "../topology.ts";
import { paramMisfits } from "./check-transforms.ts";

/** What a message calls a node. */
export type NameOf = (node: ITask) => string;

export const quoted = (name: string): string => `"${excerpt(name, 60)}"`;

/** The nodes whose ports come from a peer, and what of the peer's they stand for. */
const DISCOVERED = new Map([
  ["A2AAgentTask", "skill"],
  ["McpToolTask", "tool"],
]);

/** The fix for a port that a node lacks. */
function adviceOn(node: ITask, side: "Input" | "Output", port: string, known: string[]): string {
  const owner = DISCOVERED.get(node.type);
  const setting = `${owner}${side}Schema`;
  if (!owner || Object(node.config)[setting]) return suggestName(port, known);
  return (
    `It has its ${owner}'s ports only if config.${setting} is set, which the node's discover() does. ` +
    `Without that, it has: ${known.join(", ")}.`
  );
}

function endsOf(graph: TaskGraph, wire: Dataflow, nameOf: NameOf): string {
  const end = (id: unknown, port: string): string => excerpt(`${nameOf(graph.getTask(id) as ITask)}.${port}`, 80);
  return `${end(wire.sourceTaskId, wire.sourceTaskPortId)} to ${end(wire.targetTaskId, wire.targetTaskPortId)}`;
}

export function wireWarnings(graph: TaskGraph, wire: Dataflow, nameOf: NameOf): string[] {
  return paramMisfits(wire).map(({ problem }) => `On the wire from ${endsOf(graph, wire, nameOf)}, the ${problem}`);
}

/** Why a wire would carry nothing, or the wrong value. Undefined if it is sound. */
export function wireProblem(graph: TaskGraph, wire: Dataflow, nameOf: NameOf): string | undefined {
  const [source, target] = [graph.getTask(wire.sourceTaskId) as ITask, graph.getTask(wire.targetTaskId) as ITask];
  const [from, to] = [wire.sourceTaskPortId, wire.targetTaskPortId];
  const ends = endsOf(graph, wire, nameOf);
  const problem = (cause: string): string => `The wire from ${ends} carries nothing: ${cause}`;
  const isNamed = (port: string): boolean => port !== ALL_PORTS && port !== ERROR_PORT;
  const [outputs, inputs] = [portsGivenBy(source), portsOf(target.inputSchema())];
  if (isNamed(from) && !gives({ node: source, port: from })) {
    return problem(
      `${quoted(nameOf(source))} has no such output. ${adviceOn(source, "Output", from, [...outputs.keys()])}`,
    );
  }
  if (isNamed(to) && !inputs.has(to) && !isOpen(target.inputSchema()) && !buildsOwnBody(target)) {
    return problem(`${quoted(nameOf(target))} has no such input. ${adviceOn(target, "Input", to, [...inputs.keys()])}`);
  }
  const misfit = paramMisfits(wire).find(({ isHarmless }) => !isHarmless);
  if (misfit) return `On the wire from ${ends}, the ${misfit.problem}`;
  let given = outputs.get(from)?.schema ?? {};
  for (const { id, params = {} } of wire.getTransforms()) {
    const transform = TransformRegistry.all.get(id);
    if (!transform) {
      return problem(
        `"${excerpt(String(id), 60)}" is no transform. ${suggestName(String(id), [...TransformRegistry.all.keys()])}`,
      );
    }
    try {
      given = transform.inferOutputSchema(given as DataPortSchema, params) as JsonObject;
    } catch (error) {
      return problem(`its transform "${id}" does not fit. ${excerpt(messageOf(error))}`);
    }
  }
  const taken = to === ALL_PORTS ? { type: "object" } : (inputs.get(to) ?? {});
  if (portsFit(given, taken)) return undefined;
  return problem(
    `it brings ${describePort(given)}, and the port takes ${describePort(taken)}. Add a transform, or change a port.`,
  );
}

/** The wires that would take all the ports of a graph's input node as one object, though that node has none. */
export function emptyWireProblems(node: ITask, nameOf: NameOf): [Dataflow, string][] {
  const problem =
    `The wire from ${excerpt(nameOf(node), 60)}.* carries nothing: ${quoted(nameOf(node))} has no ports. Declare them in ` +
    'its config.inputSchema and config.outputSchema, as in { "type": "object", "properties": { "name": { "type": "string" } } }.';
  return wiresOutOf(node)
    .filter((wire) => wire.sourceTaskPortId === ALL_PORTS && wire.targetTaskPortId !== ALL_PORTS)
    .map((wire) => [wire, problem]);
}

/** For each thing that a node may do, the test for the wires that are then live. One entry if it has no choice. */
function outcomesOf(node: ITask): ((port: string) => boolean)[] {
  const ways = isCondition(node) && isExclusive(node) ? [...waysOf(node).keys()] : [undefined];
  const successes = ways.map(
    (way) => (port: string) => port !== ERROR_PORT && (!way || (wayOfPort(node, port) ?? way) === way),
  );
  const mayFail = wiresOutOf(node).some((wire) => wire.sourceTaskPortId === ERROR_PORT);
  return mayFail ? [...successes, (port) => port === ERROR_PORT] : successes;
}

/** The wires that may be live if `brancher` has this outcome, whatever the other nodes do. */
function liveWires(graph: TaskGraph, brancher: ITask, isTaken: (port: string) => boolean): Set<Dataflow> {
  const live = new Set<Dataflow>();
  for (const node of graph.topologicallySortedNodes()) {
    if (isSkipped(node, (wire) => live.has(wire))) continue;
    for (const wire of wiresOutOf(node)) if (node !== brancher || isTaken(wire.sourceTaskPortId)) live.add(wire);
  }
  return live;
}

/** A test for two groups of wires that are never both live, because they lie on different ways out of one node. */
export function exclusivityIn(graph: TaskGraph): (one: Dataflow[], other: Dataflow[]) => boolean {
  let branchers: Set<Dataflow>[][] | undefined;
  return (one, other) => {
    branchers ??= graph
      .getTasks()
      .filter((node) => outcomesOf(node).length > 1)
      .map((node) => outcomesOf(node).map((isTaken) => liveWires(graph, node, isTaken)));
    const reaches = (live: Set<Dataflow>, wires: Dataflow[]): boolean =>
      wires.length === 0 || wires.some((wire) => live.has(wire));
    return branchers.some((outcomes) => outcomes.every((live) => !(reaches(live, one) && reaches(live, other))));
  };
}
