import { holdsNoLiteral } from "../../util/env.ts";
import { isJsonObject } from "../../util/json.ts";
import { looksSecret } from "../../util/secrets.ts";
import type { Graph, GraphNode } from "./graph.ts";

const SECRET_FIELD = /^(api_?key|client_?secret)$/i;
const URL_FIELD = /^(agent|card|endpoint|.*url)$/i;
const URL_PASSWORD = /^(\s*https?:\/\/(?:[^/?#:@$]*:)?)([^/?#]+)(?=@)/i;
const URL_PARAMETER = /([?&]([^=&#]+)=)([^&#]+)/g;

/** A secret that is written out, and the `${NAME}` form that belongs in its place. */
export interface LiteralSecret {
  where: string;
  instead: string;
}

type Replace = (value: string, name: string) => string;

export function isUrlField(name: string): boolean {
  return URL_FIELD.test(name);
}

export function isLiteralSecretHeader(name: string, value: string): boolean {
  return looksSecret(name, value) && !holdsNoLiteral(value);
}

function cleanUrl(url: string, replace: Replace): string {
  return url
    .replace(URL_PASSWORD, (_, before: string, password: string) => before + replace(password, "password"))
    .replace(URL_PARAMETER, (whole, before: string, name: string, value: string) =>
      looksSecret(name, "") ? before + replace(value, name) : whole,
    );
}

function clean(value: unknown, path: string[], replaceAt: (path: string[]) => Replace): unknown {
  if (Array.isArray(value)) return value.map((item) => clean(item, path, replaceAt));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, clean(item, [...path, key], replaceAt)]),
    );
  }
  if (typeof value !== "string") return value;
  const name = path.at(-1) ?? "";
  const isSecret = SECRET_FIELD.test(name) || (path.at(-2) === "headers" && looksSecret(name, value));
  if (isSecret) return replaceAt(path)(value, name);
  const isUrl = isUrlField(name) || name === "tools" || path.slice(-2).includes("agents");
  return isUrl ? cleanUrl(value, replaceAt(path)) : value;
}

function cleanNode(node: GraphNode, found: LiteralSecret[]): GraphNode {
  const title = String(node.config?.title ?? node.id);
  const replaceAt =
    (path: string[]): Replace =>
    (value, name) => {
      if (holdsNoLiteral(value)) return value;
      const scheme = /^(?:Bearer|Basic|Token) /i.exec(value)?.[0] ?? "";
      const variable = `${title}_${name}`
        .toUpperCase()
        .replace(/\W+/g, "_")
        .replace(/^(?=\d)/, "_");
      const instead = `${scheme}\${${variable}}`;
      found.push({ where: `${path.slice(1).join(".")} of “${title}”`, instead });
      return instead;
    };
  return clean(node, [], replaceAt) as GraphNode;
}

/** The graph with `${NAME}` for each secret that is written out. It goes by names, so it holds for unknown types too. */
export function withoutLiteralSecrets(graph: Graph): { graph: Graph; found: LiteralSecret[] } {
  const found: LiteralSecret[] = [];
  return { graph: { ...graph, tasks: graph.tasks.map((node) => cleanNode(node, found)) }, found };
}
