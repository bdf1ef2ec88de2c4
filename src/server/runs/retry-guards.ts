// A retry is refused while only the operator can know what its steps would repeat.
import {
  FUNCTION_PATH,
  isStep,
  outerPathOf,
  type Runnable,
  type StepRecord,
  type StoredJournal,
} from "../../run/index.ts";
import { RunConflictError } from "./errors.ts";
import { causesOf, scopeOf } from "./failure-causes.ts";
import { isInDoubt } from "./run-view.ts";

/** The operator has decided on some steps, and may not know of the steps that were cut off beside them. */
export function assertNoneInDoubt(runId: string, { steps }: StoredJournal, decided: Set<unknown>): void {
  const paths = steps
    .filter((step) => isInDoubt(step) && !decided.has(step.path))
    .map(({ path }) => (path === FUNCTION_PATH ? "its function" : `"${path}"`));
  if (paths.length === 0) return;
  const named = paths.slice(0, 20).join(", ") + (paths.length > 20 ? ` and ${paths.length - 20} more` : "");
  throw new RunConflictError(
    `When the run "${runId}" ended, it cut off ${named}, which may have taken effect. ` +
      'Check that first. Give the "outputs" of those that did, and pass "repeatInterrupted: true" for the rest.',
  );
}

/** A function's `catch` block may have undone the steps that a retry would keep, and only the operator can tell. */
export function assertNoneUndone({ steps }: StoredJournal, { layout }: Runnable, failed: string | undefined): void {
  const origin = steps.find(({ path }) => path === (failed ?? FUNCTION_PATH));
  if (!origin) return;
  for (const step of [origin, ...causesOf(origin, steps.filter(isStep), layout)]) {
    assertNotUndone(step, steps);
    assertFailedInStep(step, steps);
  }
}

/** If a function threw outside its steps, any of them may have run in a `catch` block. */
function assertFailedInStep({ path, state, error, isFinal }: StepRecord, steps: StoredJournal["steps"]): void {
  const own = path === FUNCTION_PATH ? "" : path;
  if (state !== "failed" || !isFinal || error?.path !== own) return;
  const taken = steps.filter((step) => step.type === "step" && outerPathOf(step.path) === own);
  const last = taken.findLast((step) => step.state === "completed");
  if (!last) return;
  // If the function threw its own error for its last step's, a retry from the function would replay that failure.
  const resumed = taken.at(-1)?.state === "failed" ? taken.at(-1)?.path : path;
  throw new RunConflictError(
    `${own ? `"${own}"` : "The function"} failed outside its steps, so "${last.path}" or another may have undone earlier steps. ` +
      `Name the first step that was undone in "from", or "${resumed}" if none was.`,
  );
}

function assertNotUndone({ path, type, endedAs }: StepRecord, steps: StoredJournal["steps"]): void {
  if (endedAs === undefined || !["step", "question", "approval"].includes(type)) return;
  const owner = scopeOf(path);
  const later = steps.find(
    (step) =>
      step.type === "step" && step.attempt > 0 && step.path.startsWith(owner) && (step.startedAfter ?? -1) >= endedAs,
  );
  if (!later) return;
  throw new RunConflictError(
    `After "${path}" failed, "${later.path}" ran, and may have undone earlier steps. ` +
      `Name the first step that was undone in "from", or "${path}" if none was.`,
  );
}
