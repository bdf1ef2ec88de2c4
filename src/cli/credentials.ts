import { UsageError } from "./exit.ts";

/** The headers for a call: each `--header`, and `A2A_TOKEN` as the bearer token unless one of them is `Authorization`. */
export function headersFor(lines: readonly string[] = []): Record<string, string> {
  const headers = lines.map((line) => {
    const [, name, value = ""] = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*(.*)$/.exec(line.trim()) ?? [];
    // The line is not shown: it may be a bare secret.
    if (!name) throw new UsageError("A --header must read 'Name: value'.");
    return [name, value] as const;
  });
  const hasOwn = headers.some(([name]) => name.toLowerCase() === "authorization");
  return {
    ...(process.env.A2A_TOKEN && !hasOwn && { Authorization: "Bearer ${A2A_TOKEN}" }),
    ...Object.fromEntries(headers),
  };
}
