// A container's ports are those of the Input and Output nodes inside it.
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { FLOW_WORDS, FOR_EACH_TYPE, LOOP_TYPE } from "../graph/flow-types.ts";
import {
  extrasOf,
  findNode,
  type Graph,
  type GraphNode,
  INPUT_TYPE,
  idOf,
  isBoundary,
  OUTPUT_TYPE,
  type Shape,
} from "../graph/graph.ts";
import { boundaryPorts } from "./boundary.ts";
import { updateNode, withField } from "./edit.ts";
import { fieldsOf } from "./schema.ts";

/** A port's type, without Workglow's hints on streaming and drawing. */
export function plainSchema(schema: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([key]) => !/^(x-|title$)/.test(key)));
}

/** The type that a value has inside a container. For each hands on a list's items. */
export function schemaInside(container: GraphNode, schema: JsonObject): JsonObject {
  if (container.type !== FOR_EACH_TYPE || schema.type !== "array") return plainSchema(schema);
  return isJsonObject(schema.items) ? plainSchema(schema.items) : {};
}

function renameIn(before: GraphNode, after: GraphNode | undefined): [from: string, to: string] | undefined {
  const [old = [], now = []] = [before, after].map((node) => node && boundaryPorts(node).map(({ name }) => name));
  const [gone, come] = [old.filter((name) => !now.includes(name)), now.filter((name) => !old.includes(name))];
  return gone.length === 1 && come.length === 1 ? [String(gone[0]), String(come[0])] : undefined;
}

/** Gives a container a new inner graph. If a port in there was renamed, what uses it outside follows. */
export function withSubgraph(graph: Graph, id: string, subgraph: Graph): Graph {
  let next = updateNode(graph, id, (node) => ({ ...node, subgraph }));
  for (const inner of findNode(graph, id)?.subgraph?.tasks.filter(isBoundary) ?? []) {
    const [from, to] = renameIn(inner, findNode(subgraph, idOf(inner))) ?? [];
    if (from === undefined) continue;
    const end = inner.type === INPUT_TYPE ? "target" : "source";
    const dataflows = next.dataflows.map((wire) =>
      String(wire[`${end}TaskId`]) === id && wire[`${end}TaskPortId`] === from
        ? { ...wire, [`${end}TaskPortId`]: to }
        : wire,
    );
    next = updateNode({ ...next, dataflows }, id, (node) => {
      if (end === "source")
        return node.config?.conditionField === from ? withField(node, "config", "conditionField", to) : node;
      const value = node.defaults?.[from];
      if (value === undefined) return node;
      return withField(withField(node, "defaults", from, undefined), "defaults", String(to), value);
    });
  }
  return next;
}

const ERRORS = { type: "array", items: { type: "object" }, description: "The index and message of each failed item" };
const REACHED_LIMIT = { type: "boolean", description: "Whether the rounds ran out while the condition still held" };

/**
 * Workglow gives a container the ports of every first and last node inside it. Only those of its Input and Output are
 * meant, where it has them, and any that must be set.
 */
export function shapeOfContainer(node: GraphNode, shape: Shape, wiredIn: string[]): Shape {
  const inner = (type: string): GraphNode[] => node.subgraph?.tasks.filter((each) => each.type === type) ?? [];
  const meant = [
    ...wiredIn,
    ...Object.keys(node.defaults ?? {}),
    ...inner(INPUT_TYPE)
      .flatMap(boundaryPorts)
      .map(({ name }) => name),
  ];
  const taken = fieldsOf(shape.inputSchema).filter(({ name, required }) => required || meant.includes(name));
  const properties = Object.fromEntries(taken.map(({ name, schema }) => [name, schema]));
  const inputSchema = inner(INPUT_TYPE).length > 0 ? { ...Object(shape.inputSchema), properties } : shape.inputSchema;

  const outputSchema = outputSchemaOf(node, shape, inner(OUTPUT_TYPE));
  if (node.type !== LOOP_TYPE) return { inputSchema, outputSchema };
  const given = Object(outputSchema).properties;
  const withLimit = { ...given, reachedLimit: given?.reachedLimit ?? REACHED_LIMIT };
  return { inputSchema, outputSchema: { ...Object(outputSchema), properties: withLimit } };
}

function outputSchemaOf(node: GraphNode, shape: Shape, [output, other]: GraphNode[]): Shape["outputSchema"] {
  const isPlain = output && !other && FLOW_WORDS.has(node.type) && !node.config?.compoundMerge;
  if (!isPlain || boundaryPorts(output).length === 0) return shape.outputSchema;
  const isList = (schema: JsonObject): boolean =>
    node.type === FOR_EACH_TYPE && !(node.config?.flatten && schema.type === "array");
  const given = boundaryPorts(output).map(({ name, schema }) => [
    name,
    isList(schema) ? { type: "array", items: schema } : schema,
  ]);
  const errors = extrasOf(node).onItemError === "collect" && { errors: ERRORS };
  return { properties: { ...Object.fromEntries(given), ...errors } };
}

/** The names under which a container's input would replace a value saved on one of these first nodes, at any depth. */
export function savedOnFirstNodes({ tasks, dataflows }: Graph): string[] {
  return tasks
    .filter((node) => !dataflows.some((wire) => wire.targetTaskId === node.id))
    .flatMap((node) => [
      ...Object.keys(node.defaults ?? {}),
      ...(node.subgraph ? savedOnFirstNodes(node.subgraph) : []),
    ]);
}
