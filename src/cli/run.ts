import { globalServiceRegistry, HUMAN_CONNECTOR } from "@workglow/util";
import { createGraph, deadWires, graphMistakes, refuseMistakes } from "../server/executor/load.ts";
import { schemaOf } from "../server/executor/ports/port-set.ts";
import { graphRunnable, type Runnable } from "../server/executor/runnable.ts";
import { listenToText } from "../server/executor/turn-run.ts";
import { isFileValue, partOfFile } from "../util/binding/files.ts";
import { InputBinder } from "../util/binding/input-binder.ts";
import { textPortOf } from "../util/binding/output-binder.ts";
import { dataPart, textPart } from "../util/binding/parts.ts";
import { portsOf } from "../util/binding/port-schema.ts";
import type { JsonObject } from "../util/json.ts";
import { readGraphFile } from "./agent-file.ts";
import { EXIT, interruption } from "./exit.ts";
import { readFileValue } from "./files.ts";
import { deliverFiles, type InputOptions, textOf, valuesOf } from "./inputs.ts";
import { loadTasks } from "./load-tasks.ts";
import { note, printJson, TextPrinter } from "./output.ts";
import { TerminalConnector } from "./terminal-connector.ts";

interface RunOptions extends InputOptions {
  import?: string[];
}

async function load(file: string, options: RunOptions): Promise<Runnable> {
  const saved = await readGraphFile(file);
  await loadTasks(options.import);
  refuseMistakes(file, graphMistakes(saved, ""));
  for (const warning of deadWires(createGraph(saved))) note(warning);
  return graphRunnable(saved);
}

/** The arguments, bound as a message would be. Whoever runs a graph is its host, and may set the host's ports too. */
async function inputOf({ inputs }: Runnable, words: string[], options: RunOptions): Promise<[JsonObject, JsonObject]> {
  const { open, withheld, takesAny } = inputs;
  const binder = new InputBinder({ ...schemaOf(open), additionalProperties: takesAny });
  const values = await valuesOf(options, new Map([...withheld, ...binder.ports]), takesAny);
  const text = await textOf(words);
  const files = await Promise.all((options.file ?? []).map(readFileValue));
  const parts = [dataPart(values), ...files.map(partOfFile), ...(text === undefined ? [] : [textPart(text)])];
  return [{ ...values, ...binder.bind(parts) }, values];
}

/** The port to print as plain text: `text`, or a string that is the only output. */
function plainPortOf({ outputs }: Runnable): string | undefined {
  const ports = portsOf(schemaOf(outputs.offered));
  const name = textPortOf(ports);
  return name === "text" || ports.size === 1 ? name : undefined;
}

export async function run(file: string, words: string[], options: RunOptions): Promise<void> {
  const runnable = await load(file, options);
  const instance = runnable.instantiate(...(await inputOf(runnable, words, options)));
  const port = options.json ? undefined : plainPortOf(runnable);
  const printer = new TextPrinter();
  if (port) listenToText(instance, port, printer);
  const person = new TerminalConnector();
  if (!globalServiceRegistry.has(HUMAN_CONNECTOR)) globalServiceRegistry.registerInstance(HUMAN_CONNECTOR, person);

  const signal = interruption();
  try {
    const output = await instance.run(signal, globalServiceRegistry);
    const text = port && output[port];
    if (typeof text === "string") printer.replace(text);
    printer.endLine();
    if (printer.isEmpty) printJson(output);
    await deliverFiles(Object.values(output).flat().filter(isFileValue), options);
  } catch (error) {
    printer.endLine();
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  } finally {
    person.close();
  }
}
