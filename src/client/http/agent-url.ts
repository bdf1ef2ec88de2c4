import { isLoopback } from "../../util/card/interfaces.ts";
import { ConfigError } from "../../util/errors/index.ts";
import { excerpt } from "../../util/printable.ts";

/** A URL as people paste it: with spaces or brackets around it, or with no scheme. */
export function parseAgentUrl(written: string, what: string): URL {
  const text = written.trim().replace(/^[<"'](.*)[>"']$/, "$1");
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text);
  const url = text.startsWith("/") ? null : URL.parse(hasScheme ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    const shown = excerpt(text.replace(/\?.*|[^/]*@/gs, ""), 100);
    throw new ConfigError(`${what} must be an http or https URL, such as https://agents.example/desk, not "${shown}".`);
  }
  if (!hasScheme && url.port === "" && !isLoopback(url)) url.protocol = "https:";
  // Setting a part parses the whole URL again.
  if (text.includes("#")) url.hash = "";
  return url;
}

/** A URL for an error or a log: a query or password may hold a key. */
export function shownUrl(url: URL | string): string {
  const { origin, pathname } = new URL(url);
  return excerpt(`${origin}${pathname}`, 200);
}
