// Questions about a graph's nodes and wires that loading and running share.
import type { Dataflow, ITask, TaskGraph } from "@workglow/task-graph";
import { portsOf } from "../util/binding/port-schema.ts";
import { isJsonObject } from "../util/json.ts";
import { isCodeCondition, wayOfPort } from "./conditions.ts";

/** On a wire, this stands for every port of the node. */
export const ALL_PORTS = "*";

/** A wire from this port carries the node's failure, and keeps it from failing the graph. */
export const ERROR_PORT = "[error]";

/** What a loop says of itself: whether its rounds ran out while its condition held, and how many it took. */
export const LIMIT_PORT = "reachedLimit";
export const ROUNDS_PORT = "_iterations";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Nobody named the node, so Workglow did. */
export function hasRandomId({ id }: { id?: unknown }): boolean {
  return UUID.test(String(id));
}

/** By name, so that the `AgentTask` of a later Workglow is guarded like ours. */
export function isModelAgent(node: ITask): boolean {
  return node.type === "AgentTask";
}

/** An input or output node. */
export function isBoundary(node: ITask): boolean {
  return Object(node.constructor).isPassthrough === true;
}

/** A node that gives each input back under the same name, such as a boundary or a delay. */
export function isPassthrough(node: ITask): boolean {
  return isBoundary(node) || Object(node.constructor).passthroughInputsToOutputs === true;
}

/** A plain function, from `pipe(fn)` or a `LambdaTask`. Its ports are only known when it runs. */
export function isFunction(node: ITask): boolean {
  return !isBoundary(node) && !node.hasChildren() && portsOf(node.outputSchema()).has(ALL_PORTS);
}

/** Whether a schema allows ports that it does not declare. */
export function isOpen(schema: unknown): boolean {
  return schema === true || (isJsonObject(schema) && Boolean(schema.additionalProperties));
}

export function wiresInto(node: ITask): Dataflow[] {
  return node.parentGraph?.getSourceDataflows(node.id) ?? [];
}

export function wiresOutOf(node: ITask): Dataflow[] {
  return node.parentGraph?.getTargetDataflows(node.id) ?? [];
}

export function rootsOf(graph: TaskGraph): ITask[] {
  return graph.getTasks().filter((node) => wiresInto(node).length === 0);
}

/** A node whose output feeds no other. Its failure may. */
export function isLast(node: ITask): boolean {
  return wiresOutOf(node).every((wire) => wire.sourceTaskPortId === ERROR_PORT);
}

/** The nodes whose output is the graph's: its output nodes, else those that feed no other. */
export function resultNodesOf(graph: TaskGraph): ITask[] {
  const outputs = graph.getTasks().filter((node) => node.type === "OutputTask");
  return outputs.length > 0 ? outputs : graph.getTasks().filter(isLast);
}

/** One port of one node. */
export interface Socket {
  node: ITask;
  port: string;
}

/** A branch of a condition in code carries all the condition's ports, as `*` does. */
function sourcePortOf({ sourceTaskPortId: port }: Dataflow, source: ITask): string {
  return isCodeCondition(source) && wayOfPort(source, port) ? ALL_PORTS : port;
}

/** Where the wires from an output port lead. */
export function socketsFedBy({ node, port }: Socket): Socket[] {
  return wiresOutOf(node).flatMap((wire) => {
    const [from, to] = [sourcePortOf(wire, node), wire.targetTaskPortId];
    if (from !== port && from !== ALL_PORTS && port !== ALL_PORTS) return [];
    const target = node.parentGraph?.getTask(wire.targetTaskId) as ITask;
    return { node: target, port: from === ALL_PORTS && to === ALL_PORTS ? port : to };
  });
}

/** Where the wires into an input port come from, and whether each changes the value on its way. */
export function socketsFeeding({ node, port }: Socket): (Socket & { transformed: boolean })[] {
  return wiresInto(node).flatMap((wire) => {
    const to = wire.targetTaskPortId;
    if (to !== port && to !== ALL_PORTS && port !== ALL_PORTS) return [];
    const source = node.parentGraph?.getTask(wire.sourceTaskId) as ITask;
    const from = sourcePortOf(wire, source);
    // A whole failure has only these two ports.
    if (from === ERROR_PORT && to !== port && !["error", "errorType", ALL_PORTS].includes(port)) return [];
    const transformed = wire.getTransforms().length > 0;
    return { node: source, port: from === ALL_PORTS && to === ALL_PORTS ? port : from, transformed };
  });
}

/** `toJSON()` saves an empty list or object for a port of that type which nobody set. */
export function isSet(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value !== undefined;
}
