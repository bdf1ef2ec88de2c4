// The output ports that a node really has. Input nodes, delays, conditions and containers declare too few.
import { type ConditionalTask, GraphAsTask, type ITask, MapTask, WhileTask } from "@workglow/task-graph";
import { isSavedCondition, WAY_PORT, waysOf } from "../conditions.ts";
import {
  ALL_PORTS,
  isFunction,
  isOpen,
  isPassthrough,
  LIMIT_PORT,
  ROUNDS_PORT,
  resultNodesOf,
  type Socket,
  wiresInto,
} from "../topology.ts";
import { addPort, type PortSet, portSetOf } from "./port-set.ts";

/** The ports that wires bring into a node. None is required: a wire may be on a way that is not taken. */
function portsWiredInto(node: ITask): PortSet {
  const ports: PortSet = new Map();
  for (const wire of wiresInto(node)) {
    const source = node.parentGraph?.getTask(wire.sourceTaskId) as ITask;
    const given: PortSet = wire.getTransforms().length === 0 ? portsGivenBy(source) : new Map();
    if (wire.targetTaskPortId !== ALL_PORTS) {
      const port = given.get(wire.sourceTaskPortId);
      addPort(ports, wire.targetTaskPortId, { schema: {}, origin: undefined, ...port, required: false });
    } else if (wire.sourceTaskPortId === ALL_PORTS) {
      for (const [name, port] of given) addPort(ports, name, { ...port, required: false });
    }
  }
  return ports;
}

function findPortsGivenBy(node: ITask): PortSet {
  if (isSavedCondition(node)) {
    const ways = [...waysOf(node as ConditionalTask).keys()];
    return new Map([...portsWiredInto(node)].flatMap(([name, port]) => ways.map((way) => [`${name}_${way}`, port])));
  }
  const declared = portSetOf(node.outputSchema());
  // A loop declares its count of rounds, but gives it only to a wire.
  if (node.hasChildren()) declared.delete(ROUNDS_PORT);
  const isOnlyErrors = node instanceof MapTask && declared.size === 1 && declared.has("errors");
  if (declared.size > 0 && !isOnlyErrors) return declared;
  if (node.hasChildren()) {
    const inner = resultNodesOf(node.subGraph).flatMap((last) => [...portsGivenBy(last)]);
    const isList = node instanceof MapTask;
    const wrapped = inner.map(
      ([name, port]) => [name, isList ? { ...port, schema: { type: "array", items: port.schema } } : port] as const,
    );
    return new Map([...wrapped, ...declared]);
  }
  if (!isPassthrough(node)) return declared;
  const taken = portSetOf(node.inputSchema());
  return taken.size > 0 ? taken : portsWiredInto(node);
}

// Without this, a chain of delays would be walked once for each of its wires.
const known = new WeakMap<ITask, PortSet>();

/** The ports whose names are known before a run. */
export function portsGivenBy(node: ITask): PortSet {
  if (!known.has(node)) known.set(node, findPortsGivenBy(node));
  return known.get(node) as PortSet;
}

/** A container, such as `JsonTask`, whose nodes and ports depend on its input. */
export function buildsOwnBody(node: ITask): boolean {
  return node instanceof GraphAsTask && node.type !== "GraphAsTask" && !node.hasChildren();
}

/** Whether a value may come to an input port of a node that takes any name. A first node may be given anything. */
export function receives({ node, port }: Socket): boolean {
  if (wiresInto(node).length === 0 || node.defaults[port] !== undefined) return true;
  return wiresInto(node).some((wire) => {
    if (wire.targetTaskPortId !== ALL_PORTS) return wire.targetTaskPortId === port;
    const source = node.parentGraph?.getTask(wire.sourceTaskId) as ITask;
    return wire.sourceTaskPortId !== ALL_PORTS || wire.getTransforms().length > 0 || gives({ node: source, port });
  });
}

/** Whether a node may give a value on this port. */
export function gives({ node, port }: Socket): boolean {
  if (portsGivenBy(node).has(port)) return true;
  if (node instanceof WhileTask && port === LIMIT_PORT) return true;
  if (node.hasChildren())
    return port === ROUNDS_PORT || resultNodesOf(node.subGraph).some((last) => gives({ node: last, port }));
  if (isSavedCondition(node)) {
    const [, name, way = ""] = WAY_PORT.exec(port) ?? [];
    const isWay = waysOf(node as ConditionalTask).has(way) || !("conditionConfig" in node.config);
    return name !== undefined && isWay && receives({ node, port: name });
  }
  if (isPassthrough(node)) return isOpen(node.outputSchema()) && receives({ node, port });
  return isOpen(node.outputSchema()) || buildsOwnBody(node);
}

/** Whether a node's output is a function's, so that any port may be in it. */
export function givesAny(node: ITask): boolean {
  if (node.hasChildren()) return resultNodesOf(node.subGraph).some(givesAny);
  if (!isPassthrough(node) || !isOpen(node.inputSchema())) return isFunction(node);
  return wiresInto(node).some(
    ({ sourceTaskId, sourceTaskPortId: from, targetTaskPortId: to }) =>
      from === ALL_PORTS && to === ALL_PORTS && givesAny(node.parentGraph?.getTask(sourceTaskId) as ITask),
  );
}
