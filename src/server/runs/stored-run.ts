import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import type { StoredJournal } from "../../run/index.ts";
import type { NewRun, RunControl } from "../lifecycle/index.ts";
import type { Head } from "../task-log/head.ts";
import { RunConflictError, RunNotFoundError } from "./errors.ts";

export type StoredRun = NonNullable<Awaited<ReturnType<RunControl["read"]>>> & { journal: StoredJournal };

export async function readRun(control: RunControl, id: string): Promise<StoredRun> {
  // The head first: the journal then has at least all that was stored with it.
  const found = await control.read(id);
  if (!found) throw new RunNotFoundError(id);
  return { ...found, journal: await control.store.readJournal(id) };
}

/** Resolves to the new task's head, or to undefined if this agent has a run with that id already. */
export function storeRun(control: RunControl, run: NewRun): Promise<Head | undefined> {
  return control.open(run).catch((error) => {
    if (!(error instanceof TaskNotFoundError)) throw error;
    throw new RunConflictError(`Another agent in this store has a run "${run.identity.taskId}". Choose another id.`);
  });
}
