import type { ITask } from "@workglow/task-graph";
import {
  ALL_PORTS,
  handsOn,
  isModelAgent,
  isPassthrough,
  resultNodesOf,
  type Socket,
  socketsFeeding,
} from "../nodes.ts";
import { addPort, type PortSet, portSetOf } from "./port-set.ts";
import { isPrivateOutput } from "./privacy.ts";

/** What a task or graph gives. */
export interface Outputs {
  /** What leaves for a skill with no schema. */
  offered: PortSet;
  /** Whether a port never leaves, whatever a skill's schema says. */
  isPrivate(name: string): boolean;
}

/** An output node that declares nothing has the ports that its wires come from. */
function wiredOutputs(node: ITask): PortSet {
  const ports: PortSet = new Map();
  for (const wire of node.parentGraph?.getSourceDataflows(node.id) ?? []) {
    const source = node.parentGraph?.getTask(wire.sourceTaskId);
    const given: PortSet = source && wire.getTransforms().length === 0 ? portsGivenBy(source) : new Map();
    // Never required: the wire may be on a branch that is not taken.
    if (wire.targetTaskPortId !== ALL_PORTS) {
      addPort(ports, wire.targetTaskPortId, {
        schema: {},
        origin: undefined,
        ...given.get(wire.sourceTaskPortId),
        required: false,
      });
    } else if (wire.sourceTaskPortId === ALL_PORTS) {
      for (const [name, port] of given) addPort(ports, name, { ...port, required: false });
    }
  }
  return ports;
}

function portsGivenBy(node: ITask): PortSet {
  const declared = portSetOf(node.outputSchema());
  // A loop declares its count of rounds, and never gives it.
  if (node.hasChildren()) declared.delete("_iterations");
  if (declared.size > 0) return declared;
  if (node.hasChildren()) return new Map(resultNodesOf(node.subGraph).flatMap((last) => [...portsGivenBy(last)]));
  if (!handsOn(node)) return declared;
  const taken = portSetOf(node.inputSchema());
  return taken.size > 0 ? taken : wiredOutputs(node);
}

/** The ports of the nodes whose output is the result. */
export function outputsOf(nodes: ITask[]): Outputs {
  const isPrivate = (port: string): boolean => nodes.some((node) => isPrivateOutput({ node, port }));
  const offered: PortSet = new Map();
  for (const node of nodes) {
    for (const [name, port] of portsGivenBy(node)) {
      // An agent's `object` is only there where the host asked for one.
      const isAbsent = isModelAgent(node) && name === "object" && node.defaults.outputSchema === undefined;
      if (!isPrivate(name) && !isAbsent)
        addPort(offered, name, { ...port, required: port.required && nodes.length === 1 });
    }
  }
  return { offered, isPrivate };
}

/** The node that first writes an output port's text. An output node holds a stream back, so we listen upstream of it. */
export function writerOf(socket: Socket): Socket | undefined {
  const { node, port } = socket;
  if (isPassthrough(node)) {
    const [source, ...others] = socketsFeeding(socket).filter((feed) => portsGivenBy(feed.node).has(feed.port));
    return source && others.length === 0 && !source.transformed ? writerOf(source) : undefined;
  }
  // Only a plain group: a loop writes once a round, and only its last round is the answer.
  if (node.type !== "GraphAsTask" || !node.hasChildren()) return node.hasChildren() ? undefined : socket;
  const [last, ...others] = resultNodesOf(node.subGraph);
  return last && others.length === 0 ? writerOf({ node: last, port }) : undefined;
}
