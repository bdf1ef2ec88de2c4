import type { Reply } from "../client/types.ts";

/** A reply for a reader who takes only text: its words, then its data as JSON, then a line for each file. */
export function answerText({ text, data, files }: Pick<Reply, "text" | "data" | "files">): string {
  const json = Object.keys(data).length > 0 ? JSON.stringify(data) : "";
  const fileLines = files.map(
    ({ name, mediaType, url }) => `[${["file", name, mediaType, url].filter(Boolean).join(" ")}]`,
  );
  return [text, json, ...fileLines].filter(Boolean).join("\n");
}
