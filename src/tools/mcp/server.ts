import { z } from "zod";
import type { OAuthClientCredentials } from "../../client/index.ts";
import { checkShape } from "../../util/check-shape.ts";
import { ConfigError } from "../../util/errors/index.ts";
import { isJsonObject } from "../../util/json.ts";
import { excerpt } from "../../util/printable.ts";
import { agentLabel, agentOptionsShape } from "../agent.ts";
import { digest } from "../names.ts";

/**
 * A program that serves MCP on its standard input and output. It is started with no shell.
 *
 * @example const files: McpCommand = { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "."] };
 */
export interface McpCommand {
  command: string;
  args?: string[] | undefined;
  /** Beside these, it gets only `PATH`, `HOME` and the like. */
  env?: Record<string, string> | undefined;
  cwd?: string | undefined;
}

/** How to reach one MCP server. `${NAME}` expands when it is connected to. */
export type McpServer = {
  mcp: string | McpCommand;
  headers?: Record<string, string> | undefined;
  oauth?: OAuthClientCredentials | undefined;
  /** Milliseconds for one call; 300,000 by default. The list of tools gets at most 10 s, or 60 s from a command. */
  timeout?: number | undefined;
};

/**
 * An MCP server's tools, as an entry of `tools`. A list names tools as the server does.
 *
 * @example const shop: McpTools = { mcp: "https://shop.example/mcp", requiresApproval: ["refund"] };
 */
export type McpTools = McpServer & {
  /** What the tools' names begin with. The server's own name by default. */
  name?: string | undefined;
  /** Leaves out every other tool. */
  only?: string[] | undefined;
  /** A person is asked before each call of these tools, or with `true`, of any. */
  requiresApproval?: boolean | string[] | undefined;
  /** A call that was under way at a crash may run again. The server's own hints are not trusted with this. */
  idempotent?: boolean | string[] | undefined;
};

const url = z.string().trim().regex(/^\S+$/, "must be a URL. To start a program, write { command, args }.");
const command = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  cwd: z.string().optional(),
});
const allOrSome = z.union([z.boolean(), z.array(z.string())]).optional();
const { headers, oauth, timeout } = agentOptionsShape;
const overHttp = z.strictObject({
  mcp: url,
  headers,
  oauth,
  timeout,
  name: z.string().min(1).optional(),
  only: z.array(z.string()).optional(),
  requiresApproval: allOrSome,
  idempotent: allOrSome,
});
const overStdio = overHttp.extend({ mcp: command });

export function isMcpEntry(entry: unknown): entry is McpTools {
  return isJsonObject(entry) && "mcp" in entry && typeof entry.execute !== "function";
}

/** A mistake throws, with its field. */
export function checkMcpEntry(written: { mcp?: unknown }, source: string): McpTools {
  if (!isJsonObject(written.mcp)) return checkShape(overHttp, written, source);
  const entry = checkShape(overStdio, written, source);
  if (entry.oauth || Object.keys(entry.headers ?? {}).length > 0)
    throw new ConfigError(`${source}: \`headers\` and \`oauth\` are for a URL. A command's secrets go in \`mcp.env\`.`);
  return entry;
}

/** Tells one server from another in a journal. It holds no secret. */
export function serverKey({ mcp, headers, oauth }: McpServer): string {
  return `mcp#${digest(JSON.stringify([mcp, headers, oauth?.clientId]))}`;
}

/** For a log or an error: unexpanded, and without the parts that may hold a secret. */
export function serverLabel({ mcp }: McpServer): string {
  return typeof mcp === "string" ? `at ${agentLabel({ card: mcp })}` : `"${excerpt(mcp.command, 100)}"`;
}
