import type { ITask, TaskGraph } from "@workglow/task-graph";
import type { RemoteAgent, Reply } from "../../client/index.ts";
import { outermostGraph } from "../containers.ts";
import type { A2AAgentInput } from "./ports.ts";

interface Issue {
  agent: RemoteAgent;
  agentUrl: string;
  contextId: string;
  taskId: string;
}

type Node = Pick<ITask, "parentGraph">;

const issuesByGraph = new WeakMap<TaskGraph, Map<Node, Issue>>();

/** The last ids of each agent node in this node's graph, its loops and its groups. */
function issuesAround(node: Node): Map<Node, Issue> {
  const graph = outermostGraph(node);
  const issues = (graph && issuesByGraph.get(graph)) ?? new Map<Node, Issue>();
  if (graph) issuesByGraph.set(graph, issues);
  return issues;
}

/** Notes which agent gave a node's last ids. */
export function noteIssuedIds(node: Node, agent: RemoteAgent, agentUrl: string, { contextId, taskId }: Reply): void {
  issuesAround(node).set(node, { agent, agentUrl, contextId, taskId });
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
  const issues = [...issuesAround(node)]
    .flatMap(([issuer, issue]) => (issuer === node ? [] : issue))
    .filter(({ contextId, taskId }) => contextId === input.contextId && taskId === input.taskId);
  if (issues.length === 0 || issues.some(({ agentUrl }) => agentUrl === input.agentUrl)) return false;
  // One agent has many URLs.
  const [own, ...issuers] = await Promise.all(
    [agent, ...issues.map((issue) => issue.agent)].map((each) => endpointOf(each, signal)),
  );
  return !issuers.some((endpoint) => endpoint === own);
}
