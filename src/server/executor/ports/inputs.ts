import type { ITask } from "@workglow/task-graph";
import { isJsonObject, type JsonObject } from "../../../util/json.ts";
import { filterPorts, type PortSet, portSetOf } from "./port-set.ts";
import { isHostInput } from "./privacy.ts";

/** What a caller can set on a task or graph. */
export interface Inputs {
  /** Every port that a skill's schema may offer. */
  open: PortSet;
  /** Those that a skill with no schema offers. */
  offered: PortSet;
  /** The declared ports that the host has set, or alone may set. */
  withheld: Map<string, JsonObject>;
  /** Whether a name is the host's, declared or not: a node that takes any name may hand it to a port of the host's. */
  isHosts(name: string): boolean;
  /** Required ports that nobody can set. */
  starved: string[];
  /** It takes ports of any name. */
  takesAny: boolean;
}

/** `toJSON()` saves an empty list or object for a port of that type which nobody set. */
export function isSet(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value !== undefined;
}

export function schemasOf(names: string[], ports: PortSet): Map<string, JsonObject> {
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
  return { open, offered: offerOf(open), withheld, isHosts, starved, takesAny: takesAny(node) };
}
