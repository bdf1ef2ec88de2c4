import type { ITask, TaskConfig } from "@workglow/task-graph";
import type { ServiceRegistry } from "@workglow/util";
import type { Tool } from "../../tools/tool.ts";
import { isHostPort } from "../../util/binding/host-ports.ts";
import { portsOf, requiredOf } from "../../util/binding/port-schema.ts";
import type { JsonObject } from "../../util/json.ts";

/** A registered task as a tool. The model sets the ports that `defaults` leaves open. */
export interface TaskToolEntry {
  type: string;
  name?: string | undefined;
  description?: string | undefined;
  defaults?: JsonObject | undefined;
  config?: JsonObject | undefined;
  requiresApproval?: boolean | undefined;
}

type TaskClass = new (config: TaskConfig) => ITask;

export function taskTool(TaskClass: TaskClass, entry: TaskToolEntry, registry: ServiceRegistry): Tool {
  const { defaults = {}, config } = entry;
  const create = (): ITask => new TaskClass({ ...config, defaults });
  const sample = create();
  const schema = sample.inputSchema();
  // A model's arguments are no more the host's than a caller's are.
  const ports = [...portsOf(schema)].filter(
    ([name, port]) => !Object.hasOwn(defaults, name) && !isHostPort(name, port),
  );
  const open = new Set(ports.map(([name]) => name));
  return {
    name: entry.name ?? entry.type,
    description: entry.description ?? (sample.description || sample.title),
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(ports),
      required: requiredOf(schema).filter((name) => open.has(name)),
    },
    requiresApproval: entry.requiresApproval ?? false,
    execute(args, context) {
      const input = Object.fromEntries(Object.entries(args).filter(([name]) => open.has(name)));
      return create().run(input, { registry, signal: context?.signal });
    },
  };
}
