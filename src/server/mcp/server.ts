import type { Implementation, McpServer, RequestId, Server } from "@modelcontextprotocol/server";
import { ToolCall } from "./call-tool.ts";
import { mcp } from "./library.ts";
import { McpTasks } from "./mcp-tasks.ts";
import type { Offer, Session } from "./offer.ts";
import { errorResult } from "./result.ts";
import { toolOf } from "./skill-tool.ts";
import { taskToolsOf } from "./task-tools.ts";

/** An MCP server for one request or one connection. `sessionOf` is given for a host that begins with `initialize`. */
export function mcpServer(
  info: Implementation,
  offer: Offer,
  sessionOf?: (server: Server, request: RequestId) => Session,
): McpServer {
  const { catalog, refresh } = offer;
  const tasks = new mcp.TasksExtension(new McpTasks(offer));
  const outer = new mcp.McpServer(info, { extensions: [tasks] });
  // The inner server checks no arguments, which leaves that to the agent, and compiles no schema of a peer's.
  const { server } = outer;
  server.registerCapabilities({ tools: { listChanged: Boolean(refresh) } });
  server.setRequestHandler("tools/list", async () => {
    await refresh?.();
    const skillTools = catalog.tools.map(({ name, skill }) => toolOf(name, skill));
    return { tools: [...skillTools, ...taskToolsOf(catalog).map(({ run: _, ...tool }) => tool)] };
  });
  // The library's own parsing would leave this argument out, and the tool would run without it.
  server.use("tools/call", async (request, context, next) =>
    Object.hasOwn(Object(request.params?.arguments), "__proto__")
      ? errorResult('No tool takes an argument named "__proto__". Rename it, or leave it out.')
      : next(request, context),
  );
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    if (!catalog.tool(params.name)) await refresh?.();
    return new ToolCall(offer, context, tasks, sessionOf?.(server, context.mcpReq.id)).run(params);
  });
  return outer;
}
