import { A2AAgentTask, registerA2ATasks } from "@workglow/a2a/tasks";

registerA2ATasks();
const reply = await new A2AAgentTask({ defaults: { agentUrl: process.argv[2], prompt: "hello" } }).run();
console.log(reply.text);
