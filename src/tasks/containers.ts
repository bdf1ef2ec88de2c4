import { GraphAsTask, type ITask, IteratorTask, type TaskGraph, WhileTask } from "@workglow/task-graph";
import { deepEqual } from "@workglow/util";
import { isJsonObject, type JsonObject } from "../util/json.ts";

// A node has no way up to the loop or group that holds its graph, so each is noted as it hands out that graph.
const holders = new WeakMap<TaskGraph, GraphAsTask>();
const subGraph = Object.getOwnPropertyDescriptor(GraphAsTask.prototype, "subGraph");

Object.defineProperty(GraphAsTask.prototype, "subGraph", {
  ...subGraph,
  get(this: GraphAsTask): TaskGraph {
    const body: TaskGraph = subGraph?.get?.call(this);
    holders.set(body, this);
    return body;
  },
});

/** The outermost graph around a node, through any loops and groups. */
export function outermostGraph({ parentGraph }: Pick<ITask, "parentGraph">): TaskGraph | undefined {
  const holder = parentGraph && holders.get(parentGraph);
  return (holder && outermostGraph(holder)) ?? parentGraph;
}

/** Ends the streams on a failed node's wires. Workglow closes one only on `stream_end`, which never follows a throw. */
export function failWires(node: Pick<ITask, "id" | "parentGraph" | "emit" | "runOutputData">, error: Error): void {
  // A group passes on the events of its last nodes, and an error among them leaves its own run's rejection unhandled.
  if (node.parentGraph?.getTargetDataflows(node.id).length) node.emit("stream_chunk", { type: "error", error });
  node.emit("stream_end", node.runOutputData);
}

// A loop or group fails with the node inside it, and has wires of its own.
for (const prototype of [GraphAsTask.prototype, WhileTask.prototype] as GraphAsTask[]) {
  const { executeStream } = prototype;
  prototype.executeStream = async function* (input, context) {
    try {
      yield* executeStream.call(this, input, context);
    } catch (error) {
      failWires(this, error as Error);
      throw error;
    }
  };
}

const portsOf = (schema: unknown): JsonObject =>
  isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties : {};

/**
 * A map insists on iterating over every list port of its body, and fails where one is unset, as `files` mostly is.
 * On these nodes it iterates over a list of lists, and passes anything else to each round as it is.
 */
export function letMapsPassLists(isOurs: (node: ITask) => boolean): void {
  const analyze = IteratorTask.prototype.analyzeIterationInput;
  IteratorTask.prototype.analyzeIterationInput = function (input) {
    const ports = portsOf(this.getIterationInputSchema());
    for (const node of this.subGraph.getTasks().filter(isOurs)) {
      for (const [name, own] of Object.entries(portsOf(node.inputSchema()))) {
        const [port, value] = [ports[name], input[name]];
        // The map's own wrapper around our port. Any other form is the host's choice, or another node's port.
        const isWrapped = isJsonObject(port) && Array.isArray(port.anyOf) && deepEqual(port.anyOf[0], own);
        if (isWrapped && isJsonObject(own) && own.type === "array") {
          port["x-ui-iteration"] = Array.isArray(value) && Array.isArray(value[0]);
        }
      }
    }
    return analyze.call(this, input);
  };
}
