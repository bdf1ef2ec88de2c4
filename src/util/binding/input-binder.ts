import type { Part } from "@a2a-js/sdk";
import deepEqual from "fast-deep-equal/es6/index.js";
import { pathOfNonFinite, TOO_LARGE } from "../exact-json.ts";
import { isJsonObject, type JsonObject, MAX_NESTING, nestsDeeperThan } from "../json.ts";
import { excerpt } from "../printable.ts";
import { bindFile } from "./bind-file.ts";
import { PartBindingError } from "./binding-error.ts";
import { compileCheck, describePort, type PortCheck } from "./check-ports.ts";
import { jsonIn, textConverter } from "./convert-text.ts";
import { fileFormOf, fileTypeOf } from "./files.ts";
import { hasHostFormat, isHostPort } from "./host-ports.ts";
import { allowsNull, type PortSchema, portsOf, requiredOf, withoutPorts } from "./port-schema.ts";
import { resolveSchema } from "./resolve-schema.ts";

/** Each is followed through the graph, to see whether it would reach a setting. */
const MAX_UNDECLARED_FIELDS = 1000;

/** What a skill with no schema takes. */
const PROMPT_SCHEMA: PortSchema = {
  type: "object",
  properties: { prompt: { type: "string" } },
  required: ["prompt"],
};

export interface BinderOptions {
  /** The ports that the host keeps to itself. By default, each whose name may be a setting's. */
  isWithheld?: (name: string) => boolean;
  /** Whether a field that the schema does not declare is bound all the same. */
  takesOther?: ((name: string) => boolean) | undefined;
  /** Refuses a value that another would replace, or that would lose a field. */
  isExact?: boolean;
  /** `bind` leaves the values to a check that has its own words, and may trim or convert them first. */
  isCheckedLater?: boolean;
}

/** Hears of each field that no port takes. */
export type OnSpare = (name: string, value: unknown) => void;

/** Binds messages to one schema's ports. It compiles the schema once, so keep it for as long as the schema. */
export class InputBinder {
  /** The ports that a caller may set. */
  readonly ports: Map<string, JsonObject>;
  /** Whether text that fits no port may go to `prompt`. */
  readonly takesPrompt: boolean;
  readonly #declared: Map<string, JsonObject>;
  readonly #required: string[];
  /** The required ports that have a default: a message need not set them, but its text may. */
  readonly #defaulted: string[];
  /** The ports that text can go to, and how it becomes the value of each. */
  readonly #converters: Map<string, (text: string) => unknown>;
  readonly #check: PortCheck;
  readonly #takesOther: (name: string) => boolean;
  readonly #isExact: boolean;
  readonly #isCheckedLater: boolean;

  constructor(
    schema: PortSchema,
    { isWithheld, takesOther, isExact = false, isCheckedLater = false }: BinderOptions = {},
  ) {
    const declared = portsOf(schema);
    const isKept = (name: string): boolean => {
      const port = declared.get(name) ?? {};
      return isWithheld ? isWithheld(name) || hasHostFormat(port) : isHostPort(name, port);
    };
    this.#takesOther = (name) => name !== "__proto__" && !declared.has(name) && takesOther?.(name) === true;
    this.#isExact = isExact;
    this.#isCheckedLater = isCheckedLater;
    const open = withoutPorts(schema, isKept);
    this.#declared = declared;
    this.ports = portsOf(open);
    const required = requiredOf(schema).filter((name) => this.ports.has(name));
    this.#defaulted = required.filter((name) => "default" in this.#port(name));
    this.#required = required.filter((name) => !this.#defaulted.includes(name));
    this.takesPrompt = this.ports.has("prompt") || (schema.additionalProperties !== false && !isKept("prompt"));
    const textPorts = [...this.ports].filter(([, port]) => holdsText(port));
    this.#converters = new Map(textPorts.map(([name, port]) => [name, textConverter(port)]));
    this.#check = compileCheck(open);
  }

