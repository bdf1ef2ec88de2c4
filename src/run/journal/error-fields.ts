import { A2AClientError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";

const CODES = ["code", "failureCode", "status", "statusCode"];

/** The fields by which a `catch` block tells errors apart. An error's class cannot be stored. */
export function fieldsOf(cause: unknown): JsonObject {
  // Another library's error may hold anything, such as a request's credentials.
  const names = cause instanceof A2AClientError ? Object.keys(cause).filter((name) => name !== "stack") : CODES;
  const fields = names.map((name) => [name, Object(cause)[name]]);
  return Object.fromEntries(
    fields.filter(([, value]) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)),
  );
}
