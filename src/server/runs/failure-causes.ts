import type { Runnable, StepRecord } from "../../run/index.ts";

export const isInside = (path: string, outer: string): boolean =>
  path.startsWith(`${outer}/`) || path.startsWith(`${outer}[`);

export const scopeOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

/**
 * The inner steps whose failures made `outer` fail, at any depth: one for most containers, and each alternative for a
 * fallback. It leaves out an interrupted step, which runs again only if the operator names it.
 */
export function causesOf(outer: StepRecord, steps: StepRecord[], layout: Runnable["layout"]): StepRecord[] {
  if (outer.state !== "failed") return [];
  const inner = steps.filter(({ path }) => isInside(path, outer.path));
  const blamed = outer.error?.path ?? outer.path;
  const isHandled = ({ path }: StepRecord): boolean =>
    inner.some(
      (step) => step.state === "completed" && scopeOf(step.path) === scopeOf(path) && layout.dependsOn(step.path, path),
    );
  return inner
    .filter(({ path }) => scopeOf(path).replace(/(\[\d+\])?\/$/, "") === outer.path)
    .filter(({ state, error }) => state === "failed" && error?.code !== "interrupted")
    .filter((step) =>
      outer.type === "FallbackTask" ? !isHandled(step) : blamed === step.path || isInside(blamed, step.path),
    )
    .flatMap((step) => [step, ...causesOf(step, inner, layout)]);
}
