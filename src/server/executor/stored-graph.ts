import { createHash } from "node:crypto";
import { TaskRegistry } from "@workglow/task-graph";
import type { StoredGraph } from "../../run/index.ts";
import { A2AAgentTask } from "../../tasks/remote/a2a-agent-task.ts";
import { withPeerSchemas } from "../../tasks/remote/skill-schemas.ts";
import { holdsNoLiteral } from "../../util/env.ts";
import { isJsonObject } from "../../util/json.ts";
import { assertNoLiteralSecrets, looksSecret } from "../../util/literal-secrets.ts";
import { messageOf } from "../../util/message-of.ts";

/** Throws an error that names the first field that cannot be stored. */
function jsonOf(definition: object): string {
  const paths = new Map<unknown, string>();
  return JSON.stringify(definition, function onlyJson(this: Record<string, unknown>, key: string, value: unknown) {
    const own = this[key];
    if (key === "taskClass" && own === TaskRegistry.all.get(String(this.type))) return undefined;
    if (typeof own !== "object" && typeof own !== "function") return value;
    const parent = paths.get(this);
    const path = Array.isArray(this) ? `${parent}[${key}]` : parent ? `${parent}.${key}` : key;
    const json = key === "config" && this.type === A2AAgentTask.type && own ? withPeerSchemas(own) : value;
    paths.set(json, path);
    const isInstance = isJsonObject(own) && ![Object.prototype, null].includes(Object.getPrototypeOf(own));
    if (typeof own === "function" || isInstance) throw new Error(`${path} holds code.`);
    // A task of the host's may take its key on a port of any name.
    const settings = (key === "defaults" || key === "config") && isJsonObject(own) ? Object.entries(own) : [];
    const secret = settings.find(
      ([name, text]) => typeof text === "string" && looksSecret(name, "") && !holdsNoLiteral(text),
    );
    if (secret) throw new Error(`${path}.${secret[0]} holds a literal secret.`);
    return json;
  });
}

/** A copy with no part in common with the definition, or undefined if it cannot be written as JSON. */
export function jsonCopyOf(definition: object): unknown {
  try {
    return JSON.parse(jsonOf(definition));
  } catch {
    return undefined;
  }
}

/** A graph or descriptor as its runs keep it, or else why they cannot: code and literal secrets are never stored. */
export type Storage = { stored: StoredGraph; unstored?: never } | { stored?: never; unstored: string };

export function storageOf(definition: object): Storage {
  try {
    const json = jsonOf(definition);
    assertNoLiteralSecrets(JSON.parse(json));
    return { stored: { hash: createHash("sha256").update(json).digest("base64url"), json } };
  } catch (error) {
    return { unstored: messageOf(error) };
  }
}

export function storedGraphOf(definition: object): StoredGraph | undefined {
  return storageOf(definition).stored;
}
