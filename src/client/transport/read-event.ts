import { StreamResponse, TaskState } from "@a2a-js/sdk";
import { AgentResponseError } from "../../util/errors/index.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { isReasoning } from "../exchange/content.ts";
import type { PeerEvent } from "./transport.ts";

// Peers leave out what the protocol requires, and mix the spellings of its versions. The SDK's codecs then throw, or
// read a finished task as one in no state at all. So each event is first mended to the form that 1.0 gives it.

type Kind = PeerEvent["$case"];

const KIND_OF_WRAPPER: [string, Kind][] = [
  ["task", "task"],
  ["statusUpdate", "statusUpdate"],
  ["artifactUpdate", "artifactUpdate"],
  ["message", "message"],
  ["status_update", "statusUpdate"],
  ["artifact_update", "artifactUpdate"],
  ["msg", "message"],
];

/** Says what an event is by its shape, wrapped or not. */
function classify(json: JsonObject): [Kind, JsonObject] | undefined {
  if (json.status && (json.kind === "task" || Array.isArray(json.artifacts))) return ["task", json];
  if (json.status && json.id) return ["final" in json || json.taskId ? "statusUpdate" : "task", json];
  if (isJsonObject(json.status)) return ["statusUpdate", json];
  if (isJsonObject(json.artifact)) return ["artifactUpdate", json];
  if (Array.isArray(json.parts)) return ["message", json];
  for (const [wrapper, kind] of KIND_OF_WRAPPER) {
    const body = json[wrapper];
    if (isJsonObject(body)) return [kind, body];
  }
  return undefined;
}

function objectsIn(list: unknown, what: string): JsonObject[] {
  if (list === undefined || list === null) return [];
  if (Array.isArray(list)) return list.filter(isJsonObject);
  throw new AgentResponseError(`The agent's reply has ${what} that are not a list.`);
}

const CONTENT_FIELDS = ["text", "data", "file", "raw", "url"];
const isBlank = (value: unknown): boolean =>
  value === null || value === "" || (isJsonObject(value) && Object.keys(value).length === 0);

/** Some peers write a part as their SDK holds it in memory: in a wrapper, or with its unused fields left empty. */
function plainPart(written: JsonObject): JsonObject {
  const part = isJsonObject(written.root) ? written.root : written;
  const { content } = part;
  if (isJsonObject(content) && (content.$case === "text" || content.$case === "data" || content.$case === "url")) {
    return { ...part, [content.$case]: content.value };
  }
  const fields = CONTENT_FIELDS.filter((name) => part[name] !== undefined);
  if (fields.length < 2) return part;
  const unused = fields.filter((name) => name !== part.kind && isBlank(part[name]));
  return Object.fromEntries(Object.entries(part).filter(([name]) => !unused.includes(name)));
}

function mendPart(written: JsonObject, isLegacyRest: boolean): JsonObject {
  const part = plainPart(written);
  const { text, file, data, metadata } = part;
  if (typeof text === "object" && text !== null) {
    throw new AgentResponseError("The agent's reply has a text part whose text is not a string.");
  }
  if (isJsonObject(file)) {
    const mediaType = file.mimeType ?? file.mime_type;
    const [raw, url] = [file.bytes ?? file.fileWithBytes, file.uri ?? file.fileWithUri];
    return {
      raw: url && !raw ? undefined : raw,
      url,
      filename: file.name,
      mediaType,
      metadata,
    };
  }
  // The SDK's codec would drop a mark that is outside the metadata.
  if (isReasoning({ metadata: part })) return { ...part, metadata: { thought: true } };
  // The REST binding of 0.3 wraps data once more.
  return isLegacyRest && !part.kind && isJsonObject(data) ? { ...part, data: data.data ?? data } : part;
}

function mendParts(holder: JsonObject, isLegacyRest: boolean): JsonObject {
  holder.parts = objectsIn(holder.parts ?? holder.content, "parts").map((part) => mendPart(part, isLegacyRest));
  return holder;
}

function mendMessage(message: JsonObject, isLegacyRest: boolean): JsonObject {
  const isUser = message.role === 1 || (typeof message.role === "string" && /user$/i.test(message.role));
  message.role = isUser ? "ROLE_USER" : "ROLE_AGENT";
  return mendParts(message, isLegacyRest);
}

function spellState(state: string): string {
  if (Object.hasOwn(TaskState, state)) return state;
  const name = state.toUpperCase().replaceAll("-", "_").replace("TASK_STATE_", "");
  return `TASK_STATE_${name === "CANCELLED" ? "CANCELED" : name}`;
}

function mendStatus(written: unknown, isLegacyRest: boolean): JsonObject {
  const { state, message, update, timestamp }: JsonObject = isJsonObject(written) ? written : { state: written };
  const whole = typeof message === "string" ? { parts: [{ text: message }] } : (message ?? update);
  return {
    state: typeof state === "string" ? spellState(state) : state,
    message: isJsonObject(whole) ? mendMessage(whole, isLegacyRest) : undefined,
    timestamp: typeof timestamp === "string" ? timestamp : undefined,
  };
}

/** Before 0.2 an artifact had an index for an id, and held its own flags. */
function mendArtifactUpdate(update: JsonObject, isLegacyRest: boolean): void {
  const artifact = mendParts(isJsonObject(update.artifact) ? update.artifact : {}, isLegacyRest);
  artifact.artifactId ??= artifact.artifact_id ?? artifact.index ?? artifact.name;
  update.append ??= artifact.append;
  update.lastChunk ??= artifact.lastChunk;
}

function mend(kind: Kind, body: JsonObject, isLegacyRest: boolean): void {
  if (kind === "message") mendMessage(body, isLegacyRest);
  else if (kind === "artifactUpdate") mendArtifactUpdate(body, isLegacyRest);
  else body.status = mendStatus(body.status, isLegacyRest);
  if (kind !== "task") {
    body.taskId ??= body.task_id ?? (kind === "message" ? undefined : body.id);
    return;
  }
  body.id ??= body.taskId ?? body.task_id;
  body.artifacts = objectsIn(body.artifacts, "artifacts").map((artifact) => mendParts(artifact, isLegacyRest));
  body.history = objectsIn(body.history, "messages").map((message) => mendMessage(message, isLegacyRest));
}

/** A task, message or update of any version, as the SDK types it. Nothing for a heartbeat or anything else. */
export function readEvent(json: unknown, isLegacyRest: boolean): PeerEvent | undefined {
  const [kind, body] = (isJsonObject(json) && classify(json)) || [];
  if (!kind || !body) return undefined;
  mend(kind, body, isLegacyRest);
  try {
    return StreamResponse.fromJSON({ [kind]: body }).payload;
  } catch {
    throw new AgentResponseError(`The agent's reply has a ${kind} with a field of the wrong type.`);
  }
}
