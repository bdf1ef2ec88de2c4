import type { Part } from "@a2a-js/sdk";
import { isJsonObject, type JsonObject, MAX_NESTING, nestsDeeperThan } from "../json.ts";
import { bindFile } from "./bind-file.ts";
import { PartBindingError } from "./binding-error.ts";
import { compileCheck, describePort, type PortCheck } from "./check-ports.ts";
import { jsonIn, textConverter } from "./convert-text.ts";
import { fileFormOf, fileTypeOf } from "./files.ts";
import { isHostPort } from "./host-ports.ts";
import { type PortSchema, portsOf, requiredOf, typesOf, withoutPorts } from "./port-schema.ts";

/** What a skill with no schema takes. */
const PROMPT_SCHEMA: PortSchema = {
  type: "object",
  properties: { prompt: { type: "string" } },
  required: ["prompt"],
};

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

  /** `isWithheld` names the ports that this host keeps to itself, besides those that every host does. */
  constructor(schema: PortSchema, isWithheld: (name: string) => boolean = () => false) {
    const declared = portsOf(schema);
    const isKept = (name: string): boolean => isWithheld(name) || isHostPort(name, declared.get(name));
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
  bind(parts: readonly Part[]): JsonObject {
    const bound: JsonObject = {};
    const text = this.bindValues(parts, bound);
    if (text !== undefined) this.bindText(text, bound);
    this.check(bound);
    const missing = this.missing(bound);
    if (missing.length > 0) throw this.#missingError(missing);
    return bound;
  }

  /** Binds the data and the files, and gives back the text that is left to bind. */
  bindValues(parts: readonly Part[], bound: JsonObject): string | undefined {
    const texts: string[] = [];
    for (const part of parts) {
      const { content } = part;
      if (content?.$case === "data") this.#bindData(content.value, bound);
      else if (content?.$case === "text") {
        const json = jsonIn(content.value);
        if (this.#isPorts(json)) this.#bindData(json, bound);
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
      typeof earlier === "string" ? `${earlier}\n${text}` : safeCopy(this.#converters.get(name)?.(text) ?? text, name);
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
    return names.length > 0 && names.every((name) => this.#declared.has(name));
  }

  #bindData(data: unknown, bound: JsonObject): void {
    if (!isJsonObject(data)) throw new PartBindingError(`A data part must be an object. ${this.#listPorts()}`);
    for (const [name, port] of this.ports) {
      if (!Object.hasOwn(data, name) || data[name] === undefined) continue;
      // Typed clients write an unset optional field as null.
      const meansUnset = data[name] === null && !this.#required.includes(name) && !allowsNull(port);
      if (!meansUnset) bound[name] = safeCopy(data[name], name);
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

/** Workglow copies inputs by assignment, which would turn a `__proto__` key into unchecked inherited fields. */
function withoutProtoKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutProtoKeys);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).filter(([key]) => key !== "__proto__");
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutProtoKeys(item)]));
}

/** The depth is checked here too, because JSON inside a text has passed the request's check as one string. */
function safeCopy(value: unknown, port: string): unknown {
  if (!nestsDeeperThan(MAX_NESTING, value)) return withoutProtoKeys(value);
  throw new PartBindingError(`The port "${port}" is nested too deep. The limit is ${MAX_NESTING} levels.`, port);
}

function holdsText(port: JsonObject): boolean {
  return fileTypeOf(port) === undefined || fileFormOf(port) === "text" || fileFormOf(port) === "url";
}

function allowsNull(port: JsonObject): boolean {
  const types = typesOf(port);
  return types.length === 0 || types.includes("null");
}

/**
 * Turns a message's parts into values for a schema's ports, checked against it. Undeclared ports and the host's own
 * are never set. Throws a {@link PartBindingError} that names the port.
 *
 * @example partsToPorts(message.parts, { type: "object", properties: { n: { type: "number" } }, required: ["n"] })
 */
export function partsToPorts(parts: readonly Part[], schema?: PortSchema | boolean): JsonObject {
  return new InputBinder(isJsonObject(schema) ? schema : PROMPT_SCHEMA).bind(parts);
}
