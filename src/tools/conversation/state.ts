import { z } from "zod";
import { ConfigError } from "../../util/errors/index.ts";

/**
 * What a conversation tool remembers of one conversation.
 *
 * @example
 * const open: Conversation[] = Object.values(tool.state.conversations).filter(({ state }) => state === "open");
 */
export interface Conversation {
  /** The task that the next message goes to, where there is one. */
  task_id: string | null;
  /** If the agent's context id is its task id, the conversation closes when that task ends. */
  state: "open" | "closed";
  /** A counter: the highest was used last. */
  last_used: number;
}

/**
 * A conversation tool's memory, as plain JSON. Conversations are keyed by the peer's context id.
 *
 * @example
 * const state: ConversationState = tool.state;
 * const resumed = conversationTool(url, { state });
 */
export interface ConversationState {
  current: string | null;
  conversations: Record<string, Conversation>;
}

/** What one call did to a conversation. */
export interface Change extends Omit<Conversation, "last_used"> {
  id: string;
  becomesCurrent: "always" | "if_none" | "never";
}

/** The change that leaves no conversation current. */
export const LEAVE_CURRENT = null;

// More than a model keeps track of, and little enough to save after each call.
const MAX_CONVERSATIONS = 20;

export const NO_CONVERSATIONS: ConversationState = { current: null, conversations: {} };

const optionalId = z.string().nullish();
const savedState = z.looseObject({
  current: optionalId,
  conversations: z
    .record(
      z.string(),
      z.object({
        task_id: z.string().nullable().default(null),
        state: z.enum(["open", "closed"]).default("open"),
        last_used: z.number().default(0),
      }),
    )
    .optional(),
  task_id: optionalId,
  context_id: optionalId,
});

/** An id is the peer's or the model's text, so it may be `constructor`. */
export function conversationOf(state: ConversationState, id: string): Conversation | undefined {
  return Object.hasOwn(state.conversations, id) ? state.conversations[id] : undefined;
}

export function applyChange(before: ConversationState, change: Change | typeof LEAVE_CURRENT): ConversationState {
  if (change === LEAVE_CURRENT) return { ...before, current: null };
  const { id, task_id, state, becomesCurrent } = change;
  const last_used = Math.max(0, ...Object.values(before.conversations).map((kept) => kept.last_used)) + 1;
  const takesOver = becomesCurrent === "always" || (becomesCurrent === "if_none" && before.current === null);
  const conversations = { ...before.conversations, [id]: { task_id, state, last_used } };
  return tidy({ current: takesOver ? id : before.current, conversations });
}

/** Reads a saved state, or the older `{ task_id, context_id }` of a tool that held one conversation. */
export function loadState(saved: unknown): ConversationState {
  const parsed = savedState.safeParse(saved ?? {});
  if (!parsed.success) throw new ConfigError(`This is not a saved tool.state:\n${z.prettifyError(parsed.error)}`);
  const { current = null, conversations, task_id = null, context_id } = parsed.data;
  if (conversations) return tidy({ current, conversations });
  const id = context_id || task_id;
  return id
    ? applyChange(NO_CONVERSATIONS, { id, task_id, state: "open", becomesCurrent: "always" })
    : NO_CONVERSATIONS;
}

/** Evicts what is over the limit, closed ones first, and keeps `current` on an open one. */
function tidy({ current, conversations }: ConversationState): ConversationState {
  const entries = Object.entries(conversations);
  const evicted = entries
    .toSorted(([, a], [, b]) => Number(a.state === "open") - Number(b.state === "open") || a.last_used - b.last_used)
    .slice(0, Math.max(0, entries.length - MAX_CONVERSATIONS));
  const gone = new Set(evicted);
  const state = { current, conversations: Object.fromEntries(entries.filter((entry) => !gone.has(entry))) };
  return current !== null && conversationOf(state, current)?.state === "open" ? state : { ...state, current: null };
}
