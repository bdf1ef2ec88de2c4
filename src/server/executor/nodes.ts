import type { ITask, TaskGraph } from "@workglow/task-graph";

/** On a wire, this stands for every port of the node. */
export const ALL_PORTS = "*";

/** A wire from this port carries the node's failure, and keeps it from failing the graph. */
export const ERROR_PORT = "[error]";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Nobody named the node, so Workglow did. */
export function hasRandomId(node: ITask): boolean {
  return UUID.test(String(node.id));
}

/** By name, so that the `AgentTask` of a later Workglow is guarded like ours. */
export function isModelAgent(node: ITask): boolean {
  return node.type === "AgentTask";
}

/** An input or output node, which hands each port on unchanged. */
export function isPassthrough(node: ITask): boolean {
  return (node.constructor as { isPassthrough?: boolean }).isPassthrough === true;
}

/** It gives each port back under its own name, at once or after a delay. */
export function handsOn(node: ITask): boolean {
  return isPassthrough(node) || Object(node.constructor).passthroughInputsToOutputs === true;
}

/** Visits the nodes, and all that are nested in them. */
export function forEachNode(nodes: ITask[], visit: (node: ITask) => void): void {
  for (const node of nodes) {
    visit(node);
    if (node.hasChildren()) forEachNode(node.subGraph.getTasks(), visit);
  }
}

export function rootsOf(graph: TaskGraph): ITask[] {
  return graph.getTasks().filter((node) => graph.getSourceDataflows(node.id).length === 0);
}

/** The nodes whose output is the graph's: its output nodes, else those that feed no other. */
export function resultNodesOf(graph: TaskGraph): ITask[] {
  const outputs = graph.getTasks().filter((node) => node.type === "OutputTask");
  if (outputs.length > 0) return outputs;
  return graph.getTasks().filter((node) => graph.getTargetDataflows(node.id).length === 0);
}

/** One port of one node. */
export interface Socket {
  node: ITask;
  port: string;
}

/** Where the wires from an output port lead. */
export function socketsFedBy({ node, port }: Socket): Socket[] {
  const graph = node.parentGraph;
  return (graph?.getTargetDataflows(node.id) ?? []).flatMap(
    ({ sourceTaskPortId: from, targetTaskPortId: to, targetTaskId }) => {
      const target = graph?.getTask(targetTaskId);
      if (!target || (from !== port && from !== ALL_PORTS && port !== ALL_PORTS)) return [];
      return { node: target, port: from === ALL_PORTS && to === ALL_PORTS ? port : to };
    },
  );
}

/** Where the wires into an input port come from, and whether each changes the value on its way. */
export function socketsFeeding({ node, port }: Socket): (Socket & { transformed: boolean })[] {
  const graph = node.parentGraph;
  return (graph?.getSourceDataflows(node.id) ?? []).flatMap((wire) => {
    const { sourceTaskPortId: from, targetTaskPortId: to } = wire;
    const source = graph?.getTask(wire.sourceTaskId);
    if (!source || (to !== port && to !== ALL_PORTS && port !== ALL_PORTS)) return [];
    const transformed = wire.getTransforms().length > 0;
    return { node: source, port: from === ALL_PORTS && to === ALL_PORTS ? port : from, transformed };
  });
}
