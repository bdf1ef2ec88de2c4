import { type ITask, TaskConfigurationError } from "@workglow/task-graph";
import { deepEqual } from "@workglow/util";
import { assertNoLiteralSecret, credentialKeysIn, envNamesIn } from "../../util/env.ts";
import { ConfigError } from "../../util/errors/index.ts";
import { isJsonObject } from "../../util/json.ts";
import { assertUrlSavable, looksSecret } from "../../util/secrets.ts";

// Where a secret may be written, in a model or an agent.
const SECRET_FIELD = /\.(apiKey|clientSecret)$/;
const HEADER_FIELD = /\.headers\.(.+)$/;
const URL_FIELD = /(^(agents|tools)\[\d+\]|\.(baseUrl|agent|agentUrl|card|url|endpoint|tokenUrl)|\.agents\.[^.]+)$/;
// A schema or a card may have a property called `apiKey`, and holds no setting.
const NOT_SETTINGS = new Set(["inputSchema", "outputSchema", "cachedCard"]);

/** Throws where these ports' defaults cannot be written to a file: they hold a secret, or code. */
export function assertSavable(task: Pick<ITask, "defaults">, ports: readonly string[]): void {
  for (const [path, value] of ports.flatMap((port) => leavesOf(task.defaults[port], port, NOT_SETTINGS))) {
    if (typeof value === "function" || isJsonObject(value)) {
      throw new ConfigError(
        `${path} is code, which cannot be saved. Name a model, a registered task or an agent's URL.`,
      );
    }
    if (typeof value !== "string") continue;
    const header = HEADER_FIELD.exec(path)?.[1];
    if (header ? looksSecret(header, value) : SECRET_FIELD.test(path)) assertNoLiteralSecret(value, path);
    if (URL_FIELD.test(path)) assertUrlSavable(value, path);
  }
}

/** In a graph, only `defaults` are the host's: what a wire or the graph's input brings must not read the environment. */
export function assertEnvIsHosts(task: ITask, ports: readonly string[]): void {
  if (!task.parentGraph) return;
  for (const port of ports) {
    const written = [task.defaults[port]].flat();
    const brought = [task.runInputData[port]].flat().filter((item) => !written.some((own) => deepEqual(own, item)));
    // No key is passed over: whoever brings the value also names its headers and agents. A function expands nothing.
    const settings = brought.filter((item) => !(isJsonObject(item) && typeof item.execute === "function"));
    const [name] = leavesOf(settings, port).flatMap(([, value]) =>
      typeof value === "string" ? referencesIn(value) : [],
    );
    if (name === undefined) continue;
    throw new TaskConfigurationError(
      `\${${name}} came to the port "${port}" from a wire or the graph's input. It expands only in the node's defaults.`,
    );
  }
}

/** A graph's input node puts `{}` on an object port that was given nothing. */
export function isSet(value: unknown): boolean {
  return Boolean(value) && !(isPlainObject(value) && Object.keys(value).length === 0);
}

function referencesIn(text: string): string[] {
  return [...envNamesIn(text), ...credentialKeysIn(text).map((key) => `credential:${key}`)];
}

function isPlainObject(value: unknown): value is object {
  return isJsonObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Each value inside plain objects and arrays, with its path. An instance of a class is one value. */
function leavesOf(value: unknown, path: string, skipped?: ReadonlySet<string>): [string, unknown][] {
  if (Array.isArray(value)) return value.flatMap((item, index) => leavesOf(item, `${path}[${index}]`, skipped));
  if (!isPlainObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) =>
    skipped?.has(key) ? [] : leavesOf(item, `${path}.${key}`, skipped),
  );
}
