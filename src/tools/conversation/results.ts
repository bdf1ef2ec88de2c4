/**
 * What a model reads of an agent's reply.
 *
 * @example const isAsking = ({ task_state }: ConversationReply) => task_state === "input_required";
 */
export interface ConversationReply {
  agent_response: string;
  /** `null` where the peer named no context, so there is nothing to continue. */
  conversation_id: string | null;
  /** `completed`, `input_required`, `failed`, … A bare message counts as `input_required`. */
  task_state: string;
  /** Set if the agent answered under another id. */
  note?: string;
}

/**
 * What a model reads if its message got no reply.
 *
 * @example const mustStartAnew = ({ error }: ConversationFailure) => error === "conversation_closed";
 */
export interface ConversationFailure {
  /** After `request_failed`, the state is unchanged. */
  error: "invalid_arguments" | "conversation_closed" | "request_failed";
  conversation_id: string | null;
  message: string;
}

/**
 * What a conversation tool gives.
 *
 * @example const textOf = (result: ConversationResult) => ("error" in result ? result.message : result.agent_response);
 */
export type ConversationResult = ConversationReply | ConversationFailure;

export function failed(error: ConversationFailure["error"], id: string | null, message: string): ConversationFailure {
  return { error, conversation_id: id, message };
}

export function closed(id: string): ConversationFailure {
  return failed("conversation_closed", id, "This conversation has ended. Use new_conversation=true to start another.");
}
