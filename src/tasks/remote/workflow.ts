import { CreateWorkflow, Workflow, WorkflowError } from "@workglow/task-graph";
import { A2AAgentTask } from "./a2a-agent-task.ts";
import type { A2AAgentConfig, A2AAgentInput, A2AAgentOutput } from "./ports.ts";

declare module "@workglow/task-graph" {
  interface Workflow {
    /** Adds an `A2AAgentTask`, with its defaults and its config. */
    a2aAgent: CreateWorkflow<A2AAgentInput, A2AAgentOutput, A2AAgentConfig>;
  }
}

const addNode = CreateWorkflow<A2AAgentInput, A2AAgentOutput, A2AAgentConfig>(A2AAgentTask);

// Where it cannot wire a node, the builder drops it, and the run then succeeds without it.
function addNodeOrThrow(this: Workflow, ...args: Parameters<typeof addNode>): ReturnType<typeof addNode> {
  const workflow = addNode.apply(this, args);
  if (this.error && !this.isLoopBuilder) throw new WorkflowError(this.error);
  return workflow;
}

Workflow.prototype.a2aAgent = Object.assign(addNodeOrThrow, addNode);
