import type { AgentExtension } from "@a2a-js/sdk";
import type { AgentExecutor, User } from "@a2a-js/sdk/server";
import { z } from "zod";
import type { AgentDescriptor } from "../util/descriptor.ts";
import { hasMethods, isJsonObject } from "../util/json.ts";
import type { Logger } from "../util/logger.ts";
import { isWildcard, urlHostname } from "./address.ts";
import { ACCESS_FIELDS, type AccessOptions } from "./auth/access.ts";
import type { ExtendedCard } from "./extended-card.ts";
import { type GrpcOptions, grpcOptions } from "./grpc/options.ts";
import { jsonLogger } from "./json-logger.ts";
import { LIFECYCLE_SETTINGS, type LifecycleSettings } from "./lifecycle/index.ts";
import { type McpOptions, mcpOption } from "./mcp/settings.ts";
import type { OperatorQuestion } from "./runs/questions.ts";
import { type SignCardOptions, signCardOption } from "./signing/options.ts";

const DEFAULT_PORT = 8789;

/** Fits a file of 3 MB in base64. The whole body is held in memory. */
const DEFAULT_MAX_BODY_BYTES = 4 * 1024 * 1024;

/**
 * One of `token`, `tokens` and `jwt` is required.
 *
 * @example const options: A2AServerOptions = { descriptor, token: process.env.A2A_TOKEN, taskStore: "tasks.db" };
 */
export interface A2AServerOptions extends AccessOptions, LifecycleSettings {
  /** What the agent says of itself, and what it runs. */
  descriptor: AgentDescriptor;
  /**
   * An executor written for the SDK, to run if the descriptor names nothing. The server chooses the ids. After
   * `auth-required` it may still publish, and its next terminal or waiting state is stored and sent.
   */
  executor?: AgentExecutor;
  /** 8789 by default; 0 takes any free port. */
  port?: number;
  /** The address to bind: 127.0.0.1 by default. */
  host?: string;
  /** The endpoint's path: `/a2a` by default. */
  path?: string;
  /** Where callers reach the server from behind a proxy. The card names it, with `path` added if it is not there. */
  publicUrl?: string | URL;
  /**
   * More names that a request's `Host` may have: `agents.example`, `*.example`, or `*` for any. Loopback, `host` and
   * `publicUrl` always pass, and on a wildcard bind so do any address and the machine's name.
   */
  allowedHosts?: readonly string[];
  /** The largest request body: 4 MiB by default. */
  maxBodyBytes?: number;
  /** Serves protocol 0.3 too, over JSON-RPC and on the same tasks. It adds `/.well-known/agent.json`. */
  legacy?: boolean;
  /** Serves gRPC too, on a port of its own. */
  grpc?: GrpcOptions;
  /** Offers each skill as an MCP tool at `/mcp`. It needs the package `@modelcontextprotocol/server`. */
  mcp?: boolean | McpOptions;
  /** The origins whose pages may call the agent, or `"*"` for any. None by default. */
  cors?: string | readonly string[];
  /** What authenticated callers see on the card besides. It changes neither what runs nor who may run it. */
  extendedCard?: ExtendedCard | ((caller: User) => ExtendedCard | Promise<ExtendedCard>);
  /** Signs the card, and the extended card. */
  signCard?: SignCardOptions;
  /** The protocol extensions that `executor` implements, for the card. It is told only of those that are declared. */
  extensions?: readonly (Pick<AgentExtension, "uri"> & Partial<AgentExtension>)[];
  /** Called at least once for each question to an operator, with its link. If it throws, it is called again later. */
  onQuestion?: (question: OperatorQuestion) => unknown;
  /** Where exceptions and requests are logged. By default, warnings and errors go to standard error as JSON. */
  logger?: Logger;
}

/**
 * The options of a server with several agents. Each applies to every agent.
 *
 * @example const options: A2AAgentsOptions = { agents: [billing, support], token, taskStore: "tasks.db" };
 */
export interface A2AAgentsOptions
  extends Omit<A2AServerOptions, "descriptor" | "executor" | "extensions" | "extendedCard" | "taskStore"> {
  /** Each is served under `/agents/{id}`. At `path` and `/mcp?tenant=`, a request's `tenant` chooses among them. */
  agents: readonly AgentDescriptor[];
  /** A SQLite file's path or a `postgres://` URL. By default, each agent has a store in memory. */
  taskStore?: string;
  /** What authenticated callers see on that agent's card besides. */
  extendedCard?: (caller: User, agentId: string) => ExtendedCard | Promise<ExtendedCard>;
}

