import { type Dataflow, type ITask, TaskAbortedError, type TaskGraph } from "@workglow/task-graph";
import type { JsonObject } from "../../util/json.ts";
import { isCondition, tookWay, wayOfPort } from "../conditions.ts";
import type { StepError } from "../errors.ts";
import { pathNameOf } from "../names.ts";
import { isSkipped } from "../skipping.ts";
import { ERROR_PORT, rootsOf, wiresInto, wiresOutOf } from "../topology.ts";
import { type Scope, Step } from "./step.ts";
import { type Delivery, deliver } from "./wires.ts";

function isLiveAfterSuccess(source: ITask, { sourceTaskPortId: port }: Dataflow): boolean {
  const way = wayOfPort(source, port);
  return port !== ERROR_PORT && (way === undefined || (isCondition(source) && tookWay(source, way)));
}

/**
 * Runs each node once all the nodes before it have ended, and gives the outputs of those that completed. `input` goes
 * to the first nodes. A failure that no `[error]` wire takes aborts the scope, and rejects at once.
 *
 * Workglow's scheduler looks at every node after each one, and leaves a failed node's siblings running.
 */
export function schedule(graph: TaskGraph, scope: Scope, input: JsonObject): Promise<Map<ITask, JsonObject>> {
  const { promise, resolve, reject } = Promise.withResolvers<Map<ITask, JsonObject>>();
  const outputs = new Map<ITask, JsonObject>();
  const deliveries = new Map<Dataflow, Delivery>();
  const settledWires = new Map<ITask, number>();
  let remaining = graph.getTasks().length;

  function start(node: ITask): void {
    const wires = wiresInto(node);
    const prepare = (): Promise<void> =>
      deliver(
        node,
        wires.flatMap((wire) => deliveries.get(wire) ?? []),
      );
    const step = new Step(node, scope);
    step
      .run(wires.length === 0 ? input : {}, prepare)
      .then(
        (output) => {
          outputs.set(node, output);
          settle(node, output, (wire) => isLiveAfterSuccess(node, wire));
        },
        (error: StepError) => {
          const isErrorWire = (wire: Dataflow): boolean => wire.sourceTaskPortId === ERROR_PORT;
          if (scope.isAborted || !wiresOutOf(node).some(isErrorWire)) throw error;
          step.keepFailure();
          settle(node, { [ERROR_PORT]: step.errorOutput(error) }, isErrorWire);
        },
      )
      .catch((error) => {
        reject(error);
        scope.abort();
      });
  }

  /** Notes that a node has ended, and starts or skips the nodes that waited only for it. */
  function settle(source: ITask, output: JsonObject, isLive: (wire: Dataflow) => boolean): void {
    if (scope.isAborted) throw new TaskAbortedError();
    for (const wire of wiresOutOf(source).filter(isLive)) deliveries.set(wire, { wire, source, output });
    const ended = [source];
    for (const node of ended) {
      for (const wire of wiresOutOf(node)) {
        const target = graph.getTask(wire.targetTaskId) as ITask;
        settledWires.set(target, (settledWires.get(target) ?? 0) + 1);
        if (settledWires.get(target) !== wiresInto(target).length) continue;
        if (isSkipped(target, (each) => deliveries.has(each))) {
          scope.run.emit({ type: "step-skipped", path: scope.path + pathNameOf(target), node: target });
          ended.push(target);
        } else start(target);
      }
    }
    remaining -= ended.length;
    if (remaining === 0) resolve(outputs);
  }

  if (remaining === 0) resolve(outputs);
  for (const root of rootsOf(graph)) start(root);
  return promise;
}
