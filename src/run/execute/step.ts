import {
  ConditionalTask,
  getPortStreamMode,
  getStreamingPorts,
  type ITask,
  type StreamEvent,
  TaskAbortedError,
  TaskTimeoutError,
  WhileTask,
} from "@workglow/task-graph";
import { ModelTask } from "../../tasks/agent/model-task.ts";
import { FunctionTask } from "../../tasks/function/function-task.ts";
import { assignJournal, connectorFor, type Resumable } from "../../tasks/step-journal.ts";
import { memoryUnder } from "../../util/context-memory.ts";
import type { JsonObject } from "../../util/json.ts";
import { messageOf } from "../../util/message-of.ts";
import { MAX_ROUNDS, RunStopError, StepError } from "../errors.ts";
import type { StepRecord } from "../journal/journal.ts";
import { namedSecretsOf, recordedInput, resolvedCredentialsOf } from "../journal/recorded-input.ts";
import { StepMemory } from "../memory.ts";
import { memoryNameOf, pathNameOf } from "../names.ts";
import { isQuestionNode, policyOf } from "../policy.ts";
import { isModelAgent } from "../topology.ts";
import { Attempts } from "./attempts.ts";
import type { RunContext } from "./context.ts";
import { endLoop } from "./loop-end.ts";
import { questionRouteOf } from "./question-route.ts";
import { RunRegistry } from "./registry.ts";
import { watchingWire } from "./wire-scope.ts";
import type { Work } from "./work.ts";

/** One pass through one graph: the run's own, a group's, a loop's round or a map's item. */
export class Scope {
  readonly run: RunContext;
  /** What the paths, and the memory keys, of its steps begin with. */
  readonly path: string;
  readonly memoryKey: string;
  readonly steps = new Set<Step>();
  /** The step of the container that the pass belongs to. */
  readonly container: Attempts | undefined;
  isAborted = false;

  constructor(run: RunContext, path = "", memoryKey = "", container?: Attempts) {
    this.container = container;
    this.run = run;
    this.path = path;
    this.memoryKey = memoryKey;
  }

  /** Aborts the steps that run, and lets no other start. */
  abort(): void {
    this.isAborted = true;
    for (const step of this.steps) step.abort();
  }
}

const stepsByNode = new WeakMap<ITask, Step>();

/** The step that a container is running as. */
export function stepOf(container: ITask): Step | undefined {
  return stepsByNode.get(container);
}

/** One execution of one node. Every node of every run goes through `run`. */
export class Step implements Work {
  readonly node: ITask;
  readonly path: string;
  readonly scope: Scope;
  /** How many passes a container has begun through its body. */
  passes = 0;
  readonly #attempts: Attempts;
  /** A container's open scopes. Unset while it may open none: between attempts, and once they are aborted. */
  #inner: Set<Scope> | undefined;
  /** The first failure inside a container. If the container throws the same value, the inner step is at fault. */
  #innerError: StepError | undefined;
  /** Whether each failure inside a container, in its present attempt, is one that a retry would keep. */
  #isEachFinal: boolean | undefined;
  #streamed: Record<string, string> = {};
  #given: JsonObject = {};
  #prepare: (() => Promise<void>) | undefined;
  #isPrepared = false;
  #memory: StepMemory | undefined;

