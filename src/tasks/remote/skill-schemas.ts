import type { PeerSchema } from "../../client/index.ts";
import { cleanPeerSchema } from "../../util/card/peer-schema.ts";
import { isLibrarySchema, portSchemaOf, type Schema } from "../../util/standard-schema.ts";
import type { A2AAgentConfig } from "./ports.ts";

const SIDES = [
  ["input", "skillInputSchema"],
  ["output", "skillOutputSchema"],
] as const;

type Field = (typeof SIDES)[number][1];

/** A node's config as its author may write it. */
export type WithSchemas<Config> = Omit<Config, Field> & Partial<Record<Field, PeerSchema | Schema>>;

/** A Standard Schema only describes the skill's ports, since the remote agent applies its transforms. */
export function withPeerSchemas(config: WithSchemas<A2AAgentConfig> | undefined): A2AAgentConfig | undefined {
  let plain = config;
  for (const [side, field] of SIDES) {
    const schema = config?.[field];
    if (isLibrarySchema(schema)) plain = { ...plain, [field]: cleanPeerSchema(portSchemaOf(schema, side, field)) };
  }
  return plain as A2AAgentConfig | undefined;
}
