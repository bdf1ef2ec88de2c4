import { once } from "node:events";
import { type StudioOptions, startStudio } from "../studio/start.ts";
import { interruption } from "./exit.ts";
import { loadTasks } from "./load-tasks.ts";
import { note } from "./output.ts";

interface StudioCommandOptions extends Pick<StudioOptions, "port" | "agents"> {
  import?: string[];
}

export async function studio(graph: string | undefined, options: StudioCommandOptions): Promise<void> {
  await loadTasks(options.import);
  const print = (url: string): void => void process.stdout.write(`${url}\n`);
  const onNewLink = (url: string): void => {
    note("That link had been used. This one lets another browser in:");
    print(url);
  };
  const { port, agents } = options;
  const handle = await startStudio({ folder: process.cwd(), graph, port, agents, onNewLink });
  const signal = interruption();
  print(handle.url);
  note(`Open that link; it works once. Graphs are saved under ${process.cwd()}. Ctrl-C stops the studio.`);

  await once(signal, "abort");
  await handle.close();
  // A module of the user's may hold the process open.
  process.exit(0);
}