  constructor(node: ITask, scope: Scope) {
    const { run, container } = scope;
    this.node = node;
    this.scope = scope;
    this.path = scope.path + pathNameOf(node);
    this.#attempts = new Attempts(
      run,
      this.path,
      node.type,
      policyOf(node, run.durability?.idempotent === true),
      container,
    );
    // Its policy has taken the time as the question's deadline, which outlasts a park.
    if (isQuestionNode(node)) node.config.timeout = undefined;
  }

  /** Rejects with a `StepError`. `prepare` puts the wires' values on the node. */
  async run(input: JsonObject, prepare?: () => Promise<void>): Promise<JsonObject> {
    const { node, path, scope } = this;
    const { run } = scope;
    if (scope.isAborted) throw new StepError(path, new TaskAbortedError());
    this.#given = input;
    this.#prepare = prepare;
    scope.steps.add(this);
    run.emit({ type: "step-started", path, node });
    // A timer of Workglow's would start again after a park. A remote call keeps its own time.
    const isTimed = Boolean(node.config.timeout) && (node instanceof ModelTask || !Object(node).isResumable);
    if (isTimed) run.waits.addHold(1);
    try {
      // If this throws, the first attempt prepares again, and the failure is then recorded like any other.
      this.#isPrepared =
        !prepare ||
        (await prepare().then(
          () => true,
          () => false,
        ));
      const output = await this.#attempts.run(this);
      run.emit({ type: "step-completed", path, node, output });
      return output;
    } catch (thrown) {
      const error = thrown as StepError;
      run.emit(scope.isAborted ? { type: "step-canceled", path, node } : { type: "step-failed", path, node, error });
      throw error;
    } finally {
      scope.steps.delete(this);
      if (isTimed) run.waits.addHold(-1);
    }
  }

  /**
   * Runs `body` in a scope inside this container. Workglow's containers look at an error's class, so this throws what
   * the inner node threw. Each item has a memory of its own, while a loop's rounds share one.
   */
  async inside<T>(pass: { index?: number; isItem?: boolean }, body: (scope: Scope) => Promise<T>): Promise<T> {
    const { run, memoryKey } = this.scope;
    const open = this.#inner;
    await run.yieldIfDue();
    if (!open || open !== this.#inner) throw new TaskAbortedError();
    const index = pass.index === undefined ? "" : `[${pass.index}]`;
    const key = `${memoryKey}${memoryNameOf(this.node)}${pass.isItem ? index : ""}/`;
    const scope = new Scope(run, `${this.path}${index}/`, key, this.#attempts);
    open.add(scope);
    try {
      return await body(scope);
    } catch (error) {
      const isCurrent = open === this.#inner;
      if (isCurrent && error instanceof StepError) {
        this.#innerError = error;
        this.#isEachFinal = error.isFinal && this.#isEachFinal !== false;
      }
      // One failed item fails the map, so no other item may start or go on.
      if (isCurrent && pass.isItem) this.#abortInner();
      throw error instanceof StepError ? error.cause : error;
    } finally {
      open.delete(scope);
    }
  }

  countItems(items: number): void {
    this.#attempts.countItems(items);
  }

  abort(): void {
    this.#attempts.abort();
    this.#abortInner();
    this.node.abort();
  }

  /** Other nodes act on this step's failure, so the retry of a container around it must not take that back. */
  keepFailure(): void {
    if (this.scope.container) this.#attempts.markFinal();
  }

  /** What an `[error]` wire gets for this failure. */
  errorOutput({ cause }: StepError): unknown {
    return this.#attempts.record.error?.wired ?? this.wired(cause);
  }

  input(): JsonObject {
    return recordedInput(this.node, this.#given);
  }

  taken(output: JsonObject): string[] | undefined {
    return this.node instanceof ConditionalTask ? Object.keys(output) : undefined;
  }

  async attempt(): Promise<JsonObject> {
    const { node } = this;
    if (!this.#isPrepared) await this.#prepare?.();
    this.#isPrepared = false;
    if (this.scope.isAborted) throw new TaskAbortedError();
    this.passes = 0;
    this.#isEachFinal = undefined;
    this.#streamed = {};
    if (node.hasChildren()) this.#inner = new Set();
    try {
      const output = await watchingWire(this.scope.run.wireWatcherOf(this.path), () => this.#execute());
      // A stream that has no `finish` event leaves its text out of the output.
      for (const [port, text] of Object.entries(this.#streamed)) output[port] ??= text;
      if (isModelAgent(node) && output.stopReason === "max_rounds") throw roundLimitError();
      return node instanceof WhileTask ? endLoop(this.#attempts, node, this.passes, output) : output;
    } finally {
      this.#abortInner();
      this.noteSecrets();
    }
  }

  noteSecrets(): void {
    const { log } = this.scope.run;
    if (!log) return;
    for (const secret of resolvedCredentialsOf(this.node)) log.encoder.secrets.add(secret);
    for (const secret of namedSecretsOf(this.node)) log.namedSecrets.add(secret);
  }

  replay(output: JsonObject, { held = [], isGiven }: StepRecord): void {
    const { node } = this;
    node.runOutputData = output;
    for (const [key, entry, id] of held) void this.scope.run.memory.append(key, entry, id);
    if (!isGiven) (node as Partial<Resumable>).onReplay?.({ ...node.runInputData, ...this.#given }, output);
    for (const { port } of getStreamingPorts(node.outputSchema())) {
      if (typeof output[port] === "string") this.#onText(port, output[port], true);
    }
  }

  errorFor(cause: unknown): StepError {
    const inner = this.#innerError;
    if (inner && inner.cause === cause) return inner;
    // A fallback throws one error for all its alternatives.
    const isFinal = this.#isEachFinal === true && !(cause instanceof TaskTimeoutError);
    return Object.assign(new StepError(this.path, cause, this.node.runInputData.agentUrl), { isFinal });
  }

  held(): StepRecord["held"] {
    return this.#memory?.held;
  }

  /** In the form that Workglow's error handlers expect. */
  wired(cause: unknown): JsonObject {
    const { error } = this.node;
    return { error: error?.message ?? messageOf(cause), errorType: Object(error?.constructor).type ?? "TaskError" };
  }

  #abortInner(): void {
    const open = this.#inner;
    this.#inner = undefined;
    for (const scope of open ?? []) scope.abort();
  }

  #execute(): Promise<JsonObject> {
    const { node, path } = this;
    const { run, memoryKey } = this.scope;
    if (node.hasChildren()) stepsByNode.set(node, this);
    if ("contextMemory" in node) {
      this.#memory = new StepMemory(run.memory, path);
      node.contextMemory = memoryUnder(`${memoryKey}${memoryNameOf(node)}/`, this.#memory);
      if ("logger" in node && run.logger) node.logger = run.logger;
    }
    if ("questionRoute" in node) node.questionRoute = questionRouteOf(node, run);
    const isFunction = node instanceof FunctionTask;
    if (isFunction) node.memory = memoryUnder(`${memoryKey}${memoryNameOf(node)}/`, new StepMemory(run.memory, path));
    const person = connectorFor(node, this.#attempts);
    // A function's steps have their keys and retries, even if nothing is stored.
    const journal = run.log || isFunction ? this.#attempts : undefined;
    if (journal) assignJournal(journal, node);
    const registry = new RunRegistry(run.classes, person, journal);
    const { promise, resolve, reject } = Promise.withResolvers<JsonObject>();
    const unsubscribes = [
      node.subscribe("stream_chunk", (event) => this.#onChunk(event)),
      node.subscribe("progress", (_, message) => message && run.emit({ type: "step-progress", path, node, message })),
      // A node that ignores its signal never returns from a timeout, but this event comes all the same.
      node.subscribe("abort", (error) => error instanceof TaskTimeoutError && reject(error)),
    ];
    // As in Workglow, a graph calls a node's runner, and only a lone task is called by its own `run`.
    const entry = node.parentGraph ? node.runner : node;
    entry.run(this.#given, { registry, resourceScope: run.resourceScope }).then(resolve, reject);
    return promise.finally(() => {
      for (const unsubscribe of unsubscribes) unsubscribe();
    });
  }

  #onChunk(event: StreamEvent): void {
    if (event.type === "text-delta") this.#onText(event.port, event.textDelta, false);
    if (event.type !== "snapshot") return;
    for (const [port, value] of Object.entries(event.data ?? {})) {
      const isStreamed = port in this.#streamed || getPortStreamMode(this.node.outputSchema(), port) !== "none";
      if (typeof value === "string" && isStreamed) this.#onText(port, value, true);
    }
  }

  #onText(port: string, text: string, replaces: boolean): void {
    // An attempt's first text takes the place of whatever an earlier attempt had streamed.
    const isFirst = !(port in this.#streamed);
    this.#streamed[port] = replaces ? text : (this.#streamed[port] ?? "") + text;
    this.scope.run.emit({
      type: "step-text",
      path: this.path,
      node: this.node,
      port,
      text,
      replaces: replaces || isFirst,
    });
  }
}

function roundLimitError(): RunStopError {
  const message =
    "The agent reached its limit of rounds before it had an answer (max_rounds). A new message in this context continues it.";
  return new RunStopError(message, MAX_ROUNDS);
}
