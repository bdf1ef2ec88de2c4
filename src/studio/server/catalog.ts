import { createTaskFromGraphJSON, type ITask, type TaskGraphItemJson, TaskRegistry } from "@workglow/task-graph";
import { isSavedCondition, withAlternatives, withFilePort } from "../../run/index.ts";
import { FLOW_WORDS } from "../graph/flow-types.ts";
import type { GraphNode, Shape } from "../graph/graph.ts";
import { withoutUnread } from "../graph/unread.ts";
import { reasonOf } from "../run/failure.ts";

/** A registered task, as the palette lists it. */
export interface TaskType extends Shape {
  type: string;
  title: string;
  description: string;
  category: string;
  configSchema: unknown;
}

export function taskTypes(): TaskType[] {
  return [...TaskRegistry.all].map(([type, Task]) => ({
    type,
    title: Task.title || type,
    description: Task.description ?? "",
    ...FLOW_WORDS.get(type),
    category: Task.category ?? "Hidden",
    inputSchema: Task.inputSchema(),
    outputSchema: Task.outputSchema(),
    configSchema: Task.configSchema(),
    passesThrough: Task.passthroughInputsToOutputs,
  }));
}

export function buildTask(node: GraphNode): ITask {
  return createTaskFromGraphJSON(withoutUnread(node) as TaskGraphItemJson);
}

/** Builds the node to ask it, since its settings may change its ports. Nothing runs, and no request is made. */
export function shapeOf(node: GraphNode): Shape {
  if (!TaskRegistry.all.has(node.type)) {
    return { problem: `No task is registered as ${node.type}. The node is saved as it is, but cannot run here.` };
  }
  try {
    const task = buildTask(node);
    // A saved condition's outputs are named after its inputs, which only its wires tell.
    const outputSchema = isSavedCondition(task) ? task.inputSchema() : task.outputSchema();
    if (node.type === "FileLoaderTask")
      return { inputSchema: task.inputSchema(), outputSchema: withFilePort(outputSchema) };
    return { inputSchema: withAlternatives(task, task.inputSchema()), outputSchema };
  } catch (error) {
    return { problem: reasonOf(error) };
  }
}
