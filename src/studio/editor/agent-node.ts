import { isJsonObject } from "../../util/json.ts";
import { extrasOf, type GraphNode, withExtras } from "../graph/graph.ts";
import type { Discovery } from "../server/agents.ts";
import { withField } from "./edit.ts";

/** The URL that a pasted text is, if it is one. A bare `host:port` counts, and so does `${NAME}`. */
export function agentUrlIn(text: string): string | undefined {
  const typed = text.trim();
  if (/^(https?:\/\/\S+|\$\{\w+\}\S*)$/i.test(typed)) return typed;
  return /^(localhost|\d+(\.\d+){3}|\[::1\]):\d+(\/\S*)?$/.test(typed) ? `http://${typed}` : undefined;
}

/** A node with what its card says. A title that the person has given it stays. */
export function withCard(node: GraphNode, { name, summary, config }: Discovery): GraphNode {
  const { agent } = extrasOf(node);
  const isRenamed =
    node.config?.title !== undefined && node.config.title !== (isJsonObject(agent) ? agent.name : undefined);
  const settings = Object.entries({ ...config, ...(!isRenamed && { title: name }) });
  const updated = settings.reduce((next, [key, value]) => withField(next, "config", key, value ?? undefined), node);
  return withExtras(updated, { agent: { name, ...summary } });
}
