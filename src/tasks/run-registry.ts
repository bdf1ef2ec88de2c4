import { GraphAsTask, type IExecuteContext, type ITask, type TaskGraph, WhileTask } from "@workglow/task-graph";
import { globalServiceRegistry, type ServiceRegistry } from "@workglow/util";

// Workglow runs the body of a loop, and of a streaming group, without the run's registry, and a node has no way up to
// the task that holds it. Those tasks are wrapped to note the registry here; how they run is unchanged.
const registryOfBody = new WeakMap<TaskGraph, ServiceRegistry>();

type Execute = (this: GraphAsTask, input: never, context: IExecuteContext) => unknown;

function noteRegistryIn(prototype: object, method: "execute" | "executeStream"): void {
  const methods = prototype as Record<typeof method, Execute>;
  const original = methods[method];
  methods[method] = function (input, context) {
    registryOfBody.set(this.subGraph, registryOfRun(this, context));
    return original.call(this, input, context);
  };
}

noteRegistryIn(GraphAsTask.prototype, "executeStream");
noteRegistryIn(WhileTask.prototype, "execute");
noteRegistryIn(WhileTask.prototype, "executeStream");

/** The registry that the run was started with, however deeply the node is nested; else the one it was built with. */
export function registryOfRun(
  task: Pick<ITask, "parentGraph" | "runConfig">,
  context: Pick<IExecuteContext, "registry">,
): ServiceRegistry {
  const registry = (task.parentGraph && registryOfBody.get(task.parentGraph)) ?? context.registry;
  return registry === globalServiceRegistry ? (task.runConfig.registry ?? registry) : registry;
}
