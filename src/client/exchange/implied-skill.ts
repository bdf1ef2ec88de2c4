import type { CardInfo, CardSkill, PeerSchema } from "../../util/card/types.ts";
import { ConfigError } from "../../util/errors/index.ts";
import { excerpt } from "../../util/printable.ts";
import type { ExchangeRequest } from "../types.ts";

const hasPortsOf = (published: PeerSchema | undefined, saved: PeerSchema | undefined): boolean =>
  Object.keys(saved?.properties ?? {}).every((name) => Object.hasOwn(published?.properties ?? {}, name));

/**
 * The skill of a request that has schemas and names none: the first, as for `discover()`. Undefined if the card has no
 * schema for it, so the agent chooses. Throws if the schemas are another skill's, since the wrong one would run.
 */
export function impliedSkill(
  { name, skills }: CardInfo,
  { input, output }: NonNullable<ExchangeRequest["savedSchemas"]>,
): CardSkill | undefined {
  const [first] = skills;
  if (!first) return undefined;
  const fitting = skills.filter((each) => hasPortsOf(each.inputSchema, input) && hasPortsOf(each.outputSchema, output));
  // A skill with no input schema takes any data.
  const isFirsts = fitting.length === 0 || fitting.includes(first) || (!output && !first.inputSchema);
  if (isFirsts) return first.inputSchema || first.outputSchema ? first : undefined;
  const ids = excerpt(fitting.map(({ id }) => `"${id}"`).join(" or "));
  throw new ConfigError(
    `The schemas do not fit "${excerpt(first.id, 60)}", the first skill of the agent "${excerpt(name, 60)}". Set \`skill\` to ${ids}.`,
  );
}
