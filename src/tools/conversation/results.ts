export interface ConversationReply {
  agent_response: string;
  /** `null` where the peer named no context, so there is nothing to continue. */
  conversation_id: string | null;
  /** `completed`, `input_required`, `failed`, … */
  task_state: string;
  note?: string;
}

export interface ConversationFailure {
  error: "invalid_arguments" | "conversation_closed" | "request_failed";
  conversation_id: string | null;
  message: string;
}

export type ConversationResult = ConversationReply | ConversationFailure;

export function failed(error: ConversationFailure["error"], id: string | null, message: string): ConversationFailure {
  return { error, conversation_id: id, message };
}

export function closed(id: string): ConversationFailure {
  return failed("conversation_closed", id, "This conversation has ended. Use new_conversation=true to start another.");
}
