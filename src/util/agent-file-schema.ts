import { z } from "zod";
import { descriptorFields, RUNNABLE_FIELDS } from "./descriptor.ts";
import type { JsonObject } from "./json.ts";
import { savedGraphSchema } from "./saved-graph.ts";

/** The JSON Schema for agent files. `npm run schema` writes it to `agent.schema.json`, for editors. */
export function agentFileJsonSchema(): JsonObject {
  const path = z.string().min(1).describe("The path of a saved graph, relative to this file.");
  const file = descriptorFields.extend({ graph: z.union([path, savedGraphSchema]).optional() }).meta({
    title: "Agent file",
    description: "What `workglow-a2a serve` publishes and runs.",
    oneOf: RUNNABLE_FIELDS.map((field) => ({ required: [field] })),
    // For VS Code, which otherwise marks both as errors.
    allowComments: true,
    allowTrailingCommas: true,
  });
  // Draft 7 is the newest that every editor reads in full.
  return z.toJSONSchema(file, { io: "input", target: "draft-7" });
}
