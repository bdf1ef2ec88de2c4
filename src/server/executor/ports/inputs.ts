import type { ITask, TaskGraph } from "@workglow/task-graph";
import { portsOf } from "../../../util/binding/port-schema.ts";
import { isJsonObject, type JsonObject } from "../../../util/json.ts";
import type { SavedGraph } from "../../../util/saved-graph.ts";
import { ALL_PORTS, rootsOf, socketsFedBy, socketsFeeding } from "../nodes.ts";
import { addPort, filterPorts, type PortSet, portSetOf } from "./port-set.ts";
import { isHostInput } from "./privacy.ts";

/** What a caller can set on a task or graph. */
export interface Inputs {
  /** Every port that a skill's schema may offer. */
  open: PortSet;
  /** Those that a skill with no schema offers. */
  offered: PortSet;
  /** The ports that the host has set, or alone may set. */
  withheld: Map<string, JsonObject>;
  /** Required ports that nobody can set. */
  starved: string[];
  /** It takes ports of any name. */
  takesAny: boolean;
}

/** `toJSON()` saves an empty list or object for a port of that type which nobody set. */
export function isSet(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value !== undefined;
}

function schemasOf(names: string[], ports: PortSet): Map<string, JsonObject> {
  return new Map(names.map((name) => [name, ports.get(name)?.schema ?? {}]));
}

function takesAny(node: ITask): boolean {
  const schema: unknown = node.inputSchema();
  return schema === true || (isJsonObject(schema) && Boolean(schema.additionalProperties));
}

/** The required ports; where there are none, the one that a message's text is for. */
function offerOf(open: PortSet): PortSet {
  const required = filterPorts(open, (_, port) => port.required);
  const name = ["prompt", "text"].find((candidate) => open.has(candidate));
  const port = name && open.get(name);
  return required.size === 0 && port ? new Map([[name, { ...port, required: true }]]) : required;
}

/** A task's ports, less those in its saved `defaults`, which are the host's. */
export function taskInputs(node: ITask, defaults: JsonObject = {}): Inputs {
  const declared = portSetOf(node.inputSchema());
  const isHosts = (port: string): boolean =>
    (declared.get(port)?.required ? isSet(defaults[port]) : defaults[port] !== undefined) ||
    isHostInput({ node, port });
  const withheld = schemasOf([...declared.keys(), ...Object.keys(defaults)].filter(isHosts), declared);
  const open = filterPorts(declared, (name) => !withheld.has(name));
  const starved = [...withheld.keys()].filter(
    (name) => declared.get(name)?.required && node.defaults[name] === undefined,
  );
  return { open, offered: offerOf(open), withheld, starved, takesAny: takesAny(node) };
}

/** An input node that declares nothing has the ports that its wires lead to. */
function wiredInputs(graph: TaskGraph, node: ITask): PortSet {
  const ports: PortSet = new Map();
  for (const wire of graph.getTargetDataflows(node.id)) {
    const target = graph.getTask(wire.targetTaskId);
    if (!target) continue;
    if (wire.sourceTaskPortId === ALL_PORTS) {
      if (wire.targetTaskPortId !== ALL_PORTS) continue;
      for (const [name, port] of taskInputs(target, target.defaults).offered) addPort(ports, name, port);
      continue;
    }
    const port =
      wire.getTransforms().length > 0 ? undefined : portSetOf(target.inputSchema()).get(wire.targetTaskPortId);
    const required = port?.required === true && !isSet(target.defaults[wire.targetTaskPortId]);
    addPort(ports, wire.sourceTaskPortId, { schema: port?.schema ?? {}, origin: port?.origin, required });
  }
  return ports;
}

/** An input node's ports. Its saved `defaults` are only what holds where the caller gives nothing. */
function inputNodeInputs(graph: TaskGraph, node: ITask): Inputs {
  const declared = portSetOf(node.inputSchema());
  const all = declared.size > 0 ? declared : wiredInputs(graph, node);
  for (const [name, port] of all) {
    all.set(name, { ...port, required: port.required && !isSet(node.defaults[name]) });
  }
  const withheld = schemasOf(
    [...all.keys()].filter((port) => isHostInput({ node, port })),
    all,
  );
  const open = filterPorts(all, (name) => !withheld.has(name));
  const starved = [...withheld.keys()].filter(
    (name) => all.get(name)?.required && !("default" in (all.get(name)?.schema ?? {})),
  );
  return { open, offered: open, withheld, starved, takesAny: false };
}

/** With no input node, a graph takes what its first nodes take, and the required ports that no wire feeds. */
function looseInputs(graph: TaskGraph, node: ITask, defaults: JsonObject | undefined): Inputs {
  const inputs = taskInputs(node, defaults);
  if (rootsOf(graph).includes(node)) return inputs;
  const isUnfed = (port: string): boolean => socketsFeeding({ node, port }).length === 0;
  const open = filterPorts(inputs.open, (name, port) => port.required && isUnfed(name));
  return { open, offered: open, withheld: new Map(), starved: inputs.starved.filter(isUnfed), takesAny: false };
}

/** The inputs of each node that a caller's values enter by, under the node's id. */
export function graphEntries(graph: TaskGraph, saved: SavedGraph): Map<unknown, Inputs> {
  const inputNodes = graph.getTasks().filter((node) => node.type === "InputTask");
  if (inputNodes.length > 0) return new Map(inputNodes.map((node) => [node.id, inputNodeInputs(graph, node)]));
  const defaultsOf = (node: ITask): JsonObject | undefined => saved.tasks.find(({ id }) => id === node.id)?.defaults;
  return new Map(graph.getTasks().map((node) => [node.id, looseInputs(graph, node, defaultsOf(node))]));
}

export function mergeInputs(entries: Inputs[]): Inputs {
  const merged: Inputs = { open: new Map(), offered: new Map(), withheld: new Map(), starved: [], takesAny: false };
  for (const { open, offered, starved } of entries) {
    for (const [name, port] of open) addPort(merged.open, name, port);
    for (const [name, port] of offered) addPort(merged.offered, name, port);
    merged.starved.push(...starved);
  }
  merged.withheld = new Map(
    entries.flatMap(({ withheld }) => [...withheld]).filter(([name]) => !merged.open.has(name)),
  );
  return merged;
}

/**
 * `Workflow.toJSON()` copies each first node's ports onto an input node, with their schemas' `default`. Down the wire,
 * that would beat the value saved on the node: `maxRounds: 2` would become 8. This takes such copies out.
 */
export function withoutCopiedDefaults(graph: TaskGraph, saved: SavedGraph): SavedGraph {
  const tasks = saved.tasks.map((task) => {
    const node = graph.getTask(task.id);
    if (node?.type !== "InputTask" || !isJsonObject(task.config?.inputSchema)) return task;
    const ports = [...portsOf(node.inputSchema())].map(([name, schema]) => {
      const { default: copied, ...rest } = schema;
      const isCopy = socketsFedBy({ node, port: name }).some(({ node: target, port }) => {
        const original = portsOf(target.inputSchema()).get(port)?.default;
        return JSON.stringify(original) === JSON.stringify(copied) && target.defaults[port] !== undefined;
      });
      return [name, isCopy ? rest : schema];
    });
    const inputSchema = { ...task.config.inputSchema, properties: Object.fromEntries(ports) };
    return { ...task, config: { ...task.config, inputSchema } };
  });
  return { ...saved, tasks };
}
