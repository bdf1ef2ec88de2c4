import type { ITask } from "@workglow/task-graph";
import type { RemoteAgent, Reply } from "../../client/index.ts";
import type { A2AAgentInput } from "./ports.ts";

interface Issue {
  agent: RemoteAgent;
  agentUrl: string;
  contextId: string;
  taskId: string;
}

type Node = Pick<ITask, "parentGraph">;

const lastIssues = new WeakMap<Node, Issue>();

/** Notes which agent gave a node's last ids. */
export function noteIssuedIds(node: Node, agent: RemoteAgent, agentUrl: string, { contextId, taskId }: Reply): void {
  if (node.parentGraph) lastIssues.set(node, { agent, agentUrl, contextId, taskId });
}

async function endpointOf(agent: RemoteAgent, signal: AbortSignal): Promise<string> {
  return JSON.stringify((await agent.card(signal)).interfaces[0]);
}

/**
 * Whether a node was handed the ids that another agent in its graph gave out. The builder and loops pass every port
 * on by name. A `contextId` that is wired without its `taskId` is somebody's choice, and is left alone.
 */
export async function areAnotherAgentsIds(
  node: Node,
  agent: RemoteAgent,
  input: A2AAgentInput,
  signal: AbortSignal,
): Promise<boolean> {
  const issues = (node.parentGraph?.getTasks() ?? [])
    .flatMap((sibling) => (sibling === node ? [] : (lastIssues.get(sibling) ?? [])))
    .filter(({ contextId, taskId }) => contextId === input.contextId && taskId === input.taskId);
  if (issues.length === 0 || issues.some(({ agentUrl }) => agentUrl === input.agentUrl)) return false;
  // One agent has many URLs.
  const [own, ...issuers] = await Promise.all(
    [agent, ...issues.map((issue) => issue.agent)].map((each) => endpointOf(each, signal)),
  );
  return !issuers.some((endpoint) => endpoint === own);
}
