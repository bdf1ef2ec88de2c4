import { type Graph, type GraphNode, INPUT_TYPE, idOf, isBoundary, OUTPUT_TYPE, type Shape } from "../graph/graph.ts";
import { type Field, fieldsOf, isOpen } from "./schema.ts";

export interface Port extends Field {
  wired: boolean;
  /** The schema names it. Any other port is there only because a wire does. */
  declared: boolean;
  /** A wire names it, but the node has no such port, as after a change of skill. */
  missing?: boolean;
}

export interface Side {
  ports: Port[];
  /** A wire may add a port. */
  open: boolean;
}

export interface NodePorts {
  inputs: Side;
  outputs: Side;
}

/** Every node has these: all its ports at once, and its error. */
const WORKGLOWS_OWN = ["*", "[error]"];
const NO_SIDE: Side = { ports: [], open: false };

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
        missing: schema !== undefined && !isOpen(schema) && !WORKGLOWS_OWN.includes(name),
      })),
    ],
    open: isOpen(schema),
  };
}

/** The schema of an input or output node's ports. */
export function boundarySchema(node: GraphNode): unknown {
  const { inputSchema, outputSchema } = node.config ?? {};
  return node.type === INPUT_TYPE ? (outputSchema ?? inputSchema) : (inputSchema ?? outputSchema);
}

function portsOfNode(node: GraphNode, shape: Shape, wiredIn: string[], wiredOut: string[]): NodePorts {
  if (isBoundary(node)) {
    const named = (wired: string[]): Side => ({ ...side(boundarySchema(node), wired), open: true });
    // The far side shows only where a file already wires it.
    const far = (wired: string[]): Side => (wired.length > 0 ? side(undefined, wired) : NO_SIDE);
    return node.type === OUTPUT_TYPE
      ? { inputs: named(wiredIn), outputs: far(wiredOut) }
      : { inputs: far(wiredIn), outputs: named(wiredOut) };
  }
  const outputs = side(shape.outputSchema, wiredOut, shape.passesThrough ? wiredIn : []);
  return {
    inputs: side(shape.inputSchema, wiredIn),
    outputs: { ...outputs, open: outputs.open && !shape.passesThrough },
  };
}

/** Every node's ports: those of its schemas, and those that wires name, so that a node of an unknown type has some. */
export function portsOfGraph(graph: Graph, shapeOf: (node: GraphNode) => Shape): Map<string, NodePorts> {
  const into = Map.groupBy(graph.dataflows, (wire) => String(wire.targetTaskId));
  const outOf = Map.groupBy(graph.dataflows, (wire) => String(wire.sourceTaskId));
  return new Map(
    graph.tasks.map((node) => {
      const wiredIn = into.get(idOf(node))?.map((wire) => wire.targetTaskPortId) ?? [];
      const wiredOut = outOf.get(idOf(node))?.map((wire) => wire.sourceTaskPortId) ?? [];
      return [idOf(node), portsOfNode(node, shapeOf(node), wiredIn, wiredOut)];
    }),
  );
}
