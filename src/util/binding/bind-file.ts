import type { Part } from "@a2a-js/sdk";
import type { JsonObject } from "../json.ts";
import { excerpt } from "../printable.ts";
import { MediaTypeError, PartBindingError } from "./binding-error.ts";
import { fileFormOf, fileOfPart, fileTypeOf, isList, matchesMediaType, modesOf } from "./files.ts";

function decodeText(bytes: Uint8Array, mediaType: string, name: string): string {
  const charset = /;\s*charset="?([\w-]{1,40})/i.exec(mediaType)?.[1] ?? "utf-8";
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    throw new PartBindingError(`The file for the port "${name}" is not ${charset} text. Name its charset.`, name);
  }
}

function valueFor(part: Part, name: string, port: JsonObject): unknown {
  const form = fileFormOf(port);
  const { content } = part;
  if (form === "value") return fileOfPart(part);
  if (form === "url") {
    if (content?.$case === "url") return content.value;
    throw new PartBindingError(`The port "${name}" takes a file's URL, not its bytes.`, name);
  }
  if (content?.$case !== "raw") {
    throw new PartBindingError(`The port "${name}" takes a file's bytes. A URL is never fetched.`, name);
  }
  return form === "text" ? decodeText(content.value, part.mediaType, name) : fileOfPart(part)?.base64;
}

function noPortFor(part: Part, ports: Map<string, JsonObject>): PartBindingError {
  const taken = [...ports].flatMap(([name, port]) => (fileTypeOf(port) ? `"${name}" takes ${fileTypeOf(port)}` : []));
  const type = part.mediaType ? excerpt(part.mediaType, 100) : "no media type";
  const isOffered = !part.mediaType || modesOf(ports).some((mode) => matchesMediaType(mode, part.mediaType));
  return new (isOffered ? PartBindingError : MediaTypeError)(
    `No port is left for a file (${type}): ${taken.join(", ") || "none takes files"}.`,
  );
}

/**
 * Puts a file part on a free port that declares its media type: the one that it names in `metadata.port` or by its
 * file name, else the one that declares the type most narrowly. A port that is a list takes any number.
 */
export function bindFile(part: Part, ports: Map<string, JsonObject>, bound: JsonObject): void {
  const isFree = (name: string, port: JsonObject): boolean =>
    !Object.hasOwn(bound, name) || (isList(port) && Array.isArray(bound[name]));
  const wildcards = (port: JsonObject): number => fileTypeOf(port)?.split("*").length ?? 0;
  const fitting = [...ports]
    .filter(([name, port]) => isFree(name, port) && matchesMediaType(fileTypeOf(port) ?? "", part.mediaType))
    .sort(([, a], [, b]) => wildcards(a) - wildcards(b));
  const named = part.metadata?.port ?? part.filename?.split(".", 1)[0];
  const chosen = fitting.find(([name]) => name === named) ?? fitting[0];
  if (!chosen) throw noPortFor(part, ports);

  const [name, port] = chosen;
  const value = valueFor(part, name, port);
  const earlier = bound[name];
  bound[name] = isList(port) ? [...(Array.isArray(earlier) ? earlier : []), value] : value;
}
