import { type ITask, TaskAbortedError, type TaskGraph, TaskStatus } from "@workglow/task-graph";
import type { ServiceRegistry } from "@workglow/util";
import type { JsonObject } from "../../util/json.ts";
import { ERROR_PORT, resultNodesOf } from "./nodes.ts";

export interface GraphRunOptions {
  signal?: AbortSignal;
  registry?: ServiceRegistry;
}

/** Workglow closes a node's wires only on `stream_end`, so after a throw its consumers would wait for ever. */
function closeStreams(node: ITask, error: unknown): void {
  node.emit("stream_chunk", { type: "error", error: error as Error });
  node.emit("stream_end", node.runOutputData);
}

/** Tells of a node's failure as it was thrown. Workglow's own event has a copy without the class or the stack. */
function watchNode(node: ITask, isStopped: () => boolean, onFailure: (error: unknown) => void): void {
  const { runner } = node;
  const run = runner.run.bind(runner);
  let isStreaming = false;
  const fail = (error: unknown): void => {
    if (isStreaming) closeStreams(node, error);
    onFailure(error);
  };
  node.on("stream_start", () => {
    isStreaming = true;
  });
  node.on("stream_end", () => {
    isStreaming = false;
  });
  // A node that ignores its signal never returns from a timeout, but this event comes all the same.
  node.on("abort", fail);
  runner.run = async (input, config) => {
    // An abort reaches only the nodes that are running, not one that is about to.
    if (isStopped()) throw new TaskAbortedError();
    try {
      return await run(input, config);
    } catch (error) {
      fail(error);
      throw error;
    }
  };
}

function hasErrorWire(graph: TaskGraph, node: ITask): boolean {
  return graph.getTargetDataflows(node.id).some((wire) => wire.sourceTaskPortId === ERROR_PORT);
}

/** A `FallbackTask` runs each alternative by itself, and gives it neither the run's signal nor its registry. */
function leadAlternatives(fallback: ITask, registry: ServiceRegistry | undefined): void {
  for (const node of fallback.subGraph.getTasks()) {
    const run = node.runner.run.bind(node.runner);
    node.runner.run = async (input, config) => {
      if (fallback.status === TaskStatus.ABORTING) throw new TaskAbortedError();
      return run(input, { registry, ...config });
    };
    fallback.on("abort", () => node.abort());
  }
}

/** Mends how the graph inside a loop or group runs. Nothing for another node. */
export function guardChildren(node: ITask, registry: ServiceRegistry | undefined): void {
  if (!node.hasChildren()) return;
  guardGraph(node.subGraph, registry);
  if (node.type === "FallbackTask") leadAlternatives(node, registry);
}

/**
 * Mends how a graph, and each one nested in it, runs: a failure aborts the node's siblings and is the error that the
 * run throws, and the registry is not lost in a loop. `onFailure` hears of it without waiting for those siblings.
 */
export function guardGraph(graph: TaskGraph, registry?: ServiceRegistry, onFailure?: (error: unknown) => void): void {
  let current: { failure?: unknown; signal: AbortSignal | undefined } | undefined;
  const isStopped = (): boolean => current?.failure !== undefined || current?.signal?.aborted === true;
  const fail = (error: unknown): void => {
    if (!current || current.failure !== undefined) return;
    current.failure = error;
    onFailure?.(error);
    graph.abort();
  };
  for (const node of graph.getTasks()) {
    watchNode(node, isStopped, hasErrorWire(graph, node) ? () => {} : fail);
    guardChildren(node, registry);
  }

  const run = graph.run.bind(graph);
  graph.run = (async (input, config) => {
    current = { signal: config?.parentSignal };
    try {
      return await run(input, { ...config, registry: registry ?? config?.registry });
    } catch (error) {
      throw current.failure ?? error;
    } finally {
      current = undefined;
    }
  }) as TaskGraph["run"];
}

/**
 * Runs a freshly loaded graph, and gives its output nodes' ports. It ends as soon as a node fails or the signal fires.
 * Input goes in as the `defaults` of the nodes that it is for: `graph.run(input)` would hand it to every first node.
 */
export function runGraph(graph: TaskGraph, { signal, registry }: GraphRunOptions = {}): Promise<JsonObject> {
  return new Promise((resolve, reject) => {
    guardGraph(graph, registry, reject);
    const outputs = (): JsonObject => Object.assign({}, ...resultNodesOf(graph).map((node) => node.runOutputData));
    graph.run({}, { parentSignal: signal }).then(outputs).then(resolve, reject);
  });
}
