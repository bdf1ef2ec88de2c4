/** Steps share what they did not change, so this many cost little even for a large graph. */
const MAX_UNDO_STEPS = 200;

export interface History<T> {
  past: T[];
  present: T;
  future: T[];
  /** What made the last step. Further changes for the same reason join it, as the letters of a word do. */
  reason?: string;
}

export function startHistory<T>(present: T): History<T> {
  return { past: [], present, future: [] };
}

export function record<T>(history: History<T>, next: T, reason?: string): History<T> {
  if (next === history.present) return history;
  const joins = reason !== undefined && reason === history.reason;
  const past = joins ? history.past : [...history.past, history.present].slice(-MAX_UNDO_STEPS);
  return { past, present: next, future: [], reason };
}

export function undo<T>(history: History<T>): History<T> {
  const present = history.past.at(-1);
  if (present === undefined) return history;
  return { past: history.past.slice(0, -1), present, future: [history.present, ...history.future] };
}

export function redo<T>(history: History<T>): History<T> {
  const [present, ...future] = history.future;
  return present === undefined ? history : { past: [...history.past, history.present], present, future };
}
