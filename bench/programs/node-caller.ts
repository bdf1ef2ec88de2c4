// Calls an agent as a graph does: with a new node each time. The card is cached for the process.
import { A2AAgentTask } from "@workglow/a2a/tasks";
import { obey, settings } from "./control.ts";
import { TOKEN } from "./script.ts";

const { agentUrl, lanes } = settings<{ agentUrl: string; lanes?: number }>();
const headers = { Authorization: `Bearer ${TOKEN}` };

await obey({
  lanes,
  work: async (prompt) => (await new A2AAgentTask({ defaults: { agentUrl, prompt }, headers }).run()).text,
});
