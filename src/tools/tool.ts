import type { ModelMessage } from "ai";
import type { ContextMemory } from "../util/context-memory.ts";
import { isJsonObject, type JsonObject } from "../util/json.ts";
import { messageOf } from "../util/message-of.ts";
import type { PersonRequest, PersonResponse, StepJournal } from "../util/step-journal.ts";
import type { Elicit } from "./mcp/question.ts";
import { throwIfInterrupted } from "./steps.ts";

/**
 * What the host lends a tool for one call. A tool that wraps another passes it on.
 *
 * @example const context: ToolContext = { signal: AbortSignal.timeout(10_000) };
 */
export interface ToolContext {
  signal?: AbortSignal | undefined;
  /** In a served agent, what is kept for the caller's context. */
  memory?: ContextMemory | undefined;
  /** Set if a model made the call: its id for it, and the messages that it had been sent. */
  call?: { toolCallId: string; messages: ModelMessage[] } | undefined;
  /** In a journaled run, names this call. It is the same on every attempt, so it serves as an idempotency key. */
  key?: string | undefined;
  /** @internal Only for this package's own tools. */
  journal?: StepJournal | undefined;
  /** @internal An MCP tool's way to a person. */
  elicit?: Elicit | undefined;
  /** @internal A conversation tool's way to a person, in a run with no journal. */
  askPerson?: ((request: PersonRequest, signal: AbortSignal) => Promise<PersonResponse>) | undefined;
}

/**
 * Something a model can call.
 *
 * @example
 * const now: Tool = { name: "now", description: "The time", execute: () => new Date().toISOString() };
 */
export interface Tool<Result = unknown> {
  readonly name: string;
  readonly description?: string;
  /** A JSON Schema, or a Standard Schema that converts to one, such as zod's. None means no arguments. */
  readonly inputSchema?: object;
  /** A person is asked before each call that a model makes. */
  readonly requiresApproval?: boolean;
  /** A call that was under way at a crash may run again. Otherwise its run fails as `interrupted`. */
  readonly idempotent?: boolean;
  /** `"a2a"` for a remote agent, `"mcp"` for an MCP server, and `"task"` for a registered task. */
  readonly source?: string;
  execute(args: JsonObject, context?: ToolContext): Result | Promise<Result>;
}

/**
 * How a call went. `output` is what the model reads.
 *
 * @example const { output, isError }: ToolResult = await toolkit.execute("desk", { message: "hello" });
 */
export interface ToolResult {
  output: string;
  isError: boolean;
  /** For an agent's skill, `state` is its task's state, such as `input_required`, or else `timeout` or `error`. */
  metadata: JsonObject;
}

/** Runs a tool whose arguments are already checked. Whatever happens comes back as a result, but for an interrupted step. */
export async function runTool(tool: Tool, args: JsonObject, context: ToolContext): Promise<ToolResult> {
  try {
    const value = await tool.execute(args, context);
    if (isResult(value)) return { output: value.output, isError: value.isError, metadata: value.metadata ?? {} };
    const output = typeof value === "string" ? value : JSON.stringify(value ?? null);
    return { output, isError: tool.source === "a2a" && reportsFailure(value), metadata: {} };
  } catch (error) {
    throwIfInterrupted(error);
    return failure(messageOf(error));
  }
}

// About 25,000 tokens: a long document, and still a small part of a hosted model's window.
const DEFAULT_MAX_OUTPUT = 100_000;

/** The start of a result that is too long for a model, with a note that says so. */
export function clipOutput(output: string, limit = DEFAULT_MAX_OUTPUT): string {
  if (output.length <= limit) return output;
  const note = `[Cut: these are the first ${limit} of ${output.length} characters. Ask for less to see the rest.]`;
  return `${output.slice(0, limit).toWellFormed()}\n${note}`;
}

export function failure(output: string, metadata: JsonObject = {}): ToolResult {
  return { output, isError: true, metadata };
}

/** `TASK_STATE_INPUT_REQUIRED` as a model reads it: `input_required`. */
export function shortState(taskState: string): string {
  return taskState.replace("TASK_STATE_", "").toLowerCase();
}

export function isFailedState(state: unknown): boolean {
  return state === "failed" || state === "rejected" || state === "canceled";
}

function isResult(value: unknown): value is Omit<ToolResult, "metadata"> & Partial<ToolResult> {
  return isJsonObject(value) && typeof value.output === "string" && typeof value.isError === "boolean";
}

function reportsFailure(value: unknown): boolean {
  return isJsonObject(value) && (value.error !== undefined || isFailedState(value.task_state));
}
