export type JsonObject = Record<string, unknown>;

/** Protobuf's own limit. Far deeper, `JSON.stringify` and `structuredClone` overflow the stack. */
export const MAX_NESTING = 100;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether a value has more levels of objects and lists than `levels`. It looks no deeper than that. */
export function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsDeeperThan(levels - 1, item));
  for (const key in value) if (nestsDeeperThan(levels - 1, (value as JsonObject)[key])) return true;
  return false;
}

export function hasMethods(...names: string[]): (value: unknown) => boolean {
  return (value) => isJsonObject(value) && names.every((name) => typeof value[name] === "function");
}
