import { z } from "zod";
import { parseJson } from "../../client/http/body.ts";
import { sendRequest } from "../../client/http/send-request.ts";
import { optionalEnv } from "../../util/env.ts";
import { ConfigError } from "../../util/errors/index.ts";

/** Where one of the platform's services is, and the headers that it takes. */
export interface Service {
  url: string;
  headers: Record<string, string>;
}

// A look-up is one small read, and a tool call waits for it.
const LOOKUP_TIMEOUT_MS = 30_000;

/** A service under `UIPATH_URL`, or at its own override, which bypasses the gateway that would name the tenant. */
export function service(name: "orchestrator" | "agenthub"): Service {
  const token = optionalEnv("UNATTENDED_USER_ACCESS_TOKEN") ?? optionalEnv("UIPATH_ACCESS_TOKEN");
  if (!token) throw new ConfigError("There is no UiPath access token: set UIPATH_ACCESS_TOKEN.");
  // A header error would quote the value.
  if (/[^\x21-\x7e]/.test(token)) throw new ConfigError("The UiPath access token holds a space or a line break.");
  const headers: Record<string, string> = { Authorization: `Bearer ${token}` };

  const override = optionalEnv(`UIPATH_SERVICE_URL_${name.toUpperCase()}`);
  if (!override) return { url: `${tenantUrl()}/${name}_`, headers };
  const tenant = optionalEnv("UIPATH_TENANT_ID");
  const account = optionalEnv("UIPATH_ORGANIZATION_ID");
  if (tenant) headers["x-uipath-internal-tenantid"] = tenant;
  if (account) headers["x-uipath-internal-accountid"] = account;
  return { url: override.replace(/\/+$/, ""), headers };
}

export interface Lookup<T> {
  path: string;
  query: Record<string, string | number>;
  headers?: Record<string, string>;
  shape: z.ZodType<T>;
  signal: AbortSignal | undefined;
}

export async function readOrchestrator<T>({ path, query, headers, shape, signal }: Lookup<T>): Promise<T> {
  const orchestrator = service("orchestrator");
  // OData reads the `+` of URLSearchParams as a plus.
  const search = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  const response = await sendRequest(new URL(`${orchestrator.url}/${path}?${search.join("&")}`), {
    method: "GET",
    headers: { Accept: "application/json", ...orchestrator.headers, ...headers },
    redirect: "manual",
    signal: AbortSignal.any([AbortSignal.timeout(LOOKUP_TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch((cause: unknown) => {
    throw new Error(`UiPath Orchestrator could not be reached for ${path}. Check UIPATH_URL.`, { cause });
  });
  if (!response.ok) {
    response.close();
    const hint = response.status === 401 ? " The access token may have expired." : "";
    throw new Error(`UiPath Orchestrator answered ${path} with HTTP ${response.status}.${hint}`);
  }
  const parsed = shape.safeParse(
    await response
      .toResponse()
      .text()
      .then(parseJson, () => undefined),
  );
  if (parsed.success) return parsed.data;
  throw new Error(`UiPath Orchestrator's answer to ${path} cannot be read: ${z.prettifyError(parsed.error)}`);
}

function tenantUrl(): string {
  const url = optionalEnv("UIPATH_URL");
  if (!url || !URL.canParse(url))
    throw new ConfigError("Set UIPATH_URL to the tenant's URL, such as https://cloud.uipath.com/org/tenant.");
  return url.replace(/\/+$/, "");
}
