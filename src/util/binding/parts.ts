import type { Part } from "@a2a-js/sdk";
import type { JsonObject } from "../json.ts";

export function textPart(value: string): Part {
  return { content: { $case: "text", value }, filename: "", mediaType: "", metadata: undefined };
}

export function dataPart(value: JsonObject, mediaType = "application/json"): Part {
  return { content: { $case: "data", value }, filename: "", mediaType, metadata: undefined };
}

/**
 * The text of a message's parts, joined with newlines. Pass `""` for an artifact's, which are pieces of one text.
 *
 * @example textOfParts(message.parts)
 */
export function textOfParts(parts: readonly Part[], separator = "\n"): string {
  const texts: string[] = [];
  for (const { content } of parts) if (content?.$case === "text") texts.push(content.value);
  return texts.join(separator);
}
