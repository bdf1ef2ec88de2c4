import { HUMAN_CONNECTOR, type ServiceRegistry, uuid4 } from "@workglow/util";
import { z } from "zod";
import { untilAborted } from "../../tools/until-aborted.ts";
import { checkShape } from "../../util/check-shape.ts";
import type { ContextMemory } from "../../util/context-memory.ts";
import { ConfigError } from "../../util/errors/index.ts";
import type { FunctionContext, QuestionOptions, StepContext } from "../../util/function-context.ts";
import { excerpt } from "../../util/printable.ts";
import type { FunctionJournal, FunctionStep, StepJournal } from "../../util/step-journal.ts";
import { policyFields } from "../../util/step-policy.ts";
import { journaledMemory } from "./journaled-memory.ts";
import { type Asker, askApproval, askUntilFit, formOf } from "./questions.ts";
import { StepPromise } from "./step-promise.ts";
import type { WrittenText } from "./written-text.ts";

const { idempotent, retry, answerWithin, onNoAnswer } = policyFields;
const policySchema = z.strictObject({ idempotent, retry });
const questionSchema = z.strictObject({ person: z.string().min(1).optional(), answerWithin, onNoAnswer });

/** A path is a key in a database. */
const MAX_NAME_LENGTH = 200;

/** An abort with no reason makes a new error, and its stack, for every call. */
const ENDED = new DOMException("The function has ended.", "AbortError");

export interface FunctionHost {
  /** Unset outside this package's runner. A step is then a plain call. */
  journal: FunctionJournal | undefined;
  registry: ServiceRegistry;
  signal: AbortSignal;
  memory: ContextMemory;
  /** Unset if the function has no port to stream to. */
  written: WrittenText | undefined;
}

type Work = (journal: StepJournal | undefined) => unknown;

/** One call of a user's function. Once it is stopped, no step settles, so none of its `catch` blocks sees a park. */
export class FunctionCall {
  readonly #host: FunctionHost;
  readonly #names = new Set<string>();
  readonly #failed = new Map<StepPromise<unknown>, unknown>();
  /** Rejects at a mistake in the function itself, which it must not catch and go on from. */
  readonly #misuse = Promise.withResolvers<never>();
  readonly #returned = new AbortController();
  readonly #ended = new AbortController();
  readonly #signal: AbortSignal;
  #hasFailed = false;

  constructor(host: FunctionHost) {
    this.#host = host;
    this.#signal = AbortSignal.any([host.signal, this.#ended.signal]);
  }

