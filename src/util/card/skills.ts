import { isJsonObject, type JsonObject } from "../json.ts";
import { field, listField, objectsField, textField, textsField } from "./fields.ts";
import { cleanPeerSchema } from "./peer-schema.ts";
import type { CardSkill, PeerSchema } from "./types.ts";

/** More skills than any model or palette could use, and a bound on the work that one card can cause. */
const MAX_SKILLS = 500;

const SCHEMA_EXTENSION = /\/(?:media-type-schemas|skill-invocation-hints)\/v1\/?$/;

interface PublishedTypes {
  schemas: Map<string, unknown>;
  hints: JsonObject[];
}

function publishedTypes(extensions: JsonObject[]): PublishedTypes {
  const params = extensions
    .filter((extension) => SCHEMA_EXTENSION.test(textField(extension, "uri")))
    .map((extension) => field(extension, "params"));
  const schemas = params.flatMap((entry) => objectsField(entry, "schemas"));
  return {
    schemas: new Map(schemas.map((entry) => [textField(entry, "mediaType").toLowerCase(), field(entry, "schema")])),
    hints: params.flatMap((entry) => objectsField(entry, "skills")),
  };
}

/** The schema of the skill's main media type, else of its first that has one, else the one written in the skill. */
function chooseSchema(
  types: PublishedTypes,
  mediaTypes: string[],
  inline: unknown[],
): [schema?: PeerSchema, mediaType?: string] {
  for (const mediaType of mediaTypes) {
    const schema = cleanPeerSchema(types.schemas.get(mediaType.toLowerCase()));
    if (schema) return [schema, mediaType];
  }
  return [inline.map(cleanPeerSchema).find((schema) => schema !== undefined)];
}

function modesOf(skill: JsonObject, own: string, card: JsonObject, fallback: string): string[] {
  const modes = textsField(skill, own);
  return modes.length > 0 ? modes : textsField(card, fallback);
}

function readSkill(skill: JsonObject, index: number, card: JsonObject, types: PublishedTypes): CardSkill {
  const id = textField(skill, "id") || textField(skill, "name") || `skill-${index + 1}`;
  const inputModes = modesOf(skill, "inputModes", card, "defaultInputModes");
  const outputModes = modesOf(skill, "outputModes", card, "defaultOutputModes");
  const hints = types.hints.filter((hint) => textField(hint, "skillId") === id);
  const [inputSchema, inputMediaType] = chooseSchema(
    types,
    [...hints.flatMap((hint) => textsField(hint, "canonicalInputMode")), ...inputModes],
    ["inputSchema", "parameters", "schema"].map((name) => field(skill, name)),
  );
  const [outputSchema, outputMediaType] = chooseSchema(
    types,
    [...hints.flatMap((hint) => textsField(hint, "canonicalOutputMode")), ...outputModes],
    [field(skill, "outputSchema")],
  );
  return {
    id,
    name: textField(skill, "name") || id,
    description: textField(skill, "description"),
    tags: textsField(skill, "tags"),
    examples: textsField(skill, "examples"),
    inputModes,
    outputModes,
    ...(inputSchema && { inputSchema }),
    ...(outputSchema && { outputSchema }),
    ...(inputMediaType && { inputMediaType }),
    ...(outputMediaType && { outputMediaType }),
  };
}

export function readSkills(card: JsonObject, extensions: JsonObject[]): CardSkill[] {
  const types = publishedTypes(extensions);
  return listField(card, "skills")
    .map((skill) => (typeof skill === "string" ? { id: skill } : skill))
    .filter(isJsonObject)
    .slice(0, MAX_SKILLS)
    .map((skill, index) => readSkill(skill, index, card, types));
}
