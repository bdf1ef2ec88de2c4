import { A2AAgentTask } from "@workglow/a2a/tasks";

globalThis.callAgent = async (config, input) => {
  const node = new A2AAgentTask(config);
  const deltas = [];
  node.subscribe("stream_chunk", (event) => event.type === "text-delta" && deltas.push(event.textDelta));
  return { ...(await node.run(input)), deltas };
};
