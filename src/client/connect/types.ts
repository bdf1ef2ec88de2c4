import type { SkillTypes } from "../../util/defined-agent.ts";
import type { FileValue } from "../../util/file-value.ts";
import type { JsonObject } from "../../util/json.ts";
import type { PeerQuestion } from "../questions/read-question.ts";
import type { ExchangeEvent, RemoteAgentOptions } from "../types.ts";

/**
 * How to reach an agent.
 *
 * @example const options: ConnectOptions = { headers: { Authorization: "Bearer ${REFUNDS_TOKEN}" }, timeout: 10_000 };
 */
export type ConnectOptions = Omit<RemoteAgentOptions, "url" | "runUrl">;

/**
 * The options of one call.
 *
 * @example await refunds.call(order, { messageId: order.id, signal: AbortSignal.timeout(10_000) });
 */
export interface CallOptions {
  /** Stops the call, and cancels the remote task. */
  signal?: AbortSignal | undefined;
  /** An agent that has the send-once extension, as ours do, runs one id once, however often it is sent. */
  messageId?: string | undefined;
}

/**
 * What a stream gives. `output` is always last.
 *
 * @example const textOf = (event: CallEvent<unknown>) => (event.type === "delta" ? event.text : "");
 */
export type CallEvent<Output> = Exclude<ExchangeEvent, { type: "reply" }> | { type: "output"; output: Output };

/**
 * A question and its task: an `InputRequiredError`, or these fields of one, which can be stored as JSON.
 *
 * @example const asked: AskedQuestion = { taskId: error.taskId, contextId: error.contextId, question: error.question };
 */
export interface AskedQuestion {
  taskId: string;
  contextId: string;
  question: PeerQuestion;
}

/**
 * The ports of a skill that has no schemas. `data` and `files` are set only if the agent sent some.
 *
 * @example const poet = connect<DefinedAgent<{ verse: TextSkill }>>(url);
 */
export interface TextSkill {
  input: { prompt: string };
  output: { text: string; data?: JsonObject; files?: FileValue[] };
}

/**
 * Calls one skill. Each method gives the output of a completed task, and throws for anything else.
 *
 * @example const refund: SkillClient<Order, Receipt> = connect<typeof shop>(url).skill("refund");
 */
export interface SkillClient<Input, Output> {
  call(input: Input, options?: CallOptions): Promise<Output>;
  /** The message is sent when the loop begins. Leaving the loop early cancels the remote task. */
  stream(input: Input, options?: CallOptions): AsyncIterable<CallEvent<Output>>;
  /** `content` must fit `question.schema`. Text answers a question that has one field. */
  answer(asked: AskedQuestion, content: JsonObject | string, options?: CallOptions): Promise<Output>;
  /** Tells the agent no. If it has no way to be told, its task is canceled. */
  decline(asked: AskedQuestion, options?: CallOptions): Promise<Output>;
  /**
   * Waits for a task, through any authorization. A timeout or an abort ends the wait, and leaves the task as it is.
   * A timeout throws `AuthRequiredError` if the task is still in that state, and otherwise `AgentTimeoutError`.
   */
  wait(task: { taskId: string }, options?: Pick<CallOptions, "signal">): Promise<Output>;
}

type NamedPorts<Ports> = keyof { [Name in keyof Ports as string extends Name ? never : Name]: Name };

/** A card has no schema for an output that names no port, such as a record, so its fields come as a text skill's do. */
type Received<Output> = [NamedPorts<Output>] extends [never]
  ? JsonObject extends Output
    ? Output
    : { text: string; data?: Output }
  : Output;

type ClientOf<Skill> = Skill extends SkillTypes ? SkillClient<Skill["input"], Received<Skill["output"]>> : never;

type OnlyId<Ids, All = Ids> = Ids extends unknown ? ([All] extends [Ids] ? Ids : never) : never;

/** An agent with several skills has no `call` of its own. The words are for the compiler's message. */
type NoDefault = Record<
  "call" | "stream",
  (input: "This agent has several skills. Choose one with .skill(id)." & { "~never": never }) => never
>;

type DefaultClient<Skills> = [keyof Skills] extends [never]
  ? ClientOf<TextSkill>
  : [OnlyId<keyof Skills>] extends [never]
    ? NoDefault
    : ClientOf<Skills[keyof Skills]>;

/**
 * A connected agent. If it has one skill, it is that skill's client too.
 *
 * @example const refunds: Connection<SkillsOf<typeof agent>> = connect<typeof agent>(url);
 */
export type Connection<Skills> = DefaultClient<Skills> & {
  skill<Id extends keyof Skills & string>(id: Id): ClientOf<Skills[Id]>;
  /** The same agent, with all calls in one context, one at a time. Pass a `contextId` to go on with an earlier one. */
  conversation(contextId?: string): Connection<Skills> & { readonly contextId: string | undefined };
};