  async run(body: (context: FunctionContext) => unknown): Promise<unknown> {
    const { journal, signal } = this.#host;
    signal.throwIfAborted();
    try {
      const calling = Promise.race([this.#misuse.promise, (async () => body(this.#context()))()]);
      const [outcome] = await Promise.allSettled([untilAborted(calling, signal)]);
      this.#hasFailed = outcome.status === "rejected";
      const settling = journal?.settle(this.#hasFailed, signal.aborted);
      this.#returned.abort(ENDED);
      await untilAborted(Promise.resolve(settling), signal);
      if (outcome.status === "rejected") throw outcome.reason;
      // A branch that nobody awaited may have made a mistake since.
      await Promise.race([this.#misuse.promise, undefined]);
      for (const [promise, error] of this.#failed) if (!promise.isAwaited) throw error;
      return outcome.value;
    } finally {
      this.#ended.abort(ENDED);
    }
  }

  #context(): FunctionContext {
    const { journal, memory } = this.#host;
    return {
      signal: this.#signal,
      write: (text) => this.#write(text),
      memory: journaledMemory(memory, journal, (name, work) => this.#start(name, () => [{ type: "memory" }, work])),
      step: <Result>(name: string, work: (context: StepContext) => Result, policy = {}) =>
        this.#start<Awaited<Result>>(name, () => {
          if (typeof work !== "function") throw new ConfigError(`The step "${name}" needs a function: () => work().`);
          const step = { type: "step", ...checkShape(policySchema, policy, `The policy of "${name}"`) } as const;
          return [step, (own) => work({ key: own?.key ?? uuid4(), signal: this.#signal })];
        }),
      ask: (name: string, message: string, schema?: unknown, options?: QuestionOptions) =>
        this.#start<never>(name, () => {
          const { person, ...step } = questionOf(name, message, options);
          const form = formOf(schema, `The schema of "${name}"`);
          return [{ type: "question", ...step }, (own) => askUntilFit(this.#asker(own), message, form, person)];
        }),
      approve: (name, message, options) =>
        this.#start(name, () => {
          const { person, ...step } = questionOf(name, message, options);
          return [{ type: "approval", ...step }, (own) => askApproval(this.#asker(own), message, person)];
        }),
    };
  }

  #write(text: string): void {
    const { written, journal } = this.#host;
    if (!written) throw new ConfigError('write() streams to the port "text". Add it to the output, as a string.');
    if (typeof text !== "string") throw new TypeError("write() takes a string.");
    if (!this.#signal.aborted) written.write(text, journal?.current);
  }

  #start<Result>(name: string, plan: () => [FunctionStep, Work]): Promise<Result> {
    const { signal, journal } = this.#host;
    const promise = new StepPromise<Result>((resolve, reject) => {
      try {
        if ((signal.aborted || this.#hasFailed) && !journal?.current) return;
        if (journal && this.#ended.signal.aborted && !journal.current) return journal.noteLate(name);
        this.#claim(name);
        const [step, work] = plan();
        if (this.#returned.signal.aborted && step.message !== undefined)
          throw new ConfigError(`"${name}" is asked after the function has returned. Await the code that asks it.`);
        const isWithdrawn = (): boolean => this.#returned.signal.aborted && step.message !== undefined;
        const isHeard = (): boolean => !signal.aborted && !isWithdrawn();
        this.#attempt(name, step, work).then(
          (result) => isHeard() && resolve(result as Result),
          (error) => isHeard() && reject(error),
        );
      } catch (error) {
        this.#misuse.reject(error);
        // A step that has called this must end, or its function would wait for it.
        if (journal?.current) reject(error);
      }
    });
    promise.onFailure((error) => this.#failed.set(promise, error));
    return promise;
  }

  #claim(name: string): void {
    if (typeof name !== "string" || name === "" || name.length > MAX_NAME_LENGTH || /[\p{Cc}\p{Cs}]/u.test(name))
      throw new ConfigError(`A step's name is one line of 1 to ${MAX_NAME_LENGTH} characters, and comes first.`);
    if (this.#host.journal?.current)
      throw new ConfigError(`"${name}" is started inside another step. Start it before or after that step.`);
    if (this.#names.has(name)) {
      const fix = `In a loop, add the item's id or index: "${excerpt(name, 40)}[0]".`;
      throw new ConfigError(`Two steps are named "${name}". Each step and question needs its own name. ${fix}`);
    }
    this.#names.add(name);
  }

  async #attempt(name: string, step: FunctionStep, work: Work): Promise<unknown> {
    const { journal, written } = this.#host;
    if (!journal) return work(undefined);
    let hasRun = false;
    const output = await journal.step(name, step, async (own) => {
      hasRun = true;
      try {
        const result = await work(own);
        return written?.textOf(own) ? { result, text: written.textOf(own) } : { result };
      } catch (error) {
        if (!this.#signal.aborted) written?.takeBack(own);
        throw error;
      }
    });
    if (!hasRun && typeof output.text === "string") written?.write(output.text);
    return output.result;
  }

  #asker(journal: StepJournal | undefined): Asker {
    const { registry } = this.#host;
    const signal = AbortSignal.any([this.#signal, this.#returned.signal]);
    if (journal)
      return {
        checkpoint: journal.checkpoint,
        save: (at) => journal.save(at),
        send: (ask) => journal.ask(ask, signal),
      };
    if (!registry.has(HUMAN_CONNECTOR))
      throw new ConfigError("There is nobody to ask. Run this with openRuns(), or register a HUMAN_CONNECTOR.");
    return {
      checkpoint: undefined,
      save: async () => {},
      send: (ask) => registry.get(HUMAN_CONNECTOR).send(ask, signal),
    };
  }
}

function questionOf(
  name: string,
  message: string,
  options: QuestionOptions = {},
): QuestionOptions & { message: string } {
  if (typeof message !== "string" || message === "")
    throw new ConfigError(`The question "${excerpt(name, 60)}" needs a message, after its name.`);
  return { message, ...checkShape(questionSchema, options, `The options of "${name}"`) };
}
