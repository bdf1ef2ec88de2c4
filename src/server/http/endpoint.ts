import { formatSSEErrorEvent, SSE_HEADERS } from "@a2a-js/sdk";
import type { User } from "@a2a-js/sdk/server";
import type { Context } from "hono";
import type { Logger } from "../../util/logger.ts";
import { inStep } from "../lifecycle/index.ts";
import type { Settings } from "../options.ts";
import type { Binding } from "./bindings/binding.ts";
import { Call, hostOf, type RequestHeaders } from "./call.ts";
import { addressOf } from "./card.ts";
import { eventStream } from "./event-stream.ts";
import { type Failure, failureOf } from "./failure.ts";
import { readJsonBody } from "./guards/body.ts";
import type { Guards } from "./guards/index.ts";
import { endHold, holdOpen } from "./listen/bun.ts";
import type { Protocol, Rpc } from "./protocol/protocol.ts";
import { protocolFor, statedVersion } from "./protocol/versions.ts";

export interface EndpointOptions {
  binding: Binding;
  /** The versions that this binding serves, the current one first. */
  protocols: readonly Protocol[];
  guards: Guards;
  settings: Settings;
}

// `Connection` is the runtime's to set, and HTTP/2 forbids it.
const { Connection: _, ...STREAM_HEADERS } = SSE_HEADERS;

const PLAIN_NAME = /^[\w/]{1,40}$/;
const TRACE_ID = /^[\da-f]{2}-([\da-f]{32})-/;

/** What is known of a request so far, for its error and its line in the log. */
interface Progress {
  readonly started: number;
  readonly headers: RequestHeaders;
  user?: User;
  rpc?: Rpc;
  protocol?: Protocol;
  failure?: Failure;
}

function logRequest(logger: Logger, binding: Binding, progress: Progress, status: number): void {
  const { started, headers, user, rpc, failure } = progress;
  logger.info("request", {
    binding: binding.name,
    // The name is the caller's text, so only a plain one is written down.
    method: rpc && PLAIN_NAME.test(rpc.method) ? rpc.method : undefined,
    caller: user?.userName,
    status,
    reason: failure?.error.reason,
    ms: Math.round(performance.now() - started),
    traceId: headers.traceparent?.match(TRACE_ID)?.[1],
  });
}

function headersFor(base: Record<string, string>, protocol: Protocol, call: Call): Record<string, string> {
  const used = call.activatedExtensions;
  return used ? { ...base, [protocol.extensionsHeader]: used.join(",") } : base;
}

/**
 * The one way in, for either binding: the guards in their order, then the operation. The guards are plain functions
 * in one handler because each Hono middleware would add promises to every request.
 */
export function endpoint({ binding, protocols, guards, settings }: EndpointOptions): (c: Context) => Promise<Response> {
  const { logger, maxBodyBytes } = settings;
  const jsonHeaders = { "content-type": binding.contentType };

  async function answer(c: Context, progress: Progress): Promise<Response> {
    const { headers } = progress;
    const host = hostOf(c.req, headers);
    guards.checkHost(host);
    guards.checkOrigin(headers.origin, host);
    const caller = guards.authenticate(headers.authorization);
    const user = caller instanceof Promise ? await caller : caller;
    progress.user = user;
    const body = c.req.method === "POST" ? await readJsonBody(c.req, headers, maxBodyBytes) : undefined;
    const rpc = binding.read(c, body);
    progress.rpc = rpc;
    const protocol = protocolFor(statedVersion(c.req, headers), protocols);
    progress.protocol = protocol;

    holdOpen(c);
    const { signal } = c.req.raw;
    const call = new Call({ user, version: protocol.version, headers, signal, address: addressOf(c) });
    if (protocol.streams(rpc.method)) {
      const events = await eventStream({ results: protocol.open(rpc, call), binding, id: rpc.id, logger }, signal);
      return new Response(events, { headers: headersFor(STREAM_HEADERS, protocol, call) });
    }
    const result = binding.result(rpc.id, await protocol.perform(rpc, call));
    if (result === null) return new Response(null, { status: 204 });
    // On Bun, passing headers doubles the cost of making a response.
    if (binding.contentType === "application/json" && !call.activatedExtensions) return Response.json(result);
    return Response.json(result, { headers: headersFor(jsonHeaders, protocol, call) });
  }

  function refuse(error: unknown, progress: Progress): Response {
    const failure = failureOf(error, logger);
    progress.failure = failure;
    const { rpc, protocol } = progress;
    const body = binding.error(rpc?.id ?? null, failure);
    const status = binding.statusOf(failure);
    if (status === 200 && rpc && protocol?.refusesInStream && protocol.streams(rpc.method)) {
      return new Response(formatSSEErrorEvent(body), { headers: STREAM_HEADERS });
    }
    return Response.json(body, { status, headers: { ...jsonHeaders, ...failure.headers } });
  }

  return async (c) => {
    await inStep();
    const progress: Progress = { started: performance.now(), headers: c.req.header() };
    let response: Response;
    try {
      response = await answer(c, progress);
    } catch (error) {
      response = refuse(error, progress);
    }
    // A stream needs the hold no longer: its keep-alives do the same.
    if (progress.protocol) endHold(c);
    logRequest(logger, binding, progress, response.status);
    return response;
  };
}
