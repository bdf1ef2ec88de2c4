// Workglow applies a transform to any params, so a `truncate` with no `max` would cut nothing.
import { type Dataflow, TransformRegistry } from "@workglow/task-graph";
import { describePort } from "../../util/binding/check-ports.ts";
import { compile, portsOf, requiredOf, typesOf } from "../../util/binding/port-schema.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";

interface ParamMisfit {
  problem: string;
  /** The transform does what was meant all the same, so a saved graph may rely on it. */
  isHarmless: boolean;
}

function isHarmless(id: string, name: string, schema: JsonObject, params: JsonObject): boolean {
  const value = params[name];
  if (id === "unixToIsoDate") return value === undefined || /^milli/.test(String(value));
  if (id === "substring" && value === undefined) return params.end !== undefined;
  return typesOf(schema).includes("integer") && /^-?\d+$/.test(String(value));
}

/** The params of a wire's transforms that miss their schemas. Values are not quoted: one may be a secret. */
export function paramMisfits(wire: Dataflow): ParamMisfit[] {
  return wire.getTransforms().flatMap(({ id, params: given }) => {
    const schema: unknown = TransformRegistry.all.get(id)?.paramsSchema;
    if (!isJsonObject(schema)) return [];
    const params = isJsonObject(given) ? given : {};
    const validator = compile({ ...schema, required: [] });
    const fits = (name: string): boolean =>
      params[name] === undefined
        ? !requiredOf(schema).includes(name)
        : validator.validate({ [name]: params[name] }).valid;
    return [...portsOf(schema)]
      .filter(([name]) => !fits(name))
      .map(([name, param]) => ({
        problem: `transform "${id}" needs params.${name} to be ${describePort(param)}${limitOf(param)}.`,
        isHarmless: isHarmless(id, name, param, params),
      }));
  });
}

const limitOf = ({ minimum }: JsonObject): string => (minimum === undefined ? "" : `, at least ${minimum}`);
