// Calls as each protocol version writes them, and what a client's events add up to.
import type { Json } from "../support/http-agent.ts";
import type { Protocol } from "./peer.ts";

export interface Saying {
  text?: string;
  data?: object;
  file?: { name: string; mediaType: string; base64: string };
  contextId?: string;
  taskId?: string;
  /** Asks for the task at once, not for its end. */
  immediately?: boolean;
}

export interface Outcome {
  taskId: string;
  contextId: string;
  /** As 0.3 writes it, such as "input-required". */
  state: string;
  statusText: string;
  text: string;
  data: unknown[];
  files: Saying["file"][];
}

export function sendParams(protocol: Protocol, { text, data, file, immediately = false, ...ids }: Saying): Json {
  const message = { messageId: crypto.randomUUID(), ...ids };
  if (protocol === "1.0") {
    const filePart = file && { raw: file.base64, filename: file.name, mediaType: file.mediaType };
    const parts = [text && { text }, data && { data }, filePart].filter(Boolean);
    return { message: { ...message, role: "ROLE_USER", parts }, configuration: { returnImmediately: immediately } };
  }
  const filePart = file && { kind: "file", file: { bytes: file.base64, name: file.name, mimeType: file.mediaType } };
  const parts = [text && { kind: "text", text }, data && { kind: "data", data }, filePart].filter(Boolean);
  return { message: { ...message, kind: "message", role: "user", parts }, configuration: { blocking: !immediately } };
}

function filesIn({ file, raw, filename, mediaType }: Json): Outcome["files"] {
  if (file) return [{ name: file.name, mediaType: file.mimeType, base64: file.bytes }];
  return raw ? [{ name: filename, mediaType, base64: raw }] : [];
}

/** `events` are what a client parsed, written out again by that client as JSON of its version. */
export function outcomeOf(events: Json[]): Outcome {
  const bodies = events.map((event) => event.task ?? event.statusUpdate ?? event.artifactUpdate ?? event);
  const { status } = bodies.findLast((body) => body.status);
  let parts: Json[] = [];
  for (const { artifacts, artifact, append } of bodies) {
    if (artifacts) parts = artifacts.flatMap((each: Json) => each.parts);
    if (artifact) parts = [...(append ? parts : []), ...artifact.parts];
  }
  return {
    taskId: bodies[0].id ?? bodies[0].taskId,
    contextId: bodies[0].contextId,
    state: status.state.replace("TASK_STATE_", "").replace("_", "-").toLowerCase(),
    statusText: status.message?.parts[0].text ?? "",
    text: parts.map((part) => part.text ?? "").join(""),
    data: parts.flatMap((part) => part.data ?? []),
    files: parts.flatMap(filesIn),
  };
}
