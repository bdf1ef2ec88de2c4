// Serves the currency agent, and holds a conversation of two turns with it from a graph.
import { A2AAgentTask } from "@workglow/a2a/tasks";
import { Dataflow, TaskGraph } from "@workglow/task-graph";
import { serveExample } from "./agents.ts";

const token = crypto.randomUUID();
const agent = await serveExample("currency", token);
console.log(`The currency agent's card is at ${agent.cardUrl}`);

const turns = ["100 USD to EUR", "And in yen?"].map(
  (prompt) =>
    new A2AAgentTask({ defaults: { agentUrl: agent.url, prompt }, headers: { Authorization: `Bearer ${token}` } }),
);
const graph = new TaskGraph();
graph.addTasks(turns);
// This wire makes the second turn a follow-up: the agent still knows the amount.
graph.addDataflow(new Dataflow(turns[0]?.id, "contextId", turns[1]?.id, "contextId"));

try {
  await graph.run();
  for (const { defaults, runOutputData } of turns) console.log(`\n> ${defaults.prompt}\n${runOutputData.text}`);
} finally {
  await agent.close();
}
