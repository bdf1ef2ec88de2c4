import { isJsonObject, type JsonObject } from "../json.ts";

// Cards in the field spell keys in snake_case, write booleans as strings, and put null where a list belongs.

export function field(source: unknown, name: string): unknown {
  if (!isJsonObject(source)) return undefined;
  return source[name] ?? source[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)] ?? undefined;
}

export function textField(source: unknown, name: string): string {
  const value = field(source, name);
  return typeof value === "string" ? value : typeof value === "number" ? String(value) : "";
}

export function flagField(source: unknown, name: string): boolean {
  const value = field(source, name);
  return value === true || /^(?:true|1)$/i.test(textField(source, name).trim());
}

export function listField(source: unknown, name: string): unknown[] {
  const value = field(source, name);
  return Array.isArray(value) ? value : typeof value === "string" ? [value] : [];
}

export function textsField(source: unknown, name: string): string[] {
  return listField(source, name).filter((item) => typeof item === "string");
}

export function objectsField(source: unknown, name: string): JsonObject[] {
  return listField(source, name).filter(isJsonObject);
}
