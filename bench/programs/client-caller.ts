// Calls an agent with one `RemoteAgent` of `./client`, reused.
import { RemoteAgent } from "@workglow/a2a/client";
import { obey, settings } from "./control.ts";
import { TOKEN } from "./script.ts";

const { agentUrl, lanes } = settings<{ agentUrl: string; lanes?: number }>();
const agent = new RemoteAgent({ url: agentUrl, headers: { Authorization: `Bearer ${TOKEN}` } });

await obey({ lanes, work: async (text) => (await agent.send({ text })).text });
