// The SDK's default handler behind the thinnest Hono route that serves it, with no authentication.
import { formatSSEEvent, SSE_HEADERS } from "@a2a-js/sdk";
import {
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
  UnauthenticatedUser,
} from "@a2a-js/sdk/server";
import { Hono } from "hono";
import { echoCard } from "./card.ts";
import { Bun, obey, settings } from "./control.ts";
import { echoExecutor } from "./echo-executor.ts";

const { taskStore: path } = settings<{ taskStore?: string }>();
const store = path ? (await import("./sdk-sqlite.ts")).sdkSqliteStore(path) : new InMemoryTaskStore();
const transport = new JsonRpcTransportHandler(new DefaultRequestHandler(echoCard("", true), store, echoExecutor));
const user = new UnauthenticatedUser();
const encoder = new TextEncoder();

function eventStream(events: AsyncGenerator<unknown>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await events.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(formatSSEEvent(value)));
    },
  });
}

const app = new Hono().post("/a2a", async (c) => {
  const call = new ServerCallContext({ user, requestedVersion: c.req.header("a2a-version") });
  const reply = await transport.handle(await c.req.json(), call);
  return Symbol.asyncIterator in reply ? new Response(eventStream(reply), { headers: SSE_HEADERS }) : c.json(reply);
});

const server = Bun?.serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, idleTimeout: 0 });
await obey({ url: `http://127.0.0.1:${server?.port}/a2a` });
