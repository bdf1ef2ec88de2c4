// Calls an agent with one SDK client, reused. Like the node, it streams where the card offers that.
import { type Artifact, SendMessageRequest } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { obey, settings } from "./control.ts";
import { TOKEN } from "./script.ts";

const { agentUrl } = settings<{ agentUrl: string }>();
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

await obey({
  async work(text) {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
    return (await answerTo(SendMessageRequest.fromJSON({ message })))?.parts[0]?.content?.value;
  },
});
