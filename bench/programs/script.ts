// What the load and the servers agree on.

export const TOKEN = "a-token-for-the-benchmark";

/** A few words, as a model writes at a time. */
export function chunkText(index: number): string {
  return `chunk number ${String(index).padStart(6, "0")} `;
}

/** The prompt for a turn that starts work and never ends. */
export const HOLD = "/hold";

/** The prompt for an answer in chunks: all at once, or with a pause in milliseconds after each. */
export function chunksPrompt(count: number, pause = 0): string {
  return `/chunks ${count} ${pause}`;
}

export function readChunksPrompt(prompt: string): { count: number; pause: number } | undefined {
  if (!prompt.startsWith("/chunks ")) return undefined;
  const [, count = 0, pause = 0] = prompt.split(" ").map(Number);
  return { count, pause };
}
