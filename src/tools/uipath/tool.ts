import type { Reply } from "../../client/index.ts";
import { optionalEnv } from "../../util/env.ts";
import { AgentRequestError, ConfigError } from "../../util/errors/index.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import type { Peer } from "../conversation/call.ts";
import { ConversationTool, type ConversationToolOptions } from "../conversation/tool.ts";
import { type JournaledRequest, RemoteAgent } from "../remote-agent.ts";
import { service } from "./platform.ts";
import { findRelease, type Release } from "./release.ts";

/** Where a process is instead. */
interface Override {
  name?: string | undefined;
  folderPath?: string | undefined;
  /** The same as `folderPath`, as is `folder_path`, which UiPath's Python SDK writes. */
  folder?: string | undefined;
  folder_path?: string | undefined;
}

/**
 * Which UiPath agent a tool calls.
 *
 * @example const options: UiPathAgentToolOptions = { name: "helpdesk", processName: "Helpdesk Agent" };
 */
export interface UiPathAgentToolOptions extends ConversationToolOptions {
  name: string;
  /** The name of the process under which the agent is published. */
  processName?: string | undefined;
  /** The agent's card, saved earlier. It gives the description and the protocol version. */
  cachedCard?: JsonObject | undefined;
  /** UiPath's resource overwrites. `process.<processName>`, or else `process.<name>`, replaces the name and the folder. */
  overrides?: Record<string, Override> | undefined;
}

/**
 * A conversation tool for a UiPath conversational agent, which is looked up on first use. It reads `UIPATH_URL`,
 * `UIPATH_ACCESS_TOKEN` and `UIPATH_FOLDER_PATH`, or else `UIPATH_FOLDER_KEY`.
 * `UIPATH_SERVICE_URL_AGENTHUB` and `UIPATH_SERVICE_URL_ORCHESTRATOR` reach a service directly, with `UIPATH_TENANT_ID`
 * and `UIPATH_ORGANIZATION_ID` as headers.
 *
 * @example
 * const helpdesk = uipathAgentTool({ name: "helpdesk", processName: "Helpdesk Agent" });
 */
export function uipathAgentTool(options: UiPathAgentToolOptions): ConversationTool {
  const cached = options.cachedCard?.description;
  const description = (typeof cached === "string" && cached) || options.description;
  return new ConversationTool(uipathPeer(options), { ...options, description });
}

/** AgentHub has no agent at that URL, so the message did not run. A 404 with an A2A code is about a task. */
function isReleaseGone(error: unknown): boolean {
  return error instanceof AgentRequestError && error.status === 404 && error.code === undefined && !error.wasAccepted;
}

function agentAt({ folderKey, id }: Release, options: UiPathAgentToolOptions): RemoteAgent {
  const hub = service("agenthub");
  const url = `${hub.url}/a2a/${encodeURIComponent(folderKey)}/${encodeURIComponent(id)}`;
  return new RemoteAgent({ url, headers: hub.headers, card: cardAt(url, options) });
}

function uipathPeer(options: UiPathAgentToolOptions): Peer {
  // Only a success is kept, so a call after a failure looks again.
  let release: Release | undefined;
  async function send(request: JournaledRequest): Promise<Reply> {
    const { journal, signal } = request;
    if (journal) {
      // A resumed call must reach the release that it began with, even if the look-up is down.
      const found = await journal.step("release", { kind: "idempotent", type: "lookup" }, async () =>
        locate(options, signal),
      );
      return agentAt(found, options).send(request);
    }
    const wasKept = release !== undefined;
    release ??= await locate(options, signal);
    try {
      return await agentAt(release, options).send(request);
    } catch (error) {
      if (!isReleaseGone(error)) throw error;
      // A process that is deployed again gets a new id.
      release = undefined;
      if (!wasKept) throw error;
      return send(request);
    }
  }
  return { key: `uipath:${options.processName}`, connect: () => ({ send }) };
}

function locate({ name, processName, overrides }: UiPathAgentToolOptions, signal?: AbortSignal): Promise<Release> {
  const override = overrides?.[`process.${processName}`] ?? overrides?.[`process.${name}`] ?? {};
  const published = override.name || processName;
  if (!published?.trim()) throw new ConfigError(`The tool "${name}" has no process name: set processName.`);
  const folderPath =
    override.folderPath || override.folder_path || override.folder || optionalEnv("UIPATH_FOLDER_PATH");
  if (folderPath) return findRelease(published, { path: folderPath }, signal);
  const key = optionalEnv("UIPATH_FOLDER_KEY");
  if (key) return findRelease(published, { key }, signal);
  throw new ConfigError("There is no folder to find the agent in: set UIPATH_FOLDER_PATH or UIPATH_FOLDER_KEY.");
}

/** A cached card may come from another tenant or release, so its own endpoints are never used. */
function cardAt(url: string, { name, cachedCard }: UiPathAgentToolOptions): JsonObject {
  const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: versionOf(cachedCard ?? {}) }];
  return { name, capabilities: cachedCard?.capabilities ?? {}, supportedInterfaces };
}

/** 1.0 wherever the card offers it. */
function versionOf(card: JsonObject): string {
  const offered = [card.supportedInterfaces ?? card.supported_interfaces].flat().filter(isJsonObject);
  const versions = [...offered, card].flatMap((where) => where.protocolVersion ?? where.protocol_version ?? []);
  return versions.length > 0 && versions.every((version) => String(version).startsWith("0.")) ? "0.3" : "1.0";
}
