import { basename, dirname, isAbsolute, join } from "node:path";
import { type Descriptor, parseDescriptor } from "../util/descriptor.ts";
import { isJsonObject } from "../util/json.ts";
import { parseSavedGraph, type SavedGraph, savedForm } from "../util/saved-graph.ts";
import { UsageError } from "./exit.ts";
import { importModule, readJsonFile } from "./files.ts";
import { loadTasks } from "./load-tasks.ts";

/** A JSON file's content, or a module's default export. */
async function readSaved(path: string): Promise<unknown> {
  if (!/\.[cm]?[jt]s$/i.test(path)) return readJsonFile(path);
  const exported = (await importModule(path)).default;
  if (exported === undefined) throw new UsageError(`${path} has no default export. Add "export default { … }".`);
  return savedForm(exported);
}

export async function readGraphFile(path: string): Promise<SavedGraph> {
  const json = await readSaved(path);
  if (isJsonObject(json) && !("tasks" in json) && "name" in json) {
    throw new UsageError(`${path} is an agent file, not a graph. Use "workglow-a2a serve" for it.`);
  }
  if (Array.isArray(json)) {
    throw new UsageError(
      `${path} is a list, as toDependencyJSON() writes, which loads without its wires. Save the graph with toJSON().`,
    );
  }
  return parseSavedGraph(json, path);
}

async function descriptorIn(path: string): Promise<unknown> {
  const json = await readSaved(path);
  if (!isJsonObject(json)) return json;
  if ("dataflows" in json && !("name" in json)) {
    const name = basename(path).replace(/(?<=.)\..*/, "");
    return { id: name, name, description: `Runs the graph ${name}.`, graph: parseSavedGraph(json, path) };
  }
  if (typeof json.graph !== "string") return json;
  return { ...json, graph: await readGraphFile(isAbsolute(json.graph) ? json.graph : join(dirname(path), json.graph)) };
}

/** Reads an agent file, and loads the graph and the tasks that it names. A bare graph is an agent named after its file. */
export async function loadAgentFile(path: string): Promise<Descriptor> {
  const descriptor = parseDescriptor(await descriptorIn(path), path);
  await loadTasks(descriptor.imports, dirname(path));
  return descriptor;
}
