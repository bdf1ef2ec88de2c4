import type { A2ARequestHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { z } from "zod";
import type { JsonObject } from "../../../util/json.ts";
import { excerpt } from "../../../util/printable.ts";
import type { EventStream, Lifecycle } from "../../lifecycle/index.ts";
import type { Call } from "../call.ts";
import { Refusal, type RpcId } from "../refusal.ts";
import { paramsChecker } from "./fields.ts";

/** An operation, as either binding reads it from a request. */
export interface Rpc {
  id: RpcId;
  method: string;
  params: unknown;
}

/** A streaming operation's results, as JSON. */
export interface Results {
  /** All that is waiting, or undefined at the end. The first call throws where the operation is refused. */
  next(): Promise<unknown[] | undefined>;
  /** Stops listening at once, even while `next` waits. */
  close(): void;
}

/** One version of A2A, over the lifecycle. */
export interface Protocol {
  readonly version: string;
  /** The response header that names the extensions that were used. */
  readonly extensionsHeader: string;
  /** Its clients read nothing but events from a streaming method, so a refusal must be one. */
  readonly refusesInStream: boolean;
  streams(method: string): boolean;
  perform(rpc: Rpc, call: Call): Promise<unknown>;
  open(rpc: Rpc, call: Call): Results;
}

/** What both versions of the SDK's JSON-RPC transport take. */
export type Envelope = { jsonrpc: "2.0"; id: RpcId; method: string; params: JsonObject };

/** Gives a known method's request its envelope, once its params are seen to be sound. */
export function requestChecker(params: Record<string, z.ZodType<JsonObject>>, version: string): (rpc: Rpc) => Envelope {
  const checkers = new Map(Object.entries(params).map(([method, schema]) => [method, paramsChecker(schema)]));
  const known = `With A2A-Version ${version}, the methods are ${[...checkers.keys()].join(", ")}.`;
  return ({ id, method, params }) => {
    const check = checkers.get(method);
    if (!check) throw new Refusal("method", `Method not found: "${excerpt(method, 80)}". ${known}`);
    return { jsonrpc: "2.0", id, method, params: check(params) };
  };
}

/** The result in a transport's reply. For an error, it throws the original, which decides what the caller is told. */
export function resultOf(reply: object, call: Call): unknown {
  if ("result" in reply) return reply.result;
  throw call.thrown ?? new Error(`The SDK's transport failed: ${JSON.stringify(reply)}`);
}

/** The lifecycle as a transport sees it. Each error and stream is noted on the {@link Call} on its way through. */
export function noting(lifecycle: Lifecycle): A2ARequestHandler {
  function unary<P, R>(operation: (params: P, context: ServerCallContext) => Promise<R>): typeof operation {
    return (params, context) =>
      operation.call(lifecycle, params, context).catch((error: unknown) => {
        (context as Call).thrown = error;
        throw error;
      });
  }
  function stream<P>(operation: (params: P, context: ServerCallContext) => EventStream): typeof operation {
    return (params, context) => {
      const events = operation.call(lifecycle, params, context);
      (context as Call).events = events;
      return events;
    };
  }
  return {
    getAgentCard: () => lifecycle.getAgentCard(),
    getAuthenticatedExtendedAgentCard: unary(lifecycle.getAuthenticatedExtendedAgentCard),
    sendMessage: unary(lifecycle.sendMessage),
    sendMessageStream: stream(lifecycle.sendMessageStream),
    getTask: unary(lifecycle.getTask),
    listTasks: unary(lifecycle.listTasks),
    cancelTask: unary(lifecycle.cancelTask),
    resubscribe: stream(lifecycle.resubscribe),
    createTaskPushNotificationConfig: unary(lifecycle.createTaskPushNotificationConfig),
    getTaskPushNotificationConfig: unary(lifecycle.getTaskPushNotificationConfig),
    listTaskPushNotificationConfigs: unary(lifecycle.listTaskPushNotificationConfigs),
    deleteTaskPushNotificationConfig: unary(lifecycle.deleteTaskPushNotificationConfig),
  };
}
