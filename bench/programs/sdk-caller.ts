// Calls an agent with one SDK client, reused. Like our node, it streams where the card offers that.
import { type Artifact, SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { obey, settings } from "./control.ts";
import { TOKEN } from "./script.ts";

const { agentUrl, lanes, inNode } = settings<{ agentUrl: string; lanes?: number; inNode?: boolean }>();
const client = await new ClientFactory().createFromUrl(agentUrl);
const streams = (await client.getAgentCard()).capabilities?.streaming;
const options = { serviceParameters: { Authorization: `Bearer ${TOKEN}` } };

async function answerTo(request: SendMessageRequest): Promise<Artifact | undefined> {
  if (!streams) {
    const reply = await client.sendMessage(request, options);
    return "artifacts" in reply ? reply.artifacts[0] : undefined;
  }
  let artifact: Artifact | undefined;
  for await (const { payload } of client.sendMessageStream(request, options)) {
    if (payload?.$case === "artifactUpdate") artifact = payload.value.artifact;
  }
  return artifact;
}

async function ask(text: string): Promise<string> {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  return (await answerTo(SendMessageRequest.fromJSON({ message })))?.parts[0]?.content?.value;
}

/** The same call from inside the least that a streaming Workglow node can be: what no node can go below. */
async function askInNode(): Promise<(prompt: string) => Promise<string>> {
  const { streamingTaskOf } = await import("./tasks.ts");
  const Node = streamingTaskOf("SdkTask", async function* (prompt) {
    yield await ask(prompt);
  });
  return async (prompt) => (await new Node({ defaults: { prompt } }).run()).text;
}

await obey({ lanes, work: inNode ? await askInNode() : ask });
