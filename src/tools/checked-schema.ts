import { compile } from "../util/binding/port-schema.ts";
import type { JsonObject } from "../util/json.ts";
import { messageOf } from "../util/message-of.ts";
import { excerpt } from "../util/printable.ts";

export type Checked = { success: true; value: JsonObject } | { success: false; error: Error };

/** A schema as a model is shown it, with the check that its answer must pass. */
export interface CheckedSchema {
  jsonSchema: JsonObject;
  validate(value: unknown): Promise<Checked>;
}

interface StandardSchema {
  validate(value: unknown): StandardResult | Promise<StandardResult>;
  jsonSchema?: { input(options: { target: string }): JsonObject };
}

interface StandardResult {
  value?: unknown;
  issues?: readonly { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] }[];
}

// Enough for a model to mend its call, without filling its window.
const MAX_FAULTS = 5;

export function checkedSchema(given: object | null | undefined): CheckedSchema {
  const schema = given ?? { type: "object", properties: {} };
  if ("~standard" in schema) return neverThrowing(fromStandard(schema["~standard"] as StandardSchema));
  if ("jsonSchema" in schema) return neverThrowing(fromAiSdk(schema as Partial<CheckedSchema>));
  const jsonSchema = schema as JsonObject;
  return { jsonSchema, validate: async (value) => verdict(value, faultsIn(value, jsonSchema)) };
}

/** A schema may run the host's code, such as a transform, which throws on what it cannot take. */
function neverThrowing({ jsonSchema, validate }: CheckedSchema): CheckedSchema {
  return {
    jsonSchema,
    async validate(value) {
      try {
        return await validate(value);
      } catch (error) {
        return verdict(value, [messageOf(error)]);
      }
    },
  };
}

function faultsIn(value: unknown, schema: JsonObject): string[] {
  try {
    const { errors } = compile(schema).validate(value);
    return errors.map(({ message }) => message);
  } catch (error) {
    return [`The schema cannot be applied: ${messageOf(error)}`];
  }
}

/** The AI SDK's `jsonSchema()` checks nothing, unless it was given a `validate`. */
function fromAiSdk({ jsonSchema, validate }: Partial<CheckedSchema>): CheckedSchema {
  const checked = checkedSchema(jsonSchema);
  return validate ? { ...checked, validate } : checked;
}

function fromStandard(standard: StandardSchema): CheckedSchema {
  if (!standard.jsonSchema) throw new TypeError("This schema cannot be shown to a model. Use zod 4, or a JSON Schema.");
  return {
    jsonSchema: standard.jsonSchema.input({ target: "draft-07" }),
    async validate(input) {
      const { value, issues = [] } = await standard.validate(input);
      const faults = issues.map(({ message, path = [] }) => {
        const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
        return `${message} at \`${["#", ...keys].join("/")}\``;
      });
      return verdict(value, faults);
    },
  };
}

function verdict(value: unknown, faults: string[]): Checked {
  if (faults.length === 0) return { success: true, value: value as JsonObject };
  const shown = faults.slice(0, MAX_FAULTS).map((fault) => excerpt(fault));
  return { success: false, error: new Error(shown.join("; ")) };
}
