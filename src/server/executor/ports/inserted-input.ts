// `Workflow.toJSON()` inserts an input node, and wires it to every port of the first nodes, whether the host had set
// that port or not. What comes down a wire beats a saved value, so such a graph needs care.
import type { TaskGraph } from "@workglow/task-graph";
import { deepEqual } from "@workglow/util";
import { portsOf } from "../../../util/binding/port-schema.ts";
import { isJsonObject } from "../../../util/json.ts";
import type { SavedGraph } from "../../../util/saved-graph.ts";
import { type Socket, socketsFedBy } from "../nodes.ts";
import { isSet } from "./inputs.ts";

/** Whether a port leads to a value that the host saved. A saved prompt does not count: the caller's words must get in. */
export function feedsSavedValue(socket: Socket): boolean {
  if (socket.port === "prompt" || socket.port === "text") return false;
  return socketsFedBy(socket).some(({ node, port }) => {
    const saved = node.defaults[port];
    return isSet(saved) && !deepEqual(saved, portsOf(node.inputSchema()).get(port)?.default);
  });
}

/** Takes out each `default` that was copied to the input node, which would turn a saved `maxRounds: 2` into 8. */
export function withoutCopiedDefaults(graph: TaskGraph, saved: SavedGraph): SavedGraph {
  const tasks = saved.tasks.map((task) => {
    const node = graph.getTask(task.id);
    if (node?.type !== "InputTask" || !isJsonObject(task.config?.inputSchema)) return task;
    const ports = [...portsOf(node.inputSchema())].map(([name, schema]) => {
      const { default: copied, ...rest } = schema;
      const isCopy = socketsFedBy({ node, port: name }).some(({ node: target, port }) => {
        const original = portsOf(target.inputSchema()).get(port)?.default;
        return deepEqual(original, copied) && target.defaults[port] !== undefined;
      });
      return [name, isCopy ? rest : schema];
    });
    const inputSchema = { ...task.config.inputSchema, properties: Object.fromEntries(ports) };
    return { ...task, config: { ...task.config, inputSchema } };
  });
  return { ...saved, tasks };
}
