import { HTTP_EXTENSION_HEADER } from "@a2a-js/sdk";
import { Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { ServedAgent } from "../agent.ts";
import { loadMcpEndpoint } from "../mcp/load.ts";
import { MCP_PATH } from "../mcp/settings.ts";
import { RejectedRequest, toPublicError } from "../operations/errors.ts";
import { CURRENT_PROTOCOL } from "../operations/protocol.ts";
import { type Destination, destinationOf, type Server } from "../server.ts";
import { AGENTS_PATH, type ServerSettings } from "../settings.ts";
import { agentListHandler } from "./agent-list.ts";
import { jsonRpc } from "./bindings/json-rpc.ts";
import { isRestRequest, REST_ROUTES, rest, TENANT_ROUTE } from "./bindings/rest.ts";
import { CARD_PATH, cardHandler, LEGACY_CARD_PATH } from "./card.ts";
import { type Endpoint, endpoint } from "./endpoint.ts";
import { addOperatorRoutes } from "./operators/routes.ts";
import { addQuestionPage } from "./question-page/route.ts";
import { WAKE_PATH, wakeHandler } from "./wake.ts";

/** The longest that Chromium keeps a preflight's answer. */
const PREFLIGHT_MAX_AGE_SECONDS = 7200;

const CARD_FILES = [CARD_PATH, LEGACY_CARD_PATH];

function errorResponse(error: unknown, { logger }: ServerSettings): Response {
  const { body } = toPublicError(error, logger);
  return Response.json({ error: body }, { status: body.code });
}

/** Some clients add a slash to a base URL. */
function jsonRpcPaths(path: string): Set<string> {
  return new Set([path || "/", `${path}/`]);
}

function restPaths(path: string): string[] {
  return REST_ROUTES.flatMap((route) => [path + route, `${path}${route}/`]);
}

/**
 * A fixed path under the endpoint, as one of the REST routes. Beside their params, a literal route would move the host's
 * whole app to Hono's slower router.
 */
function underEndpoint(path: string, own: string, handler: MiddlewareHandler): [route: string, MiddlewareHandler] {
  const route = path + REST_ROUTES[own.split("/").length - 2];
  return [route, (c, next) => (c.req.path.endsWith(own) ? handler(c, next) : next())];
}

/** `restRoutes` lead to the HTTP+JSON binding. */
function allowOrigins(app: Hono, settings: ServerSettings, routes: string[], restRoutes: string[]): void {
  const { cors: origins, path, mcp } = settings;
  if (origins.length === 0) return;
  const allow = cors({
    origin: origins.includes("*") ? "*" : origins,
    allowMethods: ["GET", "POST", "DELETE"],
    exposeHeaders: [
      HTTP_EXTENSION_HEADER,
      "Retry-After",
      "WWW-Authenticate",
      "ETag",
      ...(mcp ? ["Mcp-Session-Id"] : []),
    ],
    maxAge: PREFLIGHT_MAX_AGE_SECONDS,
  });
  for (const route of [...routes, ...jsonRpcPaths(path)]) app.use(route, allow);
  for (const file of CARD_FILES) app.use(...underEndpoint(path, file, allow));
  for (const route of restRoutes) app.use(route, (c, next) => (isRestRequest(c, route) ? allow(c, next) : next()));
}

/** Probes pass no guard: an orchestrator has no token, and may use any address. */
function addProbes(app: Hono, { agents: [{ lifecycle }] }: Server): void {
  const uncached = { "cache-control": "no-store" };
  app.get("/healthz", (c) => c.json({ status: "ok" }, 200, uncached));
  app.get("/readyz", async (c) =>
    (await lifecycle.healthy())
      ? c.json({ status: "ok" }, 200, uncached)
      : c.json({ status: "unavailable" }, 503, { ...uncached, "retry-after": "1" }),
  );
}

/** The code for 0.3 is loaded only if `legacy` is set. */
function jsonRpcEndpoint(destination: Destination): Endpoint {
  if (!destination.settings.legacy) return endpoint(destination, jsonRpc, [CURRENT_PROTOCOL]);
  const loaded = import("./bindings/json-rpc-legacy.ts").then(({ LEGACY_PROTOCOL }) =>
    endpoint(destination, jsonRpc, [CURRENT_PROTOCOL, LEGACY_PROTOCOL]),
  );
  return async (c, route) => (await loaded)(c, route);
}

function addBindings(app: Hono, destination: Destination, restRoutes: string[]): void {
  const serveRest = endpoint(destination, rest, [CURRENT_PROTOCOL]);
  const serveJsonRpc = jsonRpcEndpoint(destination);
  for (const route of jsonRpcPaths(destination.settings.path)) app.all(route, (c) => serveJsonRpc(c, route));
  for (const route of restRoutes) {
    app.all(route, (c, next) => (isRestRequest(c, route) ? serveRest(c, route) : next()));
  }
}

function mcpPaths({ mcp }: ServerSettings, base: string): string[] {
  return mcp ? [...jsonRpcPaths(base + MCP_PATH)] : [];
}

function addMcp(app: Hono, destination: Destination, base: string): void {
  const { settings } = destination;
  const { mcp } = settings;
  if (!mcp) return;
  let served: Endpoint | undefined;
  const serve: Endpoint = async (c, route) => {
    served ??= (await loadMcpEndpoint()).mcpEndpoint(destination, mcp.wait);
    return served(c, route);
  };
  for (const route of mcpPaths(settings, base))
    app.all(route, (c) => serve(c, route).catch((error) => errorResponse(error, settings)));
}

/** A client may be given the origin or the endpoint, and looks for the card under either. */
function addCards(app: Hono, agent: ServedAgent): void {
  const { settings } = agent;
  const { base, path, legacy } = settings;
  const serveCard = cardHandler(agent);
  const at =
    (route: string): MiddlewareHandler =>
    (c) =>
      serveCard(c, route).catch((error) => errorResponse(error, settings));
  for (const file of legacy ? CARD_FILES : [CARD_PATH]) {
    app.get(base + file, at(base + file));
    app.get(...underEndpoint(path, file, at(path + file)));
  }
}

function addAgent(app: Hono, agent: ServedAgent): void {
  const { settings } = agent;
  const restRoutes = restPaths(settings.path);
  allowOrigins(
    app,
    settings,
    [...CARD_FILES.map((file) => settings.base + file), ...mcpPaths(settings, settings.base)],
    restRoutes,
  );
  addQuestionPage(app, agent);
  addCards(app, agent);
  const wake = wakeHandler(agent, (error) => errorResponse(error, settings));
  if (settings.publicUrl) app.post(...underEndpoint(settings.path, WAKE_PATH, wake));
  const destination = destinationOf(agent);
  addMcp(app, destination, settings.base);
  addBindings(app, destination, restRoutes);
}

/** The list of agents, and the endpoint at which a `tenant` chooses one. */
function addSharedRoutes(app: Hono, server: Server): void {
  const { settings } = server;
  const pages = [AGENTS_PATH, `${AGENTS_PATH}/`];
  const restRoutes = [...restPaths(settings.path + TENANT_ROUTE), ...restPaths(settings.path)];
  allowOrigins(app, settings, [...pages, ...mcpPaths(settings, "")], restRoutes);
  const list = agentListHandler(server);
  for (const route of pages) app.get(route, (c) => list(c, route).catch((error) => errorResponse(error, settings)));
  addMcp(app, server, "");
  addBindings(app, server, restRoutes);
}

/** Every route of a server. No route catches another path, so the app can be mounted in another app. */
export function routesFor(server: Server): Hono {
  const { settings } = server;
  const app = new Hono();
  addProbes(app, server);
  addOperatorRoutes(app, server);
  for (const agent of server.agents) addAgent(app, agent);
  if (settings.hasSeveral) addSharedRoutes(app, server);
  const cards = settings.hasSeveral
    ? `The agents' cards are listed at ${AGENTS_PATH}.`
    : `The agent's card is at ${CARD_PATH}.`;
  const nothingHere = `There is nothing at this path. ${cards}`;
  return app.notFound(() => errorResponse(new RejectedRequest("METHOD_NOT_FOUND", nothingHere), settings));
}
