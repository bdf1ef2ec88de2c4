// Our server as it ships: a bearer token, every guard, and the default store unless another is named.
import { type A2AServerOptions, type AgentDescriptor, startA2AHttpServer } from "@workglow/a2a/server";
import { obey, settings } from "./control.ts";
import { echoExecutor } from "./echo-executor.ts";
import { TOKEN } from "./script.ts";
import "./tasks.ts";

const { saved, ...options } = settings<Partial<A2AServerOptions> & { saved?: Partial<AgentDescriptor> }>();

const { url } = await startA2AHttpServer({
  port: 0,
  token: TOKEN,
  descriptor: { id: "echo", name: "Echo", description: "Repeats its prompt.", ...saved },
  executor: saved ? undefined : echoExecutor,
  ...options,
});
await obey({ url });
