// The least that any server of the SDK's executors does: its codecs, the executor, and keeping the last tasks.
// It has no token, no checks, no limits, no queue and no second turn.
import { SendMessageRequest, type Task, Task as TaskCodec } from "@a2a-js/sdk";
import type { AgentExecutionEvent, ExecutionEventBus, RequestContext } from "@a2a-js/sdk/server";
import { Hono } from "hono";
import { LRUCache } from "lru-cache";
import { Bun, obey } from "./control.ts";
import { echoExecutor } from "./echo-executor.ts";

const tasks = new LRUCache<string, Task>({ max: 1000 });

const app = new Hono().post("/a2a", async (c) => {
  const { id, params } = await c.req.json<{ id: number; params: unknown }>();
  const userMessage = SendMessageRequest.fromJSON(params).message;
  const request = { taskId: crypto.randomUUID(), contextId: crypto.randomUUID(), userMessage } as RequestContext;
  let task!: Task;
  function publish({ kind, data }: AgentExecutionEvent): void {
    if (kind === "task") task = data;
    else if (kind === "statusUpdate") task.status = data.status;
    else if (kind === "artifactUpdate" && data.artifact) task.artifacts.push(data.artifact);
  }
  await echoExecutor.execute(request, { publish, finished() {} } as ExecutionEventBus);
  tasks.set(task.id, task);
  return c.json({ jsonrpc: "2.0", id, result: { task: TaskCodec.toJSON(task) } });
});

const server = Bun?.serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 });
await obey({ url: `http://127.0.0.1:${server?.port}/a2a` });