function isBaseUrl(value: unknown): boolean {
  const url = URL.parse(String(value));
  return url !== null && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname;
}

function withoutTrailingSlash(text: string): string {
  return text.replace(/\/+$/, "");
}

const host = z.string().trim().refine(urlHostname, "is not a name or an address. Write it with no scheme or port.");

const path = z
  .string()
  .regex(/^(?=\/)(?:\/(?!\.+(?:\/|$))[\w.~-]+)*\/?$/, 'is not a plain path. Write one such as "/a2a".')
  .transform(withoutTrailingSlash);

const publicUrl = z
  .custom(isBaseUrl, "is not a URL with no query or password. Write one such as https://agents.example.")
  .transform((url) => new URL(String(url)))
  .refine((url) => !isWildcard(url.hostname), "names a wildcard address. Write the one that callers use.")
  .transform((url) => withoutTrailingSlash(url.href));

const allowedHost = z
  .string()
  .transform((name) => (name.startsWith("*") || name === "" ? name : (urlHostname(name) ?? name)).toLowerCase())
  .refine((name) => /^(?:\*|\*(?:\.[\w-]+)+|(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)$/.test(name), {
    error: 'is not a host. Write one such as "agents.example" or "*.example", with no scheme.',
  });

const origin = z
  .string()
  .refine((text) => text === "*" || (isBaseUrl(text) && !text.includes("*") && new URL(text).pathname === "/"), {
    error: 'is not an origin. Write one such as "https://app.example", or "*".',
  })
  .transform((text) => (text === "*" ? text : new URL(text).origin));

const extension = z
  .strictObject({
    uri: z.string().regex(/^[!-+\--~]+$/, "is not a URI that a header can carry."),
    description: z.string().default(""),
    required: z.boolean().default(false),
    params: z.record(z.string(), z.unknown()).optional(),
  })
  .transform((given) => ({ ...given, params: given.params }));

export const optionsSchema = z.strictObject({
  ...ACCESS_FIELDS,
  ...LIFECYCLE_SETTINGS,
  descriptor: z.custom(isJsonObject, "is missing. Add { id, name, description } and what the agent runs."),
  agents: z.undefined().optional(),
  executor: z.custom<AgentExecutor>(hasMethods("execute"), "is not an AgentExecutor: it has no execute().").optional(),
  port: z.int().min(0).max(65_535).default(DEFAULT_PORT),
  host: host.default("127.0.0.1"),
  path: path.default("/a2a"),
  publicUrl: publicUrl.optional(),
  allowedHosts: z.array(allowedHost).default([]),
  maxBodyBytes: z.int().min(1).default(DEFAULT_MAX_BODY_BYTES),
  legacy: z.boolean().default(false),
  mcp: mcpOption,
  grpc: grpcOptions.optional(),
  cors: z.preprocess((given) => (typeof given === "string" ? [given] : given), z.array(origin)).default([]),
  extendedCard: z.custom<A2AServerOptions["extendedCard"]>().optional(),
  signCard: signCardOption.optional(),
  onQuestion: z
    .custom<A2AServerOptions["onQuestion"]>((value) => typeof value === "function", "must be a function.")
    .optional(),
  extensions: z.array(extension).default([]),
  logger: z
    .custom<Logger>(hasMethods("debug", "info", "warn", "error"), "needs debug(), info(), warn() and error().")
    .default(() => jsonLogger()),
});

function notWithAgents(advice: string): z.ZodOptional<z.ZodUndefined> {
  return z.undefined(`cannot be set with \`agents\`. ${advice}`).optional();
}

/** A function, so that a server of one agent does not wait for it to be built. */
export const agentsOptionsSchema = () =>
  optionsSchema.extend({
    agents: z.array(z.custom(isJsonObject, "is not a descriptor.")).min(1, "is empty. Add a descriptor."),
    descriptor: notWithAgents("Add it to that list."),
    executor: notWithAgents("Each descriptor names what it runs."),
    extensions: notWithAgents("They belong to an `executor`."),
    taskStore: z
      .string(
        "cannot be an object with `agents`, since it would not keep their tasks apart. Give a SQLite file's path or a postgres:// URL, or leave it out.",
      )
      .trim()
      .min(1, "expected a SQLite file's path or a postgres:// URL")
      .optional(),
    extendedCard: z
      .custom<A2AAgentsOptions["extendedCard"]>(
        (value) => typeof value === "function",
        "must be a function with `agents`. It is given the caller and the agent's id.",
      )
      .optional(),
  });
