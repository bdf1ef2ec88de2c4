// No credential is ever journaled.
import type { ITask } from "@workglow/task-graph";
import { isHostPort } from "../../util/binding/host-ports.ts";
import { portsOf, variantsOf } from "../../util/binding/port-schema.ts";
import { holdsNoLiteral } from "../../util/env.ts";
import type { JsonObject } from "../../util/json.ts";
import { looksSecret, replaceLiteralSecrets } from "../../util/literal-secrets.ts";

/** The ids of a conversation are the host's to set, but an operator needs to see them. */
const SHOWN_PORTS: ReadonlySet<string> = new Set(["contextId", "taskId"]);
const SECRET_HOLDER = /^(headers|oauth|api_?key|client_?secret|agent|card|endpoint|.*url)$/i;

/** A node's input, less the host's settings, and with no secret in a header or a URL. */
export function recordedInput(node: ITask, given: JsonObject): JsonObject {
  const input: JsonObject = {};
  // The steps inside a container show what it was given.
  if (node.hasChildren()) return input;
  const ports = portsOf(node.inputSchema());
  for (const [name, value] of Object.entries({ ...node.runInputData, ...given })) {
    if (value === undefined || name.startsWith("_iteration")) continue;
    if (isHostPort(name, ports.get(name)) && !SHOWN_PORTS.has(name)) continue;
    if (typeof value === "string" && looksSecret(name, "") && !holdsNoLiteral(value)) input[name] = "***";
    else input[name] = SECRET_HOLDER.test(name) ? replaceLiteralSecrets({ [name]: value }, () => "***")[name] : value;
  }
  return input;
}

/** The values that Workglow has looked up for a node's `credential` ports, once it has run. */
export function resolvedCredentialsOf(node: ITask): string[] {
  return [...portsOf(node.inputSchema())].flatMap(([name, port]) => {
    const value: unknown = node.runInputData[name];
    const isCredential = variantsOf(port).some(({ format }) => String(format).startsWith("credential"));
    return isCredential && typeof value === "string" && value !== "" ? [value] : [];
  });
}

/** Fewer names than an input is masked by. An `[error]` wire gets the masked text, and a `code` or `key` may matter there. */
const SECRET_PORT = /api_?key|secret|password|token/i;

/** The values on the ports whose names say that they are secret. */
export function namedSecretsOf({ runInputData }: ITask): string[] {
  return Object.entries(runInputData).flatMap(([name, value]) =>
    typeof value === "string" && SECRET_PORT.test(name) && looksSecret(name, "") && !holdsNoLiteral(value)
      ? [value]
      : [],
  );
}
