import type { RunStep } from "../../server/runs/run-view.ts";
import { excerpt } from "../../util/printable.ts";
import { count, durationText, errorText, indented, joined, labelled, timeText, valueText } from "./format.ts";

/** A step, or one item or round of a container, which has no record of its own. */
export interface Branch {
  path: string;
  step: RunStep | undefined;
  children: Branch[];
}

/** How many of a step's children are drawn before they are thinned out: items, and other steps. */
const MAX_ITEMS = 5;
const MAX_STEPS = 40;
/** Of those that are thinned out, how many are kept in each state. */
const KEPT = { completed: 2, other: 5 };
/** Once this many steps are drawn, only one of each state is kept. Maps inside maps would multiply otherwise. */
const MAX_DRAWN = 200;

const ITEM = /\[\d+\]$/;
const parentOf = (path: string): string =>
  ITEM.test(path) ? path.replace(ITEM, "") : path.slice(0, Math.max(path.lastIndexOf("/"), 0));
const indexOf = ({ path }: Branch): number => Number(ITEM.exec(path)?.[0].slice(1, -1) ?? -1);

/** Every branch, by its path. The run itself is at `""`. */
export function treeOf(steps: RunStep[]): Map<string, Branch> {
  const branches = new Map<string, Branch>([["", { path: "", step: undefined, children: [] }]]);
  function branchAt(path: string): Branch {
    const known = branches.get(path);
    if (known) return known;
    const branch: Branch = { path, step: undefined, children: [] };
    branches.set(path, branch);
    branchAt(parentOf(path)).children.push(branch);
    return branch;
  }
  for (const step of steps) branchAt(step.path).step = step;
  for (const { children } of branches.values())
    if (children.every((child) => indexOf(child) >= 0)) children.sort((a, b) => indexOf(a) - indexOf(b));
  return branches;
}

/** The state that an operator most needs to know of. A completed map may hold a failed item. */
function concernOf({ step, children }: Branch): string {
  if (step?.error?.code === "interrupted") return "interrupted";
  const states = new Set([step?.state, ...children.map(concernOf)]);
  return ["interrupted", "failed", "waiting", "running", "canceled"].find((state) => states.has(state)) ?? "completed";
}

function detailsOf({ path, input, output, unstored, error, remote }: RunStep, limit: number): string[] {
  const values = Object.entries({ input, output }).filter(([, value]) => Object.keys(value ?? {}).length > 0);
  const isOwnError = error && (error.path ?? path) === path;
  return [
    ...values.flatMap(([label, value]) => labelled(label, valueText(value, limit))),
    ...(unstored ? labelled("output", `not stored: ${unstored}`, limit) : []),
    ...(remote ? labelled("remote", excerpt(joined(remote.url, remote.taskId && `task ${remote.taskId}`), 600)) : []),
    ...(error ? labelled("error", isOwnError ? errorText(error) : `in ${excerpt(error.path ?? "")}`, limit * 10) : []),
  ];
}

/** Draws branches, and keeps the drawing short however many steps they hold. */
export class TreeDrawing {
  /** Whether any branch has been left out. */
  isThinned = false;
  readonly #valueLimit: number;
  #drawn = 0;

  constructor(valueLimit: number) {
    this.#valueLimit = valueLimit;
  }

  branch(branch: Branch): string[] {
    const { path, step, children } = branch;
    this.#drawn++;
    const title = step
      ? joined(
          excerpt(step.state),
          excerpt(step.type),
          timeText(step.startedAt),
          durationText(step),
          step.reachedLimit && "reached its limit of rounds",
          step.attempt > 1 && `attempt ${step.attempt}`,
        )
      : "";
    const details = step ? indented(detailsOf(step, this.#valueLimit), children.length > 0 ? "│  " : "   ") : [];
    return [joined(excerpt(path), title), ...details, ...this.children(branch)];
  }

  children({ children }: Branch): string[] {
    const { kept, summary } = this.#thin(children);
    const blocks = [...kept.map((child) => this.branch(child)), ...(summary ? [[summary]] : [])];
    return blocks.flatMap(([first, ...rest], index) =>
      index === blocks.length - 1
        ? [`└─ ${first}`, ...indented(rest, "   ")]
        : [`├─ ${first}`, ...indented(rest, "│  ")],
    );
  }

  #thin(children: Branch[]): { kept: Branch[]; summary?: string } {
    const areItems = children.every((child) => indexOf(child) >= 0);
    const isFull = this.#drawn > MAX_DRAWN;
    if (children.length <= (areItems ? (isFull ? 1 : MAX_ITEMS) : MAX_STEPS)) return { kept: children };
    const kept = new Set<Branch>();
    const left: string[] = [];
    for (const [state, alike] of Map.groupBy(children, concernOf)) {
      const most = isFull ? 1 : state === "completed" ? KEPT.completed : KEPT.other;
      // In a long line of steps, the latest say where the run stands.
      for (const child of areItems ? alike.slice(0, most) : alike.slice(-most * 5)) kept.add(child);
      const rest = alike.filter((child) => !kept.has(child)).length;
      if (rest > 0) left.push(`${count(rest)} ${state}`);
    }
    this.isThinned ||= left.length > 0;
    const summary = `not shown, of ${count(children.length)} ${areItems ? "items" : "steps"}: ${left.join(", ")}`;
    return { kept: children.filter((child) => kept.has(child)), summary: left.length > 0 ? summary : undefined };
  }
}
