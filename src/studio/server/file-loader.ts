import { type IExecuteContext, TaskRegistry } from "@workglow/task-graph";
import { FileLoaderTask } from "@workglow/tasks";
import type { Workspace } from "./workspace.ts";

type Execute = FileLoaderTask["execute"];

/**
 * Holds File Loader, the one task of Workglow's that reads the disk, to the studio's folder. It goes through the
 * registry, so that it holds in nested graphs, served graphs and a model's tools. Gives the function that undoes it.
 */
export function confineFileLoader(workspace: Workspace): () => void {
  // A task that the user has registered under this type is the user's own code.
  if (TaskRegistry.all.get(FileLoaderTask.type) !== (FileLoaderTask as unknown)) return () => {};

  class ConfinedFileLoaderTask extends FileLoaderTask {
    static override readonly type = FileLoaderTask.type;

    override async execute(input: Parameters<Execute>[0], context: IExecuteContext): ReturnType<Execute> {
      if (/^https?:\/\//.test(input.url)) return super.execute(input, context);
      const url = await workspace.locate(input.url.replace(/^file:\/\//, ""));
      const loaded = await super.execute({ ...input, url }, context);
      return { ...loaded, metadata: { ...loaded.metadata, url: input.url } };
    }
  }
  const register = (taskClass: typeof FileLoaderTask): void => {
    TaskRegistry.unregisterTask(taskClass.type);
    TaskRegistry.registerTask(taskClass);
  };
  register(ConfinedFileLoaderTask);
  return () => register(FileLoaderTask);
}
