import { CallerError } from "@workglow/a2a/server";
import { parseFeed } from "feedsmith";
import type { Download } from "./download.ts";

export type Headline = { title: string; link?: string; published?: string };

export interface Feed {
  title: string;
  /** Newest first, where the feed dates them. */
  headlines: Headline[];
}

type Entry = [title: string | undefined, link: string | undefined, date: string | undefined];

/** XML's own order of authority: the byte order mark, the header, the declaration, then UTF-8. */
function charsetOf({ bytes, contentType = "" }: Download): string {
  const [first, second] = bytes;
  if (first === 0xef) return "utf-8";
  if (first === 0xff || second === 0) return "utf-16le";
  if (first === 0xfe || first === 0) return "utf-16be";
  const declaration = new TextDecoder("latin1").decode(bytes.subarray(0, 200));
  return (
    /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? /encoding\s*=\s*["']([\w-]+)/.exec(declaration)?.[1] ?? "utf-8"
  );
}

function textOf(file: Download): string {
  try {
    return new TextDecoder(charsetOf(file), { fatal: true }).decode(file.bytes);
  } catch {
    // What a feed nearly always is, where it is not what it says.
    return new TextDecoder("windows-1252").decode(file.bytes);
  }
}

function entriesOf(text: string): [title: string | undefined, entries: Entry[]] {
  const { format, feed } = parseFeed(text);
  if (format === "atom") {
    const entries = (feed.entries ?? []).map(({ title, links = [], published, updated }): Entry => {
      return [title?.value, links.find(({ rel = "alternate" }) => rel === "alternate")?.href, published ?? updated];
    });
    return [feed.title?.value, entries];
  }
  if (format === "json")
    return [feed.title, (feed.items ?? []).map((item) => [item.title, item.url, item.date_published])];
  const entries = (feed.items ?? []).map((item): Entry => {
    return [
      item.title ?? item.description,
      item.link,
      ("pubDate" in item ? item.pubDate : undefined) ?? item.dc?.dates?.[0],
    ];
  });
  return [feed.title, entries];
}

const oneLine = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 300);

function headlineOf([title = "", link = "", date = ""]: Entry): Headline {
  const time = Date.parse(date);
  return {
    title: oneLine(title),
    ...(/^https?:\/\/\S+$/.test(link) && { link }),
    ...(!Number.isNaN(time) && { published: new Date(time).toISOString() }),
  };
}

export function readFeed(file: Download): Feed {
  try {
    const [title = "Untitled feed", entries] = entriesOf(textOf(file));
    const headlines = entries.map(headlineOf).filter((headline) => headline.title !== "");
    return {
      title: oneLine(title),
      headlines: headlines.sort((a, b) => (b.published ?? "").localeCompare(a.published ?? "")),
    };
  } catch {
    throw new CallerError("That is not a whole RSS or Atom feed.", "not_a_feed");
  }
}
