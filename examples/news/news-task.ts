import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type IExecuteContext, Task, type TaskConfig, TaskConfigSchema, TaskRegistry } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { type Download, download } from "./download.ts";
import { type Headline, readFeed } from "./feed.ts";

type Input = { prompt?: string; feedUrl?: string; limit?: number };
type Output = { text: string; headlines: Headline[] };
type Config = TaskConfig & { feed?: string; allowedHosts?: string[] };

const DEFAULT_LIMIT = 5;

/** The words after "about", each of which a headline must have. */
function topicOf(prompt: string): string[] {
  const words =
    /\babout\s(.*)/is
      .exec(prompt)?.[1]
      ?.toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !["the", "a", "an", "today", "please"].includes(word));
}

/** Reads the newest headlines of the host's feed, or of one that the caller names on an allowed host. */
export class NewsTask extends Task<Input, Output, Config> {
  static override type = "NewsTask";
  static override category = "Examples";
  static override title = "News";
  static override description = "Reads the latest headlines from an RSS or Atom feed";
  static override cacheable = false;

  static override configSchema(): DataPortSchema {
    return {
      ...TaskConfigSchema,
      properties: {
        ...TaskConfigSchema.properties,
        feed: { type: "string", description: "The host's own feed: a URL, or a path from this task's folder" },
        allowedHosts: {
          type: "array",
          items: { type: "string" },
          description: "Where a caller's feed may be, as host or host:port. NEWS_HOSTS adds more",
        },
      },
    };
  }

  static override inputSchema(): DataPortSchema {
    return {
      type: "object",
      properties: {
        prompt: { type: "string", description: 'The request in words; "about …" names a topic' },
        feedUrl: { type: "string", description: "The feed's URL. Without one, the host's own feed is read" },
        limit: { type: "integer", minimum: 1, maximum: 50 },
      },
      additionalProperties: false,
    };
  }

  static override outputSchema(): DataPortSchema {
    const text = { type: "string" } as const;
    const headline = {
      type: "object",
      properties: { title: text, link: text, published: text },
      required: ["title"],
    } as const;
    return {
      type: "object",
      properties: { text, headlines: { type: "array", items: headline } },
      required: ["text", "headlines"],
      additionalProperties: false,
    };
  }

  override async execute(
    { prompt = "", feedUrl = "", limit = DEFAULT_LIMIT }: Input,
    { signal }: IExecuteContext,
  ): Promise<Output> {
    const feed = readFeed(await this.#load(feedUrl, signal));
    const topic = topicOf(prompt);
    const headlines = feed.headlines
      .filter(({ title }) => topic.every((word) => title.toLowerCase().includes(word)))
      .slice(0, limit);
    const about = topic.length > 0 ? ` about ${topic.join(" ")}` : "";
    const lines = headlines.map(({ title, link }, index) => `${index + 1}. ${title}${link ? ` <${link}>` : ""}`);
    const text =
      lines.length > 0
        ? [`${feed.title}${about && `,${about}`}:`, ...lines].join("\n")
        : `${feed.title} has no headlines${about}.`;
    return { text, headlines };
  }

  async #load(feedUrl: string, signal: AbortSignal): Promise<Download> {
    const { feed = "sample.xml" } = this.config;
    const allowedHosts = [...(this.config.allowedHosts ?? []), ...(process.env.NEWS_HOSTS?.match(/[^\s,]+/g) ?? [])];
    // A person may answer in a sentence: "try https://example.com/rss, please".
    const named = /https?:\/\/[^\s<>"]*[^\s<>".,!?)]/.exec(feedUrl)?.[0] ?? feedUrl.trim();
    if (!/^(default)?$/i.test(named)) return download(named, allowedHosts, signal);
    if (/^https?:/.test(feed)) return download(feed, [new URL(feed).host, ...allowedHosts], signal);
    return { bytes: await readFile(resolve(import.meta.dirname, feed)) };
  }
}

TaskRegistry.registerTask(NewsTask);
