import { setTimeout as sleep } from "node:timers/promises";
import { TaskState } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutionEvent, type AgentExecutor, type RequestContext } from "@a2a-js/sdk/server";
import { chunkText, HOLD, readChunksPrompt } from "./script.ts";

const FOR_EVER = new Promise<never>(() => {});

function opened({ taskId, contextId, userMessage }: RequestContext): AgentExecutionEvent {
  const status = { state: TaskState.TASK_STATE_SUBMITTED, message: undefined, timestamp: new Date().toISOString() };
  return AgentEvent.task({ id: taskId, contextId, status, artifacts: [], history: [userMessage], metadata: undefined });
}

function moved({ taskId, contextId }: RequestContext, state: TaskState): AgentExecutionEvent {
  const status = { state, message: undefined, timestamp: new Date().toISOString() };
  return AgentEvent.statusUpdate({ taskId, contextId, status, metadata: undefined });
}

function wrote(
  { taskId, contextId }: RequestContext,
  text: string,
  append: boolean,
  lastChunk: boolean,
): AgentExecutionEvent {
  const parts = [
    { content: { $case: "text" as const, value: text }, metadata: undefined, filename: "", mediaType: "" },
  ];
  const artifact = { artifactId: "answer", name: "", description: "", parts, metadata: undefined, extensions: [] };
  return AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk, metadata: undefined });
}

/** The one executor that every JavaScript server runs: task, working, one artifact, completed. */
export const echoExecutor: AgentExecutor = {
  async execute(request, bus) {
    const prompt = String(request.userMessage.parts[0]?.content?.value);
    bus.publish(opened(request));
    bus.publish(moved(request, TaskState.TASK_STATE_WORKING));
    if (prompt === HOLD) await FOR_EVER;
    const chunks = readChunksPrompt(prompt);
    if (!chunks) bus.publish(wrote(request, prompt, false, true));
    for (let index = 0; chunks && index < chunks.count; index++) {
      bus.publish(wrote(request, chunkText(index), index > 0, index === chunks.count - 1));
      if (chunks.pause > 0) await sleep(chunks.pause);
    }
    bus.publish(moved(request, TaskState.TASK_STATE_COMPLETED));
    bus.finished();
  },
  async cancelTask() {},
};
