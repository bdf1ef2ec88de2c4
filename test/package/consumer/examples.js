// Serves a model's agent and calls it, with the model at OPENAI_BASE_URL.
import { startA2AHttpServer } from "@workglow/a2a/server";
import { A2AAgentTask } from "@workglow/a2a/tasks";

const handle = await startA2AHttpServer({
  port: 0,
  host: "127.0.0.1",
  token: process.env.DESK_TOKEN,
  descriptor: {
    id: "researcher",
    name: "Researcher",
    description: "Answers questions.",
    version: "1.0.0",
    skills: [{ id: "answer", name: "Answer", description: "Answers.", tags: [], examples: [], inputSchema: undefined }],
    agentInput: { model: "scripted", systemPrompt: "Be brief.", tools: [] },
  },
});

const reply = await new A2AAgentTask({
  defaults: { agentUrl: new URL(handle.url).origin, prompt: "hello", contextId: undefined },
  headers: { Authorization: "Bearer ${DESK_TOKEN}" },
}).run();

console.log(reply.text);
await handle.close();
