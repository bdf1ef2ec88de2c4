// A retry from an earlier step drops the records of the later ones. One of those may have taken effect without
// completing, and only its key stops a service from doing the work twice.
import {
  isStep,
  keyOf,
  noteIn,
  noteRecord,
  type Runnable,
  type StepRecord,
  type StoredJournal,
} from "../../run/index.ts";
import { rootOf } from "../executor/run-plan.ts";
import { causesOf, stepAfter } from "./failure-causes.ts";

const pathsOf = (steps: readonly StepRecord[]): Set<string> => new Set(steps.map(({ path }) => path));

/** The steps that have no result, less those whose failure the run has acted on, such as with a refund. */
function unsettledSteps(old: StoredJournal, layout: Runnable["layout"]): StepRecord[] {
  const steps = old.steps.filter(isStep);
  const blamed = steps.find(({ path }) => path === rootOf(old)?.error?.path);
  const failed = blamed ? [blamed, ...causesOf(blamed, steps, layout)] : [];
  return [
    ...failed.filter((step) => step.state === "failed" && !stepAfter(step, steps)),
    ...steps.filter(({ state }) => state !== "completed" && state !== "failed"),
  ];
}

/** An item or a round that is worked out anew may be other work than the one that had its index. */
function isSameWork(path: string, from: string): boolean {
  const [own, other] = [path.split("/"), from.split("/")];
  const firstOwn = own.findIndex((segment, depth) => segment !== other[depth]);
  return !own.slice(firstOwn).some((segment) => /\[\d+\]$/.test(segment));
}

/** The notes that give such steps their keys again, if the retry comes to them. */
export function keptKeys(
  runId: string,
  old: StoredJournal,
  layout: Runnable["layout"],
  from: string,
  kept: StepRecord[],
): StepRecord[] {
  const [oldPaths, keptPaths] = [pathsOf(old.steps), pathsOf(kept)];
  const dropped = unsettledSteps(old, layout)
    .filter(({ path, type }) => !keptPaths.has(path) && (type === "step" || layout.isNode(path)))
    .filter(({ path }) => isSameWork(path, from))
    .map((step) => ({ path: step.path, key: keyOf(runId, step) }));
  // The old run may be a retry too, which ended before it came to such a step.
  const unused = old.steps
    .flatMap((record) => noteIn("key", record) ?? [])
    .filter(({ path }) => !oldPaths.has(path) && (isSameWork(path, from) || !layout.dependsOn(path, from)));
  return [...dropped, ...unused].map((note) => noteRecord("key", note.path, note));
}
