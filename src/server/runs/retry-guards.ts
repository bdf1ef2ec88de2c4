// A retry is refused while only the operator can know what its steps would repeat.
import { FUNCTION_PATH, isStep, type Runnable, type StepRecord, type StoredJournal } from "../../run/index.ts";
import { MayHaveUndoneError, RunConflictError } from "./errors.ts";
import { causesOf, stepAfter } from "./failure-causes.ts";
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
  const isOwn = (step: StepRecord): boolean => step.path.slice(0, Math.max(0, step.path.lastIndexOf("/"))) === own;
  const last = steps.findLast((step) => step.type === "step" && step.state === "completed" && isOwn(step));
  if (!last) return;
  throw new MayHaveUndoneError(
    `${own ? `"${own}"` : "The function"} failed outside its steps, so "${last.path}" or another may have undone earlier steps. ` +
      `Name the first step that was undone in "from", or "${path}" if none was.`,
  );
}

function assertNotUndone(failed: StepRecord, steps: StoredJournal["steps"]): void {
  const later = stepAfter(failed, steps);
  if (!later) return;
  throw new MayHaveUndoneError(
    `After "${failed.path}" failed, "${later.path}" ran, and may have undone earlier steps. ` +
      `Name the first step that was undone in "from", or "${failed.path}" if none was.`,
  );
}
