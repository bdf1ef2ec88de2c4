import {
  checkGivenOutput,
  FUNCTION_PATH,
  isGivenNote,
  isStep,
  noteIn,
  type Runnable,
  rootRecord,
  type StepRecord,
  type StoredJournal,
  ValueEncoder,
} from "../../run/index.ts";
import { suggestName } from "../../util/check-shape.ts";
import { ConfigError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import { excerpt } from "../../util/printable.ts";
import { rootOf } from "../executor/run-plan.ts";
import { causesOf, isInside, scopeOf } from "./failure-causes.ts";

/** A step that had not completed starts anew. It keeps its key and its checkpoint, since it may have taken effect. */
function reopened(
  runId: string,
  { path, type, checkpoint, remote, isOnce, state, parsed, startedAfter, key = `${runId}/${path}` }: StepRecord,
): StepRecord[] {
  const kept = { path, type, key, checkpoint, remote, isOnce: remote && isOnce, parsed, startedAfter };
  return [{ ...kept, state: "waiting", attempt: 0, isRetried: state === "failed", startedAt: Date.now() }];
}

/** A step that is run anew asks anew. So does one that goes on, for a question that was declined or had no answer. */
function keptAnswers(old: StoredJournal, kept: StepRecord[]): StepRecord[] {
  const states = new Map(kept.map(({ path, state }) => [path, state]));
  const ids = new Set<string | undefined>();
  for (const record of old.steps) {
    const { path = "", action, questionId } = noteIn("answer", record) ?? {};
    if (states.has(path) && (action === "accept" || states.get(path) !== "waiting")) ids.add(questionId);
  }
  return old.steps
    .filter((record) => ids.has(noteIn("question", record)?.id ?? noteIn("answer", record)?.questionId))
    .map((record) => ({ ...record, state: "completed", endedAt: record.endedAt ?? record.startedAt }));
}

/**
 * The journal of a new run that takes over an ended one's finished steps, but for `from` and all that depends on it.
 * A step after `from` gets a new key even if it had failed: it may now pay another payee, or undo another charge, and a
 * service would drop that work under the old key.
 */
export function journalForRetry(
  runId: string,
  old: StoredJournal,
  { layout }: Runnable,
  from: string | undefined,
): StoredJournal {
  const root = rootOf(old) as StepRecord;
  const steps = old.steps.filter(isStep);
  const origin = steps.find(({ path }) => path === from);
  const isFunction = from === FUNCTION_PATH && old.steps.some(({ path }) => path === from);
  if (from !== undefined && !origin && !isFunction) {
    throw new ConfigError(
      `The run has no step "${from}". ${suggestName(
        from,
        steps.slice(0, 20).map(({ path }) => path),
      )}`,
    );
  }
  const causes = new Set(origin ? causesOf(origin, steps, layout) : []);
  const kept = steps.flatMap((step): StepRecord[] => {
    if (causes.has(step)) return reopened(runId, step);
    if (origin) {
      const isRedone = origin.state === "completed" && (step === origin || isInside(step.path, origin.path));
      // Inside one node, such as a model's tool loop, each step may build on those that had ended before it.
      // Not on the one that failed the run, though: what ended after that has had its effect, and must not have it twice.
      const owner = scopeOf(origin.path);
      const isLater =
        !layout.isNode(origin.path) &&
        step.path.startsWith(owner) &&
        origin.path !== root.error?.path &&
        (step.startedAfter ?? -1) >= (origin.endedAs ?? Number.NaN);
      if (isRedone || isLater || layout.dependsOn(step.path, origin.path)) return [];
      if (step === origin || isInside(origin.path, step.path))
        return step.state === "completed" ? [] : reopened(runId, step);
    }
    // A failure that a wire or a fallback took is part of what the later steps were given.
    return step.state === "completed" || step.state === "failed"
      ? [{ ...step, epoch: undefined, failures: undefined }]
      : reopened(runId, step);
  });
  const newRoot = rootRecord(root.type, { input: root.input, parsed: root.parsed, checkpoint: root.checkpoint });
  // A node that was left out of a test stays out of its retry.
  return { ...old, steps: [newRoot, ...old.steps.filter(isGivenNote), ...kept, ...keptAnswers(old, kept)] };
}

/** A retry's journal, in which the nodes that the operator found to have taken effect have completed. */
export function withOutputs(
  journal: StoredJournal,
  { layout }: Runnable,
  outputs: Record<string, JsonObject>,
): StoredJournal {
  const open = journal.steps
    .filter(({ path, type, state }) => state === "waiting" && (layout.isNode(path) || type === "step"))
    .map(({ path }) => path);
  // A container is worked out afresh, so an output of its own would not be used.
  const containers = new Set(open.flatMap((path) => path.match(/^(.*?)(?:\[\d+\])?\/[^/]*$/)?.[1] ?? []));
  const leaves = new Set(open.filter((path) => !containers.has(path)));
  const stray = Object.keys(outputs).find((path) => !leaves.has(path));
  if (stray !== undefined) {
    const advice = suggestName(stray, [...leaves].slice(0, 20));
    throw new ConfigError(`"${excerpt(stray, 200)}" is no node that this retry would take up again. ${advice}`);
  }
  const encoder = new ValueEncoder(journal.values);
  const steps = journal.steps.map((step): StepRecord => {
    const output = Object.hasOwn(outputs, step.path) ? outputs[step.path] : undefined;
    if (output && !layout.isNode(step.path) && Object.keys(output).some((name) => name !== "result"))
      throw new ConfigError(`"${step.path}" is a function's step. Give what it returned as { result }.`);
    if (!output) return step;
    try {
      if (layout.isNode(step.path)) checkGivenOutput(layout, step.path, output);
    } catch (error) {
      throw new ConfigError(`The output of "${step.path}" cannot be given. ${messageOf(error)}`);
    }
    return { ...step, state: "completed", isGiven: true, output: encoder.output(output), endedAt: Date.now() };
  });
  return { ...journal, steps, values: new Map([...journal.values, ...encoder.takeNew()]) };
}
