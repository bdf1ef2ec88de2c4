import { isLoopback } from "../../util/card/interfaces.ts";

function variable(name: string): string {
  return (process.env[name] || process.env[name.toUpperCase()] || "").trim();
}

function withScheme(proxy: string): string {
  return proxy === "" || proxy.includes("://") ? proxy : `http://${proxy}`;
}

/**
 * The `proxyEnv` of an HTTP agent for this URL. As in Bun's `fetch`, a proxy needs no scheme, and a name in `NO_PROXY`
 * covers its subdomains.
 */
export function proxyEnvFor(url: URL): Record<string, string> | undefined {
  if (isLoopback(url)) return undefined;
  const exempt = variable("no_proxy").split(",");
  return {
    http_proxy: withScheme(variable("http_proxy")),
    https_proxy: withScheme(variable("https_proxy")),
    no_proxy: exempt.flatMap((name) => (/^\s*\w/.test(name) ? [name, `.${name.trim()}`] : name)).join(","),
  };
}
