import { AgentCard } from "@a2a-js/sdk";

export function echoCard(url: string, streaming: boolean): AgentCard {
  return AgentCard.fromJSON({
    name: "Echo",
    description: "Repeats its prompt.",
    version: "1.0.0",
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming },
  });
}
