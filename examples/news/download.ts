import { CallerError } from "@workglow/a2a/server";

/** A feed with whole articles in it runs to a megabyte or two. */
const MAX_BYTES = 5 * 1024 * 1024;
const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 15_000;

export interface Download {
  bytes: Uint8Array;
  contentType?: string | undefined;
}

/** A caller must not reach, through us, what only this machine can. So each hop's host and port must be listed. */
function allowed(address: string, base: URL | undefined, hosts: readonly string[]): URL {
  const url = URL.parse(address, base?.href);
  const isPlain = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  if (isPlain && hosts.some((host) => host.toLowerCase() === url.host)) return url;
  const list = hosts.join(", ") || "none yet; whoever runs me can list some in NEWS_HOSTS";
  throw new CallerError(
    `That feed ${base ? "has moved to" : "is on"} a host that is not allowed. Allowed hosts: ${list}.`,
    "host_not_allowed",
  );
}

async function bodyOf(response: Response): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new CallerError("That feed is larger than 5 MiB.", "feed_too_large");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function follow(address: string, hosts: readonly string[], signal: AbortSignal): Promise<Download> {
  let url = allowed(address, undefined, hosts);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await fetch(url, { signal, redirect: "manual" });
    if (response.ok)
      return { bytes: await bodyOf(response), contentType: response.headers.get("content-type") ?? undefined };
    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location)
      throw new CallerError(`The feed's server answered with status ${response.status}.`, "feed_unreachable");
    url = allowed(location, url, hosts);
  }
  throw new CallerError("That feed redirects too many times.", "feed_unreachable");
}

export async function download(address: string, hosts: readonly string[], signal: AbortSignal): Promise<Download> {
  try {
    return await follow(address, hosts, AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
  } catch (error) {
    if (error instanceof CallerError || signal.aborted) throw error;
    throw new CallerError("The feed's server could not be reached, or took too long.", "feed_unreachable");
  }
}
