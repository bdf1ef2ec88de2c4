import { messageOf } from "../../util/message-of.ts";
import { InterruptedError } from "../../util/step-journal.ts";
import {
  CallerError,
  GraphChangedError,
  MAX_ROUNDS,
  NEEDS_PERSON,
  peerCodeOf,
  RunStopError,
  type StepError,
} from "../errors.ts";
import type { StoredError } from "./journal.ts";

/** Its credentials are not masked yet. */
export function storedErrorOf({ path, cause }: StepError, wired: unknown): StoredError {
  const isOurs = [CallerError, InterruptedError, GraphChangedError].some((kind) => cause instanceof kind);
  const name = cause instanceof CallerError ? "CallerError" : String(Object(cause).name ?? "Error");
  return {
    name,
    message: messageOf(cause).slice(0, 10_000),
    code: isOurs ? Object(cause).code : undefined,
    failureCode: peerCodeOf(cause),
    path,
    wired,
  };
}

export function errorFrom({ name, message, code, failureCode }: StoredError): Error {
  if (name === "CallerError")
    return new (code === MAX_ROUNDS || code === NEEDS_PERSON ? RunStopError : CallerError)(message, code);
  if (name === "GraphChangedError") return new GraphChangedError(message);
  if (name === "InterruptedError") return new InterruptedError(message);
  return Object.assign(new Error(message), { name }, failureCode && { failureCode });
}
