import { hostname as machineName } from "node:os";
import { excerpt } from "../../../util/printable.ts";
import { isAddress, isWildcard, urlHostname } from "../../address.ts";
import { RejectedRequest } from "../../operations/errors.ts";
import type { ServerSettings } from "../../settings.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

// A name or an address and perhaps a port, with nothing that could change the meaning of a URL built from it.
const HOST_HEADER = /^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i;

/**
 * Rejects a request for another host. This stops DNS rebinding, in which a web page reaches a private server by
 * making its own name resolve to the server's address.
 */
export function hostGuard({ host, publicUrl, allowedHosts }: ServerSettings): (header: string) => void {
  const everyInterface = isWildcard(host);
  const allowed = new Set([...LOOPBACK, ...allowedHosts]);
  allowed.add(everyInterface ? machineName().toLowerCase() : (urlHostname(host) ?? host));
  if (publicUrl) allowed.add(new URL(publicUrl).hostname);
  const suffixes = allowedHosts.filter((name) => name.startsWith("*")).map((name) => name.slice(1));

  function isAllowed(header: string): boolean {
    const name = HOST_HEADER.test(header) ? URL.parse(`http://${header}`)?.hostname.replace(/\.$/, "") : undefined;
    if (name === undefined) return false;
    if (allowed.has(name) || allowed.has(header.toLowerCase())) return true;
    // An address cannot be rebound, and a server on every interface may be reached through any.
    return (everyInterface && isAddress(name)) || suffixes.some((suffix) => name.endsWith(suffix));
  }

  return (header) => {
    if (!isAllowed(header)) {
      const problem = `This server does not answer to the Host "${excerpt(header, 100)}".`;
      const advice = "Its operator can add the name to allowedHosts, or set publicUrl.";
      throw new RejectedRequest("PERMISSION_DENIED", `${problem} ${advice}`);
    }
  };
}
