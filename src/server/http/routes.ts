import { HTTP_EXTENSION_HEADER } from "@a2a-js/sdk";
import { type Context, type Handler, Hono } from "hono";
import { cors } from "hono/cors";
import type { AgentDescriptor } from "../../util/descriptor.ts";
import type { Lifecycle } from "../lifecycle/index.ts";
import type { Settings } from "../options.ts";
import { jsonRpc } from "./bindings/json-rpc.ts";
import { isRestRequest, REST_ROUTE, rest } from "./bindings/rest.ts";
import { hostOf } from "./call.ts";
import { CARD_PATH, cardResponder, LEGACY_CARD_PATH } from "./card.ts";
import { endpoint } from "./endpoint.ts";
import { failureOf, statusBody } from "./failure.ts";
import { type Guards, guardsFor } from "./guards/index.ts";
import { currentProtocol } from "./protocol/current.ts";
import type { Protocol } from "./protocol/protocol.ts";
import { statedVersion, UNSTATED_VERSION } from "./protocol/versions.ts";
import { Refusal } from "./refusal.ts";

/** One agent, ready to be published. */
export interface Served {
  descriptor: AgentDescriptor;
  lifecycle: Lifecycle;
  settings: Settings;
}

/** The longest that Chromium keeps a preflight's answer. */
const PREFLIGHT_MAX_AGE_SECONDS = 7200;

function errorResponse(error: unknown, { logger }: Settings): Response {
  const failure = failureOf(error, logger);
  return Response.json(statusBody(failure), { status: failure.status });
}

/** Some clients add a slash to a base URL. */
function jsonRpcPaths(path: string): Set<string> {
  return new Set([path || "/", `${path}/`]);
}

function allowOrigins(app: Hono, { cors: origins, path }: Settings): void {
  const allow = cors({
    origin: origins.includes("*") ? "*" : origins,
    allowMethods: ["GET", "POST", "DELETE"],
    exposeHeaders: [HTTP_EXTENSION_HEADER, "Retry-After", "WWW-Authenticate", "ETag"],
    maxAge: PREFLIGHT_MAX_AGE_SECONDS,
  });
  for (const route of [CARD_PATH, LEGACY_CARD_PATH, ...jsonRpcPaths(path)]) app.use(route, allow);
  app.use(path + REST_ROUTE, (c, next) => (isRestRequest(c) ? allow(c, next) : next()));
}

/** Behind no guard: a probe has no token, and comes by whatever address its orchestrator knows. */
function addProbes(app: Hono, lifecycle: Lifecycle): void {
  const uncached = { "cache-control": "no-store" };
  app.get("/healthz", (c) => c.json({ status: "ok" }, 200, uncached));
  app.get("/readyz", async (c) =>
    (await lifecycle.healthy())
      ? c.json({ status: "ok" }, 200, uncached)
      : c.json({ status: "unavailable" }, 503, { ...uncached, "retry-after": "1" }),
  );
}

function addCard(app: Hono, { descriptor, settings }: Served, guards: Guards): void {
  const respond = cardResponder(descriptor, settings);
  async function card(c: Context): Promise<Response> {
    try {
      const headers = c.req.header();
      guards.checkHost(hostOf(c.req, headers));
      const version = statedVersion(c.req, headers) ?? UNSTATED_VERSION;
      return await respond(c, settings.legacy && version.startsWith("0."));
    } catch (error) {
      return errorResponse(error, settings);
    }
  }
  app.on("GET", settings.legacy ? [CARD_PATH, LEGACY_CARD_PATH] : [CARD_PATH], card);
}

/** The code for 0.3 is loaded only where it is switched on. */
function jsonRpcEndpoint({ lifecycle, settings }: Served, guards: Guards, current: Protocol): Handler {
  const serve = (...protocols: Protocol[]) => endpoint({ binding: jsonRpc, protocols, guards, settings });
  if (!settings.legacy) return serve(current);
  const loaded = import("./protocol/legacy.ts").then(({ legacyProtocol }) => serve(current, legacyProtocol(lifecycle)));
  return async (c) => (await loaded)(c);
}

function addBindings(app: Hono, served: Served, guards: Guards): void {
  const { lifecycle, settings } = served;
  const current = currentProtocol(lifecycle);
  const answerRest = endpoint({ binding: rest, protocols: [current], guards, settings });
  const answerJsonRpc = jsonRpcEndpoint(served, guards, current);
  for (const path of jsonRpcPaths(settings.path)) app.all(path, answerJsonRpc);
  app.all(settings.path + REST_ROUTE, (c, next) => (isRestRequest(c) ? answerRest(c) : next()));
}

/** Every route of one agent. Nothing here catches a path that is not ours, so it can be mounted in another app. */
export function routesFor(served: Served): Hono {
  const { settings, lifecycle } = served;
  const guards = guardsFor(settings);
  const app = new Hono();
  if (settings.cors.length > 0) allowOrigins(app, settings);
  addProbes(app, lifecycle);
  addCard(app, served, guards);
  addBindings(app, served, guards);
  const nothingHere = `There is nothing at this path. The agent's card is at ${CARD_PATH}.`;
  return app.notFound(() => errorResponse(new Refusal("method", nothingHere), settings));
}
