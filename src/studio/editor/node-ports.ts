// The ports of each kind of node, given the names that its wires use.
import type { JsonObject } from "../../util/json.ts";
import { type GraphNode, INPUT_TYPE, OUTPUT_TYPE, type Shape } from "../graph/graph.ts";
import { boundarySchema } from "./boundary.ts";
import { type Field, fieldsOf, isOpen } from "./schema.ts";
import { branchesOf, type Way, waysOf } from "./ways.ts";

export interface Port extends Field {
  wired: boolean;
  /** The schema names it. Any other port is there only because a wire does. */
  declared: boolean;
  /** A wire names it, but the node has no such port, as after a change of skill. */
  missing?: boolean;
  /** What it is called on the canvas, if not its name. */
  label?: string;
  /** The way of an If that it lies on. */
  way?: Way;
}

export interface Side {
  ports: Port[];
  /** A wire may add a port. */
  open: boolean;
}

export interface NodePorts {
  inputs: Side;
  outputs: Side;
  /** Its error port can be wired. */
  mayFail?: boolean;
  /** It is given to a model, and is no step of the graph. */
  isTool?: boolean;
}

export const NO_SIDE: Side = { ports: [], open: false };
export const NO_PORTS: NodePorts = { inputs: NO_SIDE, outputs: NO_SIDE };

export const plainPort = (name: string, label: string, schema: JsonObject): Port => ({
  name,
  label,
  schema,
  required: false,
  wired: false,
  declared: true,
});

function side(schema: unknown, wired: string[], implied: string[] = []): Side {
  const declared = fieldsOf(schema).filter((field) => !field.schema["x-ui-hidden"] || wired.includes(field.name));
  const others = [...new Set([...implied, ...wired])].filter((name) => !declared.some((field) => field.name === name));
  return {
    ports: [
      ...declared.map((field) => ({ ...field, wired: wired.includes(field.name), declared: true })),
      ...others.map((name) => ({
        name,
        schema: {},
        required: false,
        wired: wired.includes(name),
        declared: false,
        missing: schema !== undefined && !isOpen(schema) && name !== "*",
      })),
    ],
    open: isOpen(schema),
  };
}

export function portsOfBoundary(node: GraphNode, wiredIn: string[], wiredOut: string[]): NodePorts {
  const named = (wired: string[]): Side => ({ ...side(boundarySchema(node), wired), open: true });
  // The far side shows only where a file already wires it.
  const far = (wired: string[]): Side => (wired.length > 0 ? side(undefined, wired) : NO_SIDE);
  return node.type === OUTPUT_TYPE
    ? { inputs: named(wiredIn), outputs: far(wiredOut) }
    : { inputs: far(wiredIn), outputs: named(wiredOut) };
}

/** An If gives each input back on each way, with the type that its wire brings. */
export function portsOfIf(
  node: GraphNode,
  wiredIn: string[],
  wiredOut: string[],
  brought: (port: string) => JsonObject,
): NodePorts {
  const fields = branchesOf(node).flatMap(({ field }) => String(field ?? "").split(".")[0] || []);
  const inputs = side(true, wiredIn, [...fields, ...Object.keys(node.defaults ?? {})]);
  const given = waysOf(node).flatMap((way) =>
    inputs.ports.map(({ name: label }): Port => {
      const name = `${label}_${way.name}`;
      return { ...plainPort(name, label, brought(label)), way, wired: wiredOut.includes(name) };
    }),
  );
  const others = side(
    {},
    wiredOut.filter((name) => !given.some((port) => port.name === name)),
  );
  return { inputs, outputs: { ports: [...given, ...others.ports], open: false } };
}

export function portsOfTask(node: GraphNode, shape: Shape, wiredIn: string[], wiredOut: string[]): NodePorts {
  const inputs = side(shape.inputSchema, wiredIn);
  const { ports, open } = side(shape.outputSchema, wiredOut, shape.passesThrough ? wiredIn : []);
  const hasInput = node.subgraph?.tasks.some(({ type }) => type === INPUT_TYPE);
  return {
    inputs: { ...inputs, open: hasInput || inputs.open },
    // A loop declares its count of rounds, but gives it only to a wire.
    outputs: {
      ports: ports.filter(({ name, wired }) => wired || name !== "_iterations"),
      open: open && !shape.passesThrough,
    },
  };
}
