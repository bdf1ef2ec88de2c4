// Controls other than tab and newline, and the marks that reorder text.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Someone else's text, with nothing left in it that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "");
}

/** Someone else's text as one short line, for an error or a log. */
export function excerpt(text: string, limit = 300): string {
  const line = printable(text.slice(0, limit * 4).replace(/\s+/g, " ")).trim();
  return line.length > limit || text.length > limit * 4 ? `${line.slice(0, limit).toWellFormed()}…` : line;
}
