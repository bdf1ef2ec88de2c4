import { formatSSEErrorEvent, SSE_HEADERS } from "@a2a-js/sdk";
import type { Context } from "hono";
import { inStep } from "../../util/in-step.ts";
import { Call } from "../operations/call.ts";
import { toPublicError } from "../operations/errors.ts";
import { findOperation, negotiateVersion, type Protocol } from "../operations/protocol.ts";
import { logRequest, type RequestRecord } from "../operations/request-log.ts";
import type { Destination } from "../server.ts";
import type { HttpBinding } from "./bindings/binding.ts";
import { eventStream } from "./event-stream.ts";
import { readJsonBody } from "./guards/body.ts";
import { hostGuard } from "./guards/host.ts";
import { originGuard } from "./guards/origin.ts";
import { holdOpen } from "./listen/bun.ts";
import type { NodeEnv } from "./listen/listener.ts";
import { hostOf, statedVersion } from "./request.ts";

// The runtime sets `Connection`, and HTTP/2 forbids it.
const { Connection: _, ...STREAM_HEADERS } = SSE_HEADERS;

/** `route` is the pattern that the request matched, without the prefix under which the app is mounted. */
export type Endpoint = (c: Context, route: string) => Promise<Response>;

interface Progress extends RequestRecord {
  id?: unknown;
  held?: boolean;
  errorAsEvent?: boolean;
}

const nodeEnvOf = (c: Context): Partial<NodeEnv> | undefined => c.env;

function withExtensions(headers: Record<string, string>, protocol: Protocol, call: Call): Record<string, string> {
  const used = call.activatedExtensions;
  return used ? { ...headers, [protocol.extensionsHeader]: used.join(",") } : headers;
}

/**
 * Serves one binding, in the versions in `protocols` (the current one first). The guards are plain functions in one
 * handler, because each Hono middleware would add promises to every request.
 */
export function endpoint(destination: Destination, binding: HttpBinding, protocols: Protocol[]): Endpoint {
  const { agentFor, authenticate, settings } = destination;
  const { logger, maxBodyBytes } = settings;
  const checkHost = hostGuard(settings);
  const checkOrigin = originGuard(settings);
  const jsonHeaders = { "content-type": binding.contentType };

  async function respond(c: Context, route: string, progress: Progress): Promise<Response> {
    const { headers } = progress;
    const host = hostOf(c, headers);
    checkHost(host);
    checkOrigin(headers.origin, host);
    const caller = authenticate(headers.authorization);
    const user = caller instanceof Promise ? await caller : caller;
    progress.user = user;

    // Only now, so that a stranger's body is never read.
    const body = c.req.method === "POST" ? await readJsonBody(c.req, headers, maxBodyBytes) : undefined;
    const id = binding.idOf?.(body);
    progress.id = id;
    const address = { url: c.req.url, route };
    const { method, params } = binding.read(c, body, address);
    progress.method = method;
    const protocol = negotiateVersion(statedVersion(c, headers), protocols);
    const operation = findOperation(protocol, method);
    progress.errorAsEvent = operation.streams && protocol.errorsAsEvents;
    const { lifecycle } = agentFor((params as { tenant?: unknown } | undefined)?.tenant);

    holdOpen(c, true);
    progress.held = true;
    const { signal } = c.req.raw;
    const call = new Call({ user, version: protocol.version, headers, signal, address });
    if (operation.streams) {
      const results = operation.run(lifecycle, params, call);
      const events = await eventStream({ results, binding, id, logger }, signal);
      return new Response(events, { headers: withExtensions(STREAM_HEADERS, protocol, call) });
    }
    const result = binding.result(await operation.run(lifecycle, params, call), id);
    if (result === null) return new Response(null, { status: 204 });
    // With `cors`, a middleware has headers to add to the response.
    const sendJson = settings.cors.length === 0 && nodeEnvOf(c)?.sendJson;
    if (sendJson) return sendJson(result, withExtensions(jsonHeaders, protocol, call));
    return Response.json(result, { headers: withExtensions(jsonHeaders, protocol, call) });
  }

  function respondWithError(thrown: unknown, progress: Progress): Response {
    const shown = toPublicError(thrown, logger);
    progress.reason = shown.error.reason;
    const body = binding.error(shown, progress.id);
    const status = binding.statusOf(shown);
    if (status === 200 && progress.errorAsEvent) {
      return new Response(formatSSEErrorEvent(body), { headers: STREAM_HEADERS });
    }
    return Response.json(body, { status, headers: { ...jsonHeaders, ...shown.headers } });
  }

  return async (c, route) => {
    await inStep();
    const headers = nodeEnvOf(c)?.requestHeaders ?? c.req.header();
    const progress: Progress = { started: performance.now(), headers };
    let response: Response;
    try {
      response = await respond(c, route, progress);
    } catch (error) {
      response = respondWithError(error, progress);
    }
    // From here on, a stream's keep-alives hold its connection open.
    if (progress.held) holdOpen(c, false);
    logRequest(logger, binding.name, progress, response.status);
    return response;
  };
}
