import type { ContextMemory } from "./context-memory.ts";
import type { OutputOf, Schema } from "./standard-schema.ts";

/**
 * When a step may run again. By default it never does.
 *
 * @example await step("quote", () => fetchQuote(), { retry: { attempts: 3, delay: 500 } });
 */
export interface StepPolicy {
  /** It may run again after a crash. */
  idempotent?: boolean;
  /** It also runs again after an error, `attempts` times in all. `delay` (1,000 ms) doubles, up to an hour. */
  retry?: { attempts: number; delay?: number };
}

/**
 * What a step's function is given.
 *
 * @example await step("pay", ({ key, signal }) => bank.pay(cents, { idempotencyKey: key, signal }));
 */
export interface StepContext {
  /**
   * Names this step of this run. It is the same on every attempt, so it serves as an idempotency key. A retry `from` an
   * earlier step makes it new work, with a new key.
   */
  key: string;
  signal: AbortSignal;
}

/**
 * Who answers a question, and by when.
 *
 * @example await approve("large", "Refund 900?", { person: "manager", answerWithin: 86_400_000 });
 */
export interface QuestionOptions {
  /** Whom it is for, such as `manager`. An operator then answers it, and never the caller. */
  person?: string;
  /** In milliseconds. After that, the question throws a `CallerError` with the code `no_answer`. */
  answerWithin?: number;
  /** With `decline`, no answer counts as a refusal. */
  onNoAnswer?: "fail" | "decline";
}

/**
 * The second argument of a defined agent's or task's `run`. After a crash or a wait, `run` is called again from its
 * start, and each step and question that had ended gives its stored result. They end in the same order as before, so
 * `Promise.race` has the same winner.
 *
 * @example
 * async function run({ order }: { order: string }, { step, approve }: FunctionContext) {
 *   if (await approve("refund", `Refund ${order}?`)) await step("pay", ({ key }) => bank.refund(order, key));
 * }
 */
export interface FunctionContext {
  /**
   * Runs `work` once, and stores its result. Each name is used once in a run, so in a loop write `pay[${index}]`.
   * A failure throws a copy of the error, with its `name`, `message`, `code`, `status` and `statusCode`. Only a
   * `CallerError` keeps its class.
   */
  step<Result>(name: string, work: (context: StepContext) => Result, policy?: StepPolicy): Promise<Awaited<Result>>;
  /** Asks the caller for text. A refusal throws a `CallerError` with the code `declined`. */
  ask(name: string, message: string, schema?: undefined, options?: QuestionOptions): Promise<string>;
  /** Asks the caller until the answer fits `schema`. */
  ask<S extends Schema>(name: string, message: string, schema: S, options?: QuestionOptions): Promise<OutputOf<S>>;
  /** Asks an operator, and never the caller. Resolves to whether they approved. */
  approve(name: string, message: string, options?: QuestionOptions): Promise<boolean>;
  /** Streams text. A resumed run does not send it twice, and a failed step's text is taken back. */
  write(text: string): void;
  /** JSON that is kept for the caller's context, from one message to the next. */
  memory: ContextMemory;
  /** Fires when the function has ended, or is stopped: its run is canceled, has failed, or parks. */
  signal: AbortSignal;
}