  /** The ports that a message sets, checked. Throws a {@link PartBindingError}. */
  bind(parts: readonly Part[], onSpare?: OnSpare): JsonObject {
    const bound: JsonObject = {};
    const text = this.bindValues(parts, bound, onSpare);
    if (text !== undefined) this.bindText(text, bound);
    if (!this.#isCheckedLater) this.check(bound);
    const missing = this.missing(bound);
    if (missing.length > 0) throw this.#missingError(missing);
    return bound;
  }

  /** Binds the data and the files, and gives back the text that is left to bind. */
  bindValues(parts: readonly Part[], bound: JsonObject, onSpare?: OnSpare): string | undefined {
    const texts: string[] = [];
    const given = new Set<string>();
    const others = new Set<string>();
    const bindData = (data: unknown): void => {
      if (this.#isExact) this.#countOthers(data, others);
      this.#bindData(data, bound, given, onSpare);
    };
    for (const part of parts) {
      const { content } = part;
      if (content?.$case === "data") bindData(content.value);
      else if (content?.$case === "text") {
        const json = jsonIn(content.value, () => Number.NaN);
        if (this.#isPorts(json)) bindData(json);
        else texts.push(content.value);
      } else if (content) bindFile(part, this.ports, bound);
    }
    return texts.length > 0 ? texts.join("\n") : undefined;
  }

  /** Binds text to `name`, which is by default the one required port still unset, else `prompt`. */
  bindText(text: string, bound: JsonObject, name = this.portForText(text, bound)): void {
    if (name === undefined) return;
    const earlier = Object.hasOwn(bound, name) ? bound[name] : undefined;
    bound[name] =
      typeof earlier === "string"
        ? `${earlier}\n${text}`
        : safeCopy(this.#converters.get(name)?.(text) ?? text, name, this.#isExact);
  }

  /** Where text would go. Nothing where it adds nothing; an error where it would be lost. */
  portForText(text: string, bound: JsonObject): string | undefined {
    const unset = this.missing(bound).filter((name) => this.#converters.has(name));
    if (unset.length === 1) return unset[0];
    // A sender may say the same thing twice, for readers of text and for readers of data.
    if (text.trim() === "" || Object.values(bound).includes(text)) return undefined;
    const isFree = (name: string): boolean => this.#converters.has(name) && !Object.hasOwn(bound, name);
    if (!this.ports.has("prompt") && this.ports.has("text") && isFree("text")) return "text";
    const defaulted = this.#defaulted.filter(isFree);
    if (!this.ports.has("prompt") && unset.length === 0 && defaulted.length === 1) return defaulted[0];
    if (this.takesPrompt) return "prompt";
    const [only] = this.ports.keys();
    if (this.ports.size === 1 && only !== undefined && isFree(only)) return only;
    throw unset.length > 0 ? this.#missingError(this.missing(bound)) : this.#spareTextError();
  }

  /** The required ports that are still unset. */
  missing(bound: JsonObject): string[] {
    return this.#required.filter((name) => !Object.hasOwn(bound, name));
  }

  /** Checks the values that are there. Whether any is missing is another question. */
  check(bound: JsonObject): void {
    const miss = this.#check(bound);
    if (miss) throw miss;
  }

  #port(name: string): JsonObject {
    return this.ports.get(name) ?? {};
  }

  #isPorts(json: unknown): boolean {
    const names = isJsonObject(json) ? Object.keys(json) : [];
    const known = names.filter((name) => this.#declared.has(name));
    if (known.length === names.length) return known.length > 0;
    // One stray field must not turn a whole order into the text of its one required port.
    const isPrompt = this.takesPrompt || this.ports.has("text");
    return this.#isExact && !isPrompt && known.length > 1 && this.#required.every((name) => known.includes(name));
  }

  #countOthers(data: unknown, others: Set<string>): void {
    for (const name of isJsonObject(data) ? Object.keys(data) : []) {
      if (!this.#declared.has(name) && others.add(name).size > MAX_UNDECLARED_FIELDS)
        throw new PartBindingError(
          `The message has over ${MAX_UNDECLARED_FIELDS} fields that are no declared port. Put them inside one field.`,
        );
    }
  }

  /** `given` holds the names that this message has set already. */
  #bindData(data: unknown, bound: JsonObject, given: Set<string>, onSpare: OnSpare | undefined): void {
    if (!isJsonObject(data)) throw new PartBindingError(`A data part must be an object. ${this.#listPorts()}`);
    for (const [name, value] of Object.entries(data)) {
      if (value === undefined) continue;
      if (!this.ports.has(name) && !this.#takesOther(name)) {
        onSpare?.(name, value);
        continue;
      }
      // Typed clients write an unset optional field as null.
      if (value === null && !this.#required.includes(name) && !allowsNull(this.#port(name))) continue;
      const copy = safeCopy(value, name, this.#isExact);
      if (this.#isExact && given.has(name) && !deepEqual(bound[name], copy))
        throw portError(name, "is given twice, with different values. Send one, or a message for each");
      bound[name] = copy;
      given.add(name);
    }
  }

  #describe(names: Iterable<string>): string {
    return [...names].map((name) => `"${name}" (${describePort(this.#port(name))})`).join(", ");
  }

  #listPorts(): string {
    return this.ports.size > 0 ? `The ports are ${this.#describe(this.ports.keys())}.` : "There are no ports to set.";
  }

  #missingError(missing: string[]): PartBindingError {
    const message =
      missing.length === 1
        ? `The required port ${this.#describe(missing)} is missing.`
        : `The required ports ${this.#describe(missing)} are missing. Send them as a data part, or as a JSON object.`;
    return new PartBindingError(message, missing[0]);
  }

  #spareTextError(): PartBindingError {
    return new PartBindingError(`No port is left for the text. Send only data. ${this.#listPorts()}`);
  }
}

function portError(port: string, problem: string): PartBindingError {
  const name = excerpt(port, 128);
  return new PartBindingError(`The port "${name}" ${problem}.`, name);
}

/** Workglow copies inputs by assignment, which would turn a `__proto__` key into unchecked inherited fields. */
function withoutProtoKeys(value: unknown, onFound: () => void): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutProtoKeys(item, onFound));
  if (!isJsonObject(value)) return value;
  if (Object.hasOwn(value, "__proto__")) onFound();
  const entries = Object.entries(value).filter(([key]) => key !== "__proto__");
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutProtoKeys(item, onFound)]));
}

