import { readFile } from "node:fs/promises";
import { type A2AServerHandle, startA2AHttpServer } from "@workglow/a2a/server";
import { parseDescriptor, parseJsonc } from "@workglow/a2a/util";
import "./currency/currency-task.ts";
import "./news/news-task.ts";

export interface ExampleAgents {
  currency: A2AServerHandle;
  news: A2AServerHandle;
  close(): Promise<void>;
}

/** Serves one of the examples on a free port of this machine. */
export async function serveExample(name: "currency" | "news", token: string | null = null): Promise<A2AServerHandle> {
  const file = await readFile(new URL(`${name}/agent.json`, import.meta.url));
  return startA2AHttpServer({ port: 0, host: "127.0.0.1", token, descriptor: parseDescriptor(parseJsonc(file)) });
}

export async function startExampleAgents(): Promise<ExampleAgents> {
  const [currency, news] = await Promise.all([serveExample("currency"), serveExample("news")]);
  return { currency, news, close: async () => void (await Promise.all([currency.close(), news.close()])) };
}
