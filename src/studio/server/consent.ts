import { credentialKeysIn, envNamesIn, replaceReferences } from "../../util/env.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import type { GraphNode } from "../graph/graph.ts";
import { isUrlField } from "../graph/secrets.ts";
import { Refusal } from "./refusal.ts";

/** Nothing in these fields is ever expanded, so a `${NAME}` there is only text. */
const NEVER_EXPANDED = /^(prompt|text|systemPrompt|title|description|template|extras|\w*Schema)$/;
const UNKNOWN_ORIGIN = "an address that is only known at run time";

/** One `${NAME}` of a graph, and a place that its value is sent to. */
export interface SecretUse {
  name: string;
  origin: string;
  /** The studio's environment lacks it, so the call will fail. */
  unset: boolean;
}

/** A reference that opens a URL is the address itself. Any other stays a name, as it may be a secret in a host name. */
function originOf(url: string): string {
  const based = url.trim().replace(/^\$\{(\w+)\}/, (whole, name: string) => process.env[name] || whole);
  const [, scheme = "", host] = /^(\w+:\/\/)?(?:[^/\\?#]*@)?([^/\\?#]+)/.exec(based) ?? [];
  if (!host) return UNKNOWN_ORIGIN;
  const hasReference =
    replaceReferences(
      host,
      () => "",
      () => "",
    ) !== host;
  return (scheme && !hasReference && URL.parse(based)?.origin) || scheme + host;
}

function usesIn(value: unknown, origins: string[]): SecretUse[] {
  if (Array.isArray(value)) return value.flatMap((item) => usesIn(item, origins));
  if (isJsonObject(value)) return usesInScope(value, origins);
  if (typeof value !== "string") return [];
  const references = [
    ...envNamesIn(value).map((name) => ({ name, unset: !process.env[name] })),
    ...credentialKeysIn(value).map((key) => ({ name: `credential:${key}`, unset: false })),
  ];
  return references.flatMap((reference) => origins.map((origin) => ({ ...reference, origin })));
}

/** A credential goes to the URLs written beside it, or else to those of the nearest object around it. */
function usesInScope(scope: JsonObject, outer: string[]): SecretUse[] {
  const { defaults, config, ...rest } = scope;
  const fields = [rest, defaults, config].flatMap((group) => (isJsonObject(group) ? Object.entries(group) : []));
  const own = fields.flatMap(([name, value]) =>
    isUrlField(name) && typeof value === "string" ? [originOf(value)] : [],
  );
  return fields.flatMap(([name, value]) => {
    if (name === "headers" && isJsonObject(value)) return usesIn(Object.values(value), own.length > 0 ? own : outer);
    if (NEVER_EXPANDED.test(name)) return [];
    const isUrl = isUrlField(name) && typeof value === "string";
    return usesIn(value, isUrl ? [originOf(value)] : own.length > 0 ? own : outer);
  });
}

const keyOf = (use: Pick<SecretUse, "name" | "origin">): string => JSON.stringify([use.name, use.origin]);

/** Which `${NAME}` these nodes would send to which origin, nested graphs and tools included. */
export function secretUses(nodes: GraphNode[]): SecretUse[] {
  return [...new Map(usesIn(nodes, [UNKNOWN_ORIGIN]).map((use) => [keyOf(use), use])).values()];
}

/** What the person has agreed to send where. A graph may come from anyone, and could name any secret and any host. */
export class Consent {
  readonly #given = new Set<string>();

  give(uses: Pick<SecretUse, "name" | "origin">[]): void {
    for (const use of uses) this.#given.add(keyOf(use));
  }

  /** Refuses, with the list for the page to show, unless each use has been agreed to. */
  require(nodes: GraphNode[]): SecretUse[] {
    const uses = secretUses(nodes);
    const pending = uses.filter((use) => !this.#given.has(keyOf(use)));
    if (pending.length > 0) throw new Refusal(428, "This sends values from the environment.", { uses: pending });
    return uses;
  }
}