/** Depth and numbers are checked here too, because JSON inside a text has passed the request's check as one string. */
function safeCopy(value: unknown, port: string, isExact: boolean): unknown {
  if (nestsDeeperThan(MAX_NESTING, value))
    throw portError(port, `is nested too deep. The limit is ${MAX_NESTING} levels`);
  const path = pathOfNonFinite(value);
  if (path) throw portError(port, path.length > 0 ? `at ${excerpt(path.join("."), 80)} ${TOO_LARGE}` : TOO_LARGE);
  return withoutProtoKeys(value, () => {
    if (isExact) throw portError(port, 'has a field named "__proto__", which no task can be given');
  });
}

function holdsText(port: JsonObject): boolean {
  return fileTypeOf(port) === undefined || fileFormOf(port) === "text" || fileFormOf(port) === "url";
}

/**
 * Turns a message's parts into values for a schema's ports, checked against it. Undeclared ports and the host's own
 * are left out in silence, and a later part wins. Throws a {@link PartBindingError} that names the port.
 *
 * @example partsToPorts(message.parts, { type: "object", properties: { n: { type: "number" } }, required: ["n"] })
 */
export function partsToPorts(parts: readonly Part[], schema?: PortSchema | boolean): JsonObject {
  return new InputBinder(isJsonObject(schema) ? resolveSchema(schema) : PROMPT_SCHEMA).bind(parts);
}
