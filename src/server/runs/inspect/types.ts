import type { JsonObject } from "../../../util/json.ts";
import type { Run, RunState, RunStep } from "../run-view.ts";

/** What lies right inside a step or a run: its steps, or a container's items or rounds. */
export interface Inside {
  count: number;
  /** How many of those are in each state. */
  states: Partial<Record<RunState, number>>;
  /** What the model calls inside it used, at any depth. */
  tokens?: { input: number; output: number };
}

interface Outlined {
  /** The ports that are left out of `input` and `output` for being over 8,000 characters. `values` gives them. */
  large?: { input: string[]; output: string[] };
  inside?: Inside;
}

/**
 * A step without its large values. An item or round, such as `rows[17]`, has the type `item`, and the state of its
 * most pressing step: running, then waiting, failed, canceled and completed.
 *
 * @example const items: StepOutline[] = (await runs.steps(id, { inside: "rows" })).steps;
 */
export interface StepOutline extends RunStep, Outlined {}

/**
 * A run without its large values.
 *
 * @example const { state, steps, inside }: RunOutline = await runs.outline(id);
 */
export interface RunOutline extends Run, Outlined {
  /** The first 1,000 of its outermost steps. */
  steps: StepOutline[];
  /** The steps that may or may not have taken effect, at any depth. A function with no steps has the empty path. */
  interrupted?: { path: string; type: string }[];
}

/**
 * Which steps to list.
 *
 * @example const failedItems: StepFilter = { inside: "rows", state: "failed" };
 */
export interface StepFilter {
  /** A step's or an item's path. By default, the run itself. */
  inside?: string;
  state?: RunState;
  offset?: number;
  /** 100 by default, and 1,000 at most. */
  limit?: number;
}

/**
 * One page of steps. Items are in the order of their indexes, and other steps in the order in which they began.
 *
 * @example const { steps, total }: StepList = await runs.steps(id, { inside: "rows", offset: 100 });
 */
export interface StepList {
  steps: StepOutline[];
  /** How many fit the filter. */
  total: number;
}

/**
 * What a step or a run got and gave.
 *
 * @example const { input, output }: StepValues = await runs.values(id, "rows[17]/classify");
 */
export interface StepValues {
  input?: JsonObject;
  output?: JsonObject;
}
