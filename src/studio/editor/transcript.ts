import type { ChatEvent } from "../../chat/index.ts";
import type { FileValue } from "../../util/file-value.ts";
import type { JsonObject } from "../../util/json.ts";

/** One message of the chat, and what came of it. */
export interface Turn {
  said: string;
  /** Who answers. */
  speaker?: string;
  why?: string;
  notices: string[];
  progress?: string;
  text: string;
  data?: JsonObject;
  files?: FileValue[];
  /** The agent asked something, and the next message is the answer. */
  waiting?: boolean;
  error?: string;
  over: boolean;
}

export function newTurn(said: string): Turn {
  return { said, notices: [], text: "", over: false };
}

export function applyChatEvent(turn: Turn, event: ChatEvent): Turn {
  switch (event.type) {
    case "notice":
      return { ...turn, notices: [...turn.notices, event.text] };
    case "route":
      return { ...turn, speaker: event.agent ?? "Model", why: event.text };
    case "delta":
      return { ...turn, text: turn.text + event.text };
    case "replace":
      return { ...turn, text: event.text };
    case "progress":
      return { ...turn, progress: event.text };
    case "answer":
      return { ...turn, text: event.text, data: event.data, files: event.files, waiting: event.waiting };
    case "error":
      return { ...turn, error: event.message };
    case "end":
      return { ...turn, over: true };
    default:
      return turn;
  }
}
