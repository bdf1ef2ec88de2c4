import type { Part } from "@a2a-js/sdk";
import type { FileValue } from "../file-value.ts";
import { isJsonObject, type JsonObject } from "../json.ts";
import { typesOf, variantsOf } from "./port-schema.ts";

/** `String.fromCharCode` takes its bytes as arguments, and the stack holds only so many. */
const BYTES_PER_CALL = 8192;

// Buffer is used where there is one: it is faster, and it is what the SDK's types promise of a file part.
function toBase64(bytes: Uint8Array): string {
  if (globalThis.Buffer) return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
  let binary = "";
  for (let at = 0; at < bytes.length; at += BYTES_PER_CALL) {
    binary += String.fromCharCode(...bytes.subarray(at, at + BYTES_PER_CALL));
  }
  return btoa(binary);
}

function fromBase64(base64: string): Buffer {
  if (globalThis.Buffer) return Buffer.from(base64, "base64");
  const binary = atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0)) as Buffer;
}

/** The file that a part holds or points to. Nothing for a text or data part. */
export function fileOfPart({ content, filename, mediaType }: Part): FileValue | undefined {
  const about = { ...(filename && { name: filename }), ...(mediaType && { mediaType }) };
  if (content?.$case === "raw") return { ...about, base64: toBase64(content.value) };
  return content?.$case === "url" ? { ...about, url: content.value } : undefined;
}

export function partOfFile(file: FileValue): Part {
  return {
    content:
      file.url === undefined ? { $case: "raw", value: fromBase64(file.base64) } : { $case: "url", value: file.url },
    filename: file.name ?? "",
    mediaType: file.mediaType ?? "",
    metadata: undefined,
  };
}

/** Whether a value is a file and nothing more, so that no field of it is lost in a file part. */
export function isFileValue(value: unknown): value is FileValue {
  if (!isJsonObject(value)) return false;
  const { name = "", mediaType = "", base64, url, ...others } = value;
  const hasOneSource = typeof base64 === "string" ? url === undefined : typeof url === "string" && base64 === undefined;
  return hasOneSource && typeof name === "string" && typeof mediaType === "string" && Object.keys(others).length === 0;
}

export function isList(port: JsonObject): boolean {
  return typesOf(port).includes("array");
}

/** The schema of one file on a port, which may hold a list of them. */
export function fileSchemaOf(port: JsonObject): JsonObject {
  return isList(port) && isJsonObject(port.items) ? port.items : port;
}

/** The media type of the files that a port holds, such as `image/*`. Nothing where it is no file port. */
export function fileTypeOf(port: JsonObject): string | undefined {
  return [...variantsOf(port), fileSchemaOf(port)]
    .map((schema) => schema.contentMediaType)
    .find((type) => typeof type === "string");
}

/** The media types that a card lists for these ports, besides their schema's own: text, and each kind of file. */
export function modesOf(ports: Map<string, JsonObject>): string[] {
  return [...new Set(["text/plain", ...[...ports.values()].flatMap((port) => fileTypeOf(port) ?? [])])];
}

/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType = ""): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function matchesMediaType(range: string, mediaType: string): boolean {
  const [wanted, given] = [essenceOf(range), essenceOf(mediaType) || "application/octet-stream"];
  return wanted === given || wanted === "*/*" || (wanted.endsWith("/*") && given.startsWith(wanted.slice(0, -1)));
}

/** How a port holds a file: as a {@link FileValue}, or, where it is a string, as its URL, text or base64. */
export function fileFormOf(port: JsonObject): "value" | "url" | "text" | "base64" {
  const schema = fileSchemaOf(port);
  const types = typesOf(schema);
  if (!types.includes("string") || types.includes("object")) return "value";
  if (schema.format === "uri") return "url";
  const isText = /^text\/|[/+](json|xml|yaml)$/.test(essenceOf(fileTypeOf(port) ?? ""));
  return isText && schema.contentEncoding === undefined ? "text" : "base64";
}
