// The ceiling: a route that reads the request and writes the same reply, and checks, runs and keeps nothing.
import { AgentCard } from "@a2a-js/sdk";
import { Hono } from "hono";
import { echoCard } from "./card.ts";
import { Bun, obey } from "./control.ts";

const app = new Hono()
  .get("/.well-known/agent-card.json", (c) =>
    Response.json(AgentCard.toJSON(echoCard(new URL("/a2a", c.req.url).href, false))),
  )
  .post("/a2a", async (c) => {
    const { id, params } = await c.req.json<{ id: number; params: { message: Record<string, unknown> } }>();
    const [taskId, contextId] = [crypto.randomUUID(), crypto.randomUUID()];
    const { messageId, role, parts } = params.message;
    const task = {
      id: taskId,
      contextId,
      status: { state: "TASK_STATE_COMPLETED", timestamp: new Date().toISOString() },
      artifacts: [{ artifactId: "answer", parts }],
      history: [{ messageId, contextId, taskId, role, parts }],
    };
    return c.json({ jsonrpc: "2.0", id, result: { task } });
  });

const server = Bun?.serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 });
await obey({ url: `http://127.0.0.1:${server?.port}/a2a` });
