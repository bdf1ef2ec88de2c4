export { OverloadedError, RetryLaterError, UnavailableError } from "./errors.ts";
export { Lifecycle } from "./request-handler.ts";
export type { NewRun } from "./requests/open-run.ts";
export { EventStream } from "./requests/stream-buffer.ts";
export type { RunControl } from "./run-control.ts";
export {
  LIFECYCLE_SETTINGS,
  type LifecycleOptions,
  type LifecycleSettings,
  type Limits,
  type PushSettings,
} from "./settings.ts";
