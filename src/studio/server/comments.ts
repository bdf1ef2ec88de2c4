import { parse, visit } from "jsonc-parser";
import { isJsonObject } from "../../util/json.ts";
import { type Wire, wireId } from "../graph/graph.ts";

type Path = (string | number)[];

/** A comment, or else the place where a field or an item starts. */
interface Mark {
  line: number;
  comment?: string;
  path?: Path;
}

/** A file that is replaced may be broken, and a comment left open would swallow the graph. */
const closed = (comment: string): string => (/^\/\/|^\/\*.*\*\/$/s.test(comment) ? comment : `${comment} */`);

function marksIn(text: string): Mark[] {
  const marks: Mark[] = [];
  const onValue = (line: number, path: Path): void => {
    if (typeof path.at(-1) !== "string") marks.push({ line, path });
  };
  visit(
    text,
    {
      onComment: (offset, length, line) =>
        void marks.push({ line, comment: closed(text.slice(offset, offset + length)) }),
      onObjectProperty: (name, _offset, _length, line, _column, path) =>
        void marks.push({ line, path: [...path(), name] }),
      onObjectBegin: (_offset, _length, line, _column, path) => onValue(line, path()),
      onArrayBegin: (_offset, _length, line, _column, path) => onValue(line, path()),
      onLiteralValue: (_value, _offset, _length, line, _column, path) => onValue(line, path()),
    },
    { allowTrailingComma: true },
  );
  return marks;
}

/** A path in which nodes and wires go by their ids, since their places in a list change. */
function stepsOf(path: Path, root: unknown): string[] {
  let value = root;
  return path.map((step) => {
    value = (value as Record<string | number, unknown> | undefined)?.[step];
    if (typeof step === "string" || !isJsonObject(value)) return String(step);
    return "sourceTaskId" in value ? wireId(value as unknown as Wire) : JSON.stringify([value.id ?? step]);
  });
}

/** A comment speaks of what starts on its own line, or else of what comes next. */
function commentsIn(text: string): { comment: string; path: Path }[] {
  const marks = marksIn(text);
  const firstOnLine = new Map(marks.toReversed().flatMap(({ line, path }) => (path ? [[line, path]] : [])));
  let next: Path = [];
  const found = marks.toReversed().flatMap(({ line, comment, path }) => {
    next = path ?? next;
    return comment === undefined ? [] : [{ comment, path: firstOnLine.get(line) ?? next }];
  });
  return found.toReversed();
}

/**
 * A value as indented JSON, with the comments of the text that it replaces. Each stands above what it spoke of, or
 * where that is gone, above what held it. jsonc-parser's own edits would delete comments with their neighbours.
 */
export function printWithComments(value: unknown, before = ""): string {
  const printed = `${JSON.stringify(value, null, 2)}\n`;
  const comments = commentsIn(before);
  if (comments.length === 0) return printed;

  const lineOf = new Map(marksIn(printed).map(({ line, path = [] }) => [JSON.stringify(stepsOf(path, value)), line]));
  const old: unknown = parse(before, [], { allowTrailingComma: true });
  const byLine = Map.groupBy(comments, ({ path }) => {
    const steps = stepsOf(path, old);
    while (steps.length > 0 && !lineOf.has(JSON.stringify(steps))) steps.pop();
    return lineOf.get(JSON.stringify(steps));
  });
  const lines = printed.split("\n").flatMap((line, index) => {
    const indent = " ".repeat(line.length - line.trimStart().length);
    return [...(byLine.get(index) ?? []).map(({ comment }) => indent + comment.replaceAll("\r\n", "\n")), line];
  });
  return lines.join("\n");
}
