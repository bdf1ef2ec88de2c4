import type { SchemaNode } from "@workglow/util/schema";
import type { JsonObject } from "../json.ts";
import { excerpt } from "../printable.ts";
import { PartBindingError } from "./binding-error.ts";
import { choicesOf } from "./convert-text.ts";
import { fileTypeOf } from "./files.ts";
import { typesOf } from "./port-schema.ts";

/** Enough of a long list of choices to show what kind of thing is wanted. */
const MAX_CHOICES_SHOWN = 12;

/** What a port takes, in a few words: `number`, `one of: EUR, USD`. */
export function describePort(port: JsonObject): string {
  const choices = choicesOf(port);
  if (choices.length > 0) {
    const more = choices.length > MAX_CHOICES_SHOWN ? ", …" : "";
    return `one of: ${choices.slice(0, MAX_CHOICES_SHOWN).join(", ")}${more}`;
  }
  const fileType = fileTypeOf(port);
  return fileType ? `a file of type ${fileType}` : typesOf(port).join(" or ") || "any value";
}

/** The first way in which values miss a compiled schema, as an error that names the port. */
export function firstMiss(schema: SchemaNode, values: JsonObject): PartBindingError | undefined {
  const [error] = schema.validate(values).errors;
  if (!error) return undefined;
  const port = error.data.pointer.split("/")[1];
  const reason = excerpt(error.message.replaceAll("`#/", "`"));
  const subject = port === undefined ? "The ports miss their schema" : `The port "${port}" misses its schema`;
  return new PartBindingError(`${subject}: ${reason}`, port);
}
