import { ConditionalTask, type ITask } from "@workglow/task-graph";
import { z } from "zod";
import { FunctionTask } from "../tasks/function/function-task.ts";
import { isHarmlessTask } from "../tasks/task-origin.ts";
import type { StepKind } from "../util/step-journal.ts";
import { policyFields } from "../util/step-policy.ts";
import { IndexedGraph } from "./execute/indexed-graph.ts";
import { isBoundary } from "./topology.ts";

/** A node's policy is in `config.extras`, among keys of the host's own. */
export const extrasSchema = z.looseObject({
  ...policyFields,
  onItemError: z.enum(["stop", "collect"]).optional(),
  onMissingValue: z.enum(["omit", "null"]).optional(),
  onLimit: z.enum(["continue", "fail"]).optional(),
});

export type Extras = z.input<typeof extrasSchema>;

/** How long a step's questions stay open, and what happens then. */
export type Patience = Pick<Extras, "answerWithin" | "onNoAnswer">;

export function extrasOf(node: ITask): Extras {
  return node.config.extras ?? {};
}

export interface Policy {
  /**
   * Besides an inner step's kinds: a `pure` node has no effect, so its start need not be committed first; and one that
   * is worked out `afresh` on each resume has no stored output.
   */
  kind: StepKind | "pure" | "afresh";
  mayRepeat: boolean;
  /** The steps inside may run twice too. A `retry` does not say so: it may be meant for a model's errors alone. */
  mayRepeatInner?: boolean;
  isInner?: boolean;
  retry?: Extras["retry"];
  patience?: Patience;
}

/** Workglow's nodes that do nothing but ask. */
export function isQuestionNode(node: ITask): boolean {
  return (node.type === "HumanApprovalTask" || node.type === "HumanInputTask") && isHarmlessTask(node);
}

export function policyOf(node: ITask, isRunIdempotent: boolean): Policy {
  const own = node instanceof FunctionTask ? node.spec.idempotent : undefined;
  const { idempotent = own, retry, answerWithin, onNoAnswer } = extrasOf(node);
  // A call that timed out may have had its effect, so a node that may be retried may be repeated.
  const mayRepeat = idempotent ?? (retry !== undefined || isRunIdempotent);
  const patience = {
    answerWithin: answerWithin ?? (isQuestionNode(node) ? node.config.timeout || undefined : undefined),
    onNoAnswer,
  };
  return { kind: kindOf(node, mayRepeat), mayRepeat, mayRepeatInner: idempotent ?? isRunIdempotent, retry, patience };
}

function kindOf(node: ITask, mayRepeat: boolean): Policy["kind"] {
  if (node.hasChildren() && node.subGraph instanceof IndexedGraph) return "afresh";
  const isCommon = isHarmlessTask(node);
  if (node instanceof ConditionalTask || (isCommon && (isBoundary(node) || node.type === "DelayTask"))) return "afresh";
  if (isQuestionNode(node)) return "resumable";
  // Loading a file does no harm if it runs again, but its result must be kept.
  if (isCommon) return node.type === "FileLoaderTask" ? "idempotent" : "pure";
  if (Object(node).isResumable) return "resumable";
  return mayRepeat ? "idempotent" : "once";
}
