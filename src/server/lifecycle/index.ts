export { OverloadedError, RetryLaterError, UnavailableError } from "../stores/errors.ts";
export { EventStream } from "./event-stream.ts";
export { inStep } from "./in-step.ts";
export { Lifecycle } from "./lifecycle.ts";
export {
  LIFECYCLE_SETTINGS,
  type LifecycleOptions,
  type LifecycleSettings,
  type Limits,
  type PushSettings,
} from "./settings.ts";
