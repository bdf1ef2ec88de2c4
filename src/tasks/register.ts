import { TaskRegistry } from "@workglow/task-graph";
import { AgentTask } from "./agent/agent-task.ts";
import { A2AAgentTask } from "./remote/a2a-agent-task.ts";
import { A2ARouterTask } from "./router/router-task.ts";

/**
 * Registers the nodes, so that saved graphs can name them. A type that is registered already is left in place: later
 * releases of Workglow have an `AgentTask` of their own.
 *
 * @example
 * registerA2ATasks();
 * const graph = createGraphFromGraphJSON(saved);
 */
export function registerA2ATasks(): void {
  if (!TaskRegistry.all.has(A2AAgentTask.type)) TaskRegistry.registerTask(A2AAgentTask);
  if (!TaskRegistry.all.has(AgentTask.type)) TaskRegistry.registerTask(AgentTask);
  if (!TaskRegistry.all.has(A2ARouterTask.type)) TaskRegistry.registerTask(A2ARouterTask);
}
