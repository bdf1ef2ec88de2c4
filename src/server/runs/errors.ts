import { ConfigError } from "../../util/errors/index.ts";
import { excerpt } from "../../util/printable.ts";

/**
 * There is no run with that id, or retention has deleted it.
 *
 * @example if (error instanceof RunNotFoundError) console.log("No run has that id.");
 */
export class RunNotFoundError extends Error {
  override readonly name = "RunNotFoundError";

  constructor(id: string) {
    super(`There is no run "${excerpt(id, 200)}".`);
  }
}

/**
 * The run has no step at that path.
 *
 * @example if (error instanceof StepNotFoundError) console.log((await runs.outline(id)).steps);
 */
export class StepNotFoundError extends Error {
  override readonly name = "StepNotFoundError";

  constructor(id: string, path: string) {
    super(`The run "${excerpt(id, 200)}" has no step "${excerpt(path, 200)}".`);
  }
}

/**
 * The run's state does not allow the act, as with a retry of a run that has not ended.
 *
 * @example if (error instanceof RunConflictError) console.log((await runs.get(id)).state);
 */
export class RunConflictError extends ConfigError {
  override name = "RunConflictError";
}
