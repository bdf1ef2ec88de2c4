export type JsonObject = Record<string, unknown>;

/** Protobuf's own limit. Far deeper, `JSON.stringify` and `structuredClone` overflow the stack. */
export const MAX_NESTING = 100;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
