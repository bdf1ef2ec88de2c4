import { setTimeout as sleep } from "node:timers/promises";
import { createGraphFromGraphJSON, type ITask, type TaskGraphJson } from "@workglow/task-graph";
import { globalServiceRegistry, HUMAN_CONNECTOR, type IHumanConnector, ServiceRegistry } from "@workglow/util";
import { guardGraph } from "../../server/executor/graph-run.ts";
import { lendMemory } from "../../server/executor/memory.ts";
import type { ContextMemory } from "../../util/context-memory.ts";
import { AGENT_TYPE, type Graph, type GraphNode, idOf } from "../graph/graph.ts";
import { shapeOf } from "../server/catalog.ts";
import type { Redactor } from "../server/redact.ts";
import type { Questions } from "./questions.ts";
import type { RunEvent } from "./run-state.ts";
import { watchNode } from "./watch-node.ts";

/** Aborts are cooperative. This long after Stop or a failure, a node that has not heeded it is no longer waited for. */
const ABORT_GRACE_MS = 3_000;

export interface RunSetting {
  signal: AbortSignal;
  memory: ContextMemory;
  questions: Questions;
  redactor: Redactor;
  emit: (event: RunEvent) => void;
}

/** Someone is at the page, so an agent's question goes to them, unless the graph deals with it itself. */
function askingAtThePage(node: GraphNode, { dataflows }: Graph): GraphNode {
  const branches = dataflows.some((wire) => wire.sourceTaskId === node.id && wire.sourceTaskPortId === "taskState");
  return node.type === AGENT_TYPE && !branches ? { ...node, config: { onInputRequired: "ask", ...node.config } } : node;
}

/** Not every request for a person says which node made it, so each node gets a connector of its own. */
function lendConnector(task: ITask, connector: IHumanConnector): void {
  const run = task.runner.run.bind(task.runner);
  task.runner.run = (input, config) => {
    const registry = new ServiceRegistry(globalServiceRegistry.container.createChildContainer());
    registry.registerInstance(HUMAN_CONNECTOR, connector);
    return run(input, { ...config, registry });
  };
}

/** Workglow's error for a graph that it cannot load does not say which node is at fault. */
function assertBuildable({ tasks }: Graph, emit: RunSetting["emit"]): void {
  for (const node of tasks) {
    const { problem } = shapeOf(node);
    if (!problem) continue;
    emit({ type: "node", node: idOf(node), change: { status: "failed", error: problem } });
    throw new Error(problem);
  }
}

/** Runs a fresh instance of a graph, and tells of each node. */
export async function runWatched(
  saved: Graph,
  { signal, memory, questions, redactor, emit }: RunSetting,
): Promise<void> {
  assertBuildable(saved, emit);
  const tasks = saved.tasks.map((node) => askingAtThePage(node, saved));
  const graph = createGraphFromGraphJSON({ ...saved, tasks } as TaskGraphJson);
  const aborted = Promise.withResolvers<unknown>();
  signal.addEventListener("abort", aborted.resolve);
  guardGraph(graph, undefined, aborted.resolve);
  lendMemory(graph, memory);
  for (const task of graph.getTasks()) lendConnector(task, questions.connectorFor(String(task.id)));
  const watched = graph.getTasks().map((task) => watchNode(task, redactor, emit));

  const givenUp = aborted.promise.then(async (cause) => {
    await sleep(ABORT_GRACE_MS, undefined, { ref: false });
    throw cause;
  });
  try {
    await Promise.race([graph.run({}, { parentSignal: signal }), givenUp]);
  } finally {
    await Promise.all(watched.map((allTold) => allTold()));
  }
}
