// Workglow's loop ends alike whether its condition has stopped holding or its rounds have run out.
import type { WhileTask } from "@workglow/task-graph";
import type { JsonObject } from "../../util/json.ts";
import { CallerError } from "../errors.ts";
import { extrasOf } from "../policy.ts";
import { LIMIT_PORT, ROUNDS_PORT, wiresOutOf } from "../topology.ts";
import type { RecordedStep } from "./recorded-step.ts";

function hasReachedLimit(loop: WhileTask): boolean {
  // Workglow counts a round only if the condition holds after it.
  if (loop.currentIteration < loop.maxIterations) return false;
  // A loop over lists has done its work when they end.
  const lists = Object.entries(loop.config.iterationInputConfig ?? {}).filter(([, { mode }]) => mode === "array");
  return !lists.some(
    ([port]) => Array.isArray(loop.runInputData[port]) && loop.runInputData[port].length === loop.maxIterations,
  );
}

/** The output of a loop that has ended. Throws if its rounds ran out, and its policy is to fail then. */
export function endLoop(step: RecordedStep, loop: WhileTask, rounds: number, output: JsonObject): JsonObject {
  const reachedLimit = hasReachedLimit(loop);
  const wired = new Set(wiresOutOf(loop).map((wire) => wire.sourceTaskPortId));
  if (reachedLimit) {
    const { onLimit } = extrasOf(loop);
    const run = step.context;
    const problem = `reached its limit of ${loop.maxIterations} rounds, and its condition still holds.`;
    if (onLimit === "fail") throw new CallerError(`A loop ${problem}`, "max_iterations");
    // A resumed run comes here again.
    const isNew = !step.record.reachedLimit;
    step.amend({ reachedLimit: true });
    if (isNew && !onLimit && !wired.has(LIMIT_PORT)) {
      const advice = `Set onLimit to "fail" or "continue", or wire the port "${LIMIT_PORT}".`;
      run.logger?.warn(`The loop "${step.path}" ${problem} ${advice}`, { taskId: run.id });
    }
  }
  // Only a wire gets these. A loop that is a last node gives its caller just what its body gave.
  const own = Object.entries({ [LIMIT_PORT]: reachedLimit, [ROUNDS_PORT]: rounds });
  return { ...Object.fromEntries(own.filter(([port]) => wired.has(port))), ...output };
}
