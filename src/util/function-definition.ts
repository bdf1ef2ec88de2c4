import { z } from "zod";
import type { FunctionContext } from "./function-context.ts";
import { isJsonObject, type JsonObject } from "./json.ts";
import { type InputOf, isStandardSchema, type OutputOf, type Schema } from "./standard-schema.ts";

/** A Standard Schema or a JSON Schema, for an object whose fields are ports. */
export type ObjectSchema = Schema<object, object> | (Readonly<JsonObject> & { type: "object"; "~standard"?: never });

// biome-ignore lint/suspicious/noConfusingVoidType: a function that only writes has no `return`
type Text = string | { text: string } | void;

type Literals = "" | 0 | true | Literals[] | { [field: string]: Literals };

/** While `Output` is inferred, it lets `{ kind: "a" }` stay literal. Then it is `never`, so no message shows it. */
type KeepsLiterals<Output> = [Output] extends [never] ? Literals : never;

type Result<Output> = InputOf<Output, Text> | KeepsLiterals<Output>;

/** A function with the schemas of what it takes and gives. */
export interface FunctionDefinition<Input, Output, Context = FunctionContext> {
  /** Without it, `run` gets `{ prompt }`. A resume repeats its transforms only if their result cannot be stored. */
  input?: Input;
  /** Without it, `run` returns or writes text. */
  output?: Output;
  run: (
    input: NoInfer<OutputOf<Input, { prompt: string }>>,
    context: Context,
  ) => Result<Output> | PromiseLike<Result<Output>>;
}

export type AnyFunction = (input: never, context: FunctionContext) => unknown;

export const anyFunction = z.custom<AnyFunction>((value) => typeof value === "function", "must be a function.");

const schema = z.custom<JsonObject>(
  (value) => isStandardSchema(value) || isJsonObject(value),
  "must be a Standard Schema, such as z.object({ … }), or a JSON Schema.",
);

export const functionFields = { input: schema.optional(), output: schema.optional(), run: anyFunction };
