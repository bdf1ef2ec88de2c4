import { AgentCard } from "@a2a-js/sdk";
import { A2A_LEGACY_PROTOCOL_VERSION, LEGACY_HTTP_EXTENSION_HEADER } from "@a2a-js/sdk/compat/v0_3";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { type A2ARequestHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { JsonObject } from "../../../util/json.ts";
import type { Lifecycle } from "../../lifecycle/index.ts";
import { LEGACY_PARAMS } from "./legacy-params.ts";
import { noting, type Protocol, requestChecker, resultOf } from "./protocol.ts";

/** A2A 0.3 over JSON-RPC. The SDK's transport translates both ways. */
export function legacyProtocol(lifecycle: Lifecycle): Protocol {
  const transport = new LegacyJsonRpcTransportHandler(noting(lifecycle));
  const checked = requestChecker(LEGACY_PARAMS, A2A_LEGACY_PROTOCOL_VERSION);
  return {
    version: A2A_LEGACY_PROTOCOL_VERSION,
    extensionsHeader: LEGACY_HTTP_EXTENSION_HEADER,
    refusesInStream: true,
    streams: (method) => method === "message/stream" || method === "tasks/resubscribe",
    perform: (rpc, call) => transport.handle(checked(rpc), call).then((reply) => resultOf(reply, call)),
    open(rpc, call) {
      const opened = transport.handle(checked(rpc), call);
      return {
        async next() {
          const replies = await opened;
          if (!(Symbol.asyncIterator in replies)) return [resultOf(replies, call)];
          const { done, value } = await replies.next();
          return done ? undefined : [resultOf(value, call)];
        },
        close: () => void opened.then(() => call.events?.return()),
      };
    },
  };
}

type CardJson = JsonObject & { securitySchemes?: Record<string, JsonObject> };

/** The SDK does not export its translation of a card, but its transport applies it to an extended one. */
async function translateCard(card: AgentCard): Promise<CardJson> {
  const holder = { getAuthenticatedExtendedAgentCard: async () => card } as Partial<A2ARequestHandler>;
  const request = { jsonrpc: "2.0", id: 0, method: "agent/getAuthenticatedExtendedCard" };
  const reply = await new LegacyJsonRpcTransportHandler(holder as A2ARequestHandler).handle(
    request,
    new ServerCallContext(),
  );
  if ("result" in reply) return reply.result as CardJson;
  throw new Error(`The card has no 0.3 form: ${JSON.stringify(reply)}`);
}

/** A card that readers of 0.3 and of 1.0 both understand, for a request that does not say which it is. */
export async function dualVersionCard(card: AgentCard): Promise<JsonObject> {
  const current = AgentCard.toJSON(card) as CardJson;
  const legacy = await translateCard(card);
  const schemes = Object.entries(current.securitySchemes ?? {}).map(([name, scheme]) => [
    name,
    { ...legacy.securitySchemes?.[name], ...scheme },
  ]);
  return { ...legacy, ...current, ...(schemes.length > 0 && { securitySchemes: Object.fromEntries(schemes) }) };
}
