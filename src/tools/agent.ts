import type { ServiceRegistry } from "@workglow/util";
import { z } from "zod";
import {
  type CardInfo,
  DEFAULT_POLL_EVERY_MS,
  DEFAULT_TIMEOUT_MS,
  type Fetch,
  type OAuthClientCredentials,
} from "../client/index.ts";
import { TRANSPORT_NAMES, type TransportName } from "../client/transport/names.ts";
import { problemWithTrust, type Trust } from "../util/card/trust.ts";
import { ConfigError } from "../util/errors/index.ts";
import { excerpt } from "../util/printable.ts";
import { digest } from "./names.ts";
import { RemoteAgent } from "./remote-agent.ts";

/**
 * How to call one remote agent. `${NAME}` expands at call time, in the URLs and credentials.
 *
 * @example const options: AgentOptions = { headers: { Authorization: "Bearer ${DESK_TOKEN}" }, typed: true };
 */
export interface AgentOptions {
  headers?: Record<string, string> | undefined;
  oauth?: OAuthClientCredentials | undefined;
  /** Overrides the card's endpoint, and is trusted with the credentials. */
  endpoint?: string | undefined;
  /** Refuses a card that none of these keys signed. */
  trust?: Trust | undefined;
  /** The URIs of the extensions to switch on. */
  extensions?: string[] | undefined;
  /** Milliseconds for a whole call. The default is 300,000. */
  timeout?: number | undefined;
  /** The longest wait between polls, in milliseconds. */
  pollEvery?: number | undefined;
  /** Waits for the answer on the request that sent the message, with no stream and no polls. */
  blocking?: boolean | undefined;
  /** The only binding to use. */
  transport?: TransportName | undefined;
  /** Makes every request, in place of the network. */
  fetch?: Fetch | undefined;
  /** Gives each tool its skill's own schema, where the card has one. */
  typed?: boolean | undefined;
  /** A person is asked before each call that a model makes. `toolkit.execute` asks nobody. */
  requiresApproval?: boolean | undefined;
  /** Whose credential store `${credential:key}` reads. The global one by default. */
  registry?: ServiceRegistry | undefined;
}

/**
 * A remote agent, as plain data. `card` is the card's URL, or the agent's.
 *
 * @example const desk: AgentReference = { card: "https://desk.example", timeout: 10_000 };
 */
export interface AgentReference extends AgentOptions {
  card: string;
}

/**
 * The former name of `AgentReference`.
 *
 * @deprecated Use {@link AgentReference}. The `AgentDescriptor` of `./server` describes a served agent.
 *
 * @example const desk: AgentReference = agent("https://desk.example");
 */
export type AgentDescriptor = AgentReference;

/**
 * An `AgentReference`, or just the URL.
 *
 * @example const agents: AgentLike[] = ["https://desk.example", agent("https://fx.example", { timeout: 10_000 })];
 */
export type AgentLike = AgentReference | string | URL;

// Every agent's card is awaited before a model starts, so one that hangs must not hold up the rest for a whole `timeout`.
const CARD_TIMEOUT_MS = 10_000;

const milliseconds = z.number().min(1).optional();

// A header copied from a web page may have a no-break space after `Bearer`, which no server reads as a space.
const headerValue = z.string().overwrite((value) => value.replaceAll("\u00a0", " ").trim());

export const agentUrl = z.string().trim().min(1);

export const oauthShape = {
  tokenUrl: z.string(),
  clientId: z.string(),
  clientSecret: z.string(),
  scope: z.string().exactOptional(),
  audience: z.string().exactOptional(),
};

export const agentOptionsShape = {
  headers: z.record(z.string(), headerValue).optional(),
  oauth: z.strictObject(oauthShape).optional(),
  endpoint: z.string().optional(),
  trust: z
    .custom<Trust>((value) => !problemWithTrust(value), { error: ({ input }) => problemWithTrust(input) })
    .optional(),
  extensions: z.array(z.string()).optional(),
  timeout: milliseconds,
  pollEvery: milliseconds,
  blocking: z.boolean().optional(),
  transport: z.enum(TRANSPORT_NAMES).optional(),
  fetch: z.custom<Fetch>((value) => typeof value === "function", "must be a function.").optional(),
  typed: z.boolean().optional(),
  requiresApproval: z.boolean().optional(),
};

/**
 * Describes a remote agent. It does no I/O.
 *
 * @example
 * const desk = agent("https://desk.example", { headers: { Authorization: "Bearer ${DESK_TOKEN}" } });
 */
export function agent(
  card: string | URL,
  options: AgentOptions = {},
): AgentReference & { timeout: number; pollEvery: number } {
  const { timeout = DEFAULT_TIMEOUT_MS, pollEvery = DEFAULT_POLL_EVERY_MS } = options;
  return { ...options, card: String(card).trim(), timeout, pollEvery };
}

export function toAgentReference(like: AgentLike): AgentReference {
  if (typeof like === "string" || like instanceof URL) return agent(like);
  if (typeof like?.card !== "string") throw new ConfigError("An agent is a URL, or what agent(url) returns.");
  return agent(like.card, like);
}

export function connect({ card, typed: _, requiresApproval: __, ...options }: AgentReference): RemoteAgent {
  return new RemoteAgent({ ...options, url: card });
}

/** Reads an agent's card, giving up sooner than a call would. */
export async function cardOf(reference: AgentReference, signal?: AbortSignal): Promise<CardInfo> {
  const timeout = Math.min(reference.timeout ?? CARD_TIMEOUT_MS, CARD_TIMEOUT_MS);
  return connect({ ...reference, timeout }).card(signal);
}

/** The same for an agent's base URL, with or without a slash, and for its card's URL. It holds no secret. */
export function agentKey({ card }: AgentReference): string {
  const base = card.replace(/\/\.well-known\/agent(-card)?\.json$/, "").replace(/\/$/, "");
  const shown = bareUrl(base);
  return shown === base ? base : `${shown}#${digest(base)}`;
}

/** The same for an agent however it was found: by its endpoint, through a variable, or at its card. */
export function identityOf({ name, interfaces: [first] }: CardInfo): string {
  return JSON.stringify([name, first?.url, first?.tenant]);
}

/** An agent's URL for a log: unexpanded, and without the parts that may hold a secret. */
export function agentLabel({ card }: AgentReference): string {
  return excerpt(bareUrl(card));
}

function bareUrl(url: string): string {
  return url.replace(/^([^/]*\/\/)?[^/]*@/, "$1").replace(/[?#].*/s, "");
}
