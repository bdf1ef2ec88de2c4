// Serves a task of the user's own, and calls it. The first argument, if any, is the task store.
import { startA2AHttpServer } from "@workglow/a2a/server";
import { A2AAgentTask } from "@workglow/a2a/tasks";
import { Task, TaskRegistry } from "@workglow/task-graph";

const schema = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };

class ShoutTask extends Task {
  static type = "ShoutTask";
  static inputSchema = () => schema;
  static outputSchema = () => schema;

  async execute({ text }) {
    return { text: text.toUpperCase() };
  }
}
TaskRegistry.registerTask(ShoutTask);

const descriptor = { id: "shout", name: "Shout", description: "Says it louder.", task: { type: "ShoutTask" } };
const handle = await startA2AHttpServer({ port: 0, token: null, descriptor, taskStore: process.argv[2] });
console.log((await new A2AAgentTask().run({ agentUrl: handle.url, prompt: "hello" })).text);
await handle.close();
