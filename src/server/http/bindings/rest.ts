import { A2A_CONTENT_TYPE } from "@a2a-js/sdk";
import type { Context } from "hono";
import { isJsonObject, type JsonObject } from "../../../util/json.ts";
import type { RequestAddress } from "../../operations/call.ts";
import { RejectedRequest } from "../../operations/errors.ts";
import type { OperationName } from "../../operations/table.ts";
import { splitAtMount } from "../mount.ts";
import type { HttpBinding } from "./binding.ts";

interface Resource {
  /** The named groups are params. Hono's own patterns cannot tell `{id}:cancel` from `{id}`. */
  path: RegExp;
  operations: Record<string, OperationName>;
}

const RESOURCES: Resource[] = [
  { path: /^message:send$/, operations: { POST: "SendMessage" } },
  { path: /^message:stream$/, operations: { POST: "SendStreamingMessage" } },
  { path: /^tasks$/, operations: { GET: "ListTasks" } },
  { path: /^tasks\/(?<id>[^/]+):cancel$/, operations: { POST: "CancelTask" } },
  // The specification's text says POST, and its protobuf definition says GET.
  { path: /^tasks\/(?<id>[^/]+):subscribe$/, operations: { POST: "SubscribeToTask", GET: "SubscribeToTask" } },
  { path: /^tasks\/(?<id>[^/]+)$/, operations: { GET: "GetTask" } },
  {
    path: /^tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs$/,
    operations: { POST: "CreateTaskPushNotificationConfig", GET: "ListTaskPushNotificationConfigs" },
  },
  {
    path: /^tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs\/(?<id>[^/]+)$/,
    operations: { GET: "GetTaskPushNotificationConfig", DELETE: "DeleteTaskPushNotificationConfig" },
  },
  { path: /^extendedAgentCard$/, operations: { GET: "GetExtendedAgentCard" } },
];

/** The routes, under the endpoint's path, that lead to this binding: one for each length that a resource's path has. */
export const REST_ROUTES = ["/:a2a1", "/:a2a1/:a2a2", "/:a2a1/:a2a2/:a2a3", "/:a2a1/:a2a2/:a2a3/:a2a4"];

/** Comes before one of those, where the path names a tenant. */
export const TENANT_ROUTE = "/:a2aTenant";

/** The path after the endpoint's. It stays encoded, so that an id may hold a slash. */
function resourcePath(address: RequestAddress): string {
  const length = address.route.replace(TENANT_ROUTE, "").split(":").length - 1;
  return splitAtMount(address).own.slice(-length).join("/");
}

function resourceAt(path: string): Resource | undefined {
  return RESOURCES.find((resource) => resource.path.test(path));
}

/** Any other path is left to the app that this one is mounted in. */
export function isRestRequest(c: Context, route: string): boolean {
  return resourceAt(resourcePath({ url: c.req.url, route })) !== undefined;
}

function pathParams({ path: pattern }: Resource, path: string): JsonObject {
  const groups = Object.entries(pattern.exec(path)?.groups ?? {});
  try {
    return Object.fromEntries(groups.map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    throw new RejectedRequest("INVALID_PARAMS", "Invalid params: an id in the path is not valid percent-encoding.");
  }
}

function queryParams(c: Context): JsonObject {
  const given = Object.entries(c.req.query()).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const isFlag = (name: string, value: string): boolean =>
    /^include_?artifacts$/i.test(name) && /^(true|false)$/i.test(value);
  return Object.fromEntries(
    given.map(([name, value]) => [name, isFlag(name, value) ? value.toLowerCase() === "true" : value]),
  );
}

/** HTTP+JSON: the path and the method name the operation, and the body or the query has its params. */
export const rest: HttpBinding = {
  name: "HTTP+JSON",
  contentType: A2A_CONTENT_TYPE,
  read(c, body = {}, address) {
    const path = resourcePath(address);
    const resource = resourceAt(path);
    const method = resource?.operations[c.req.method];
    if (!resource || !method) {
      const allow = Object.keys(resource?.operations ?? {}).join(", ");
      throw new RejectedRequest("METHOD_NOT_ALLOWED", `This path takes ${allow}.`, { headers: { allow } });
    }
    if (!isJsonObject(body))
      throw new RejectedRequest("INVALID_REQUEST", "Invalid request: the body must be a JSON object.");
    const given = c.req.method === "POST" ? body : queryParams(c);
    const tenant = address.route.includes(TENANT_ROUTE) ? c.req.param("a2aTenant") : undefined;
    if (tenant && given.tenant && given.tenant !== tenant)
      throw new RejectedRequest("INVALID_PARAMS", "Invalid params: tenant is not the one that the path names.");
    return { method, params: { ...given, ...pathParams(resource, path), ...(tenant && { tenant }) } };
  },
  result: (result) => result,
  error: ({ body }) => ({ error: body }),
  statusOf: ({ body }) => body.code,
};
