import * as oauth from "oauth4webapi";
import { AgentConnectionError } from "../../util/errors/index.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { MAX_ERROR_BYTES } from "../limits.ts";
import type { Fetch, OAuthClientCredentials } from "../types.ts";
import { shownUrl } from "./agent-url.ts";
import { connect, parseJson, readStart } from "./body.ts";
import { FetchResponse } from "./http-response.ts";

export interface TokenResponse {
  status: number;
  body: JsonObject;
}

/** The library's own Basic form also escapes `-`, `_` and `.`, which many servers do not unescape. */
export function basicCredentials({ clientId, clientSecret }: OAuthClientCredentials): string {
  return btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
}

async function post(
  grant: OAuthClientCredentials,
  authenticate: oauth.ClientAuth,
  signal: AbortSignal,
  fetch: Fetch | undefined,
): Promise<TokenResponse> {
  const { tokenUrl, clientId, scope, audience } = grant;
  const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const parameters = { grant_type: "client_credentials", ...(scope && { scope }), ...(audience && { audience }) };
  // The library follows no redirect, which would take the secret to a URL that the host did not write.
  const response = await oauth
    .clientCredentialsGrantRequest(server, { client_id: clientId }, authenticate, parameters, {
      // The host chose the scheme, as it did for the agent.
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: async (url, init) =>
        (await connect(new URL(url), { ...init, body: String(init.body), signal }, fetch)).toResponse(),
    })
    .catch((error) => {
      if (error instanceof AgentConnectionError)
        error.message = `The OAuth token endpoint ${shownUrl(tokenUrl)} could not be reached.`;
      throw error;
    });
  // The library's reader has no size cap. It also rejects real tokens, such as one with no `token_type`.
  const body = parseJson(await readStart(new FetchResponse(response, tokenUrl), MAX_ERROR_BYTES));
  return { status: response.status, body: isJsonObject(body) ? body : {} };
}

/** The response to each try. RFC 6749 has every server take the secret in a header, yet some take it only in the body. */
export async function requestToken(
  grant: OAuthClientCredentials,
  signal: AbortSignal,
  fetch: Fetch | undefined,
): Promise<TokenResponse[]> {
  const inHeader: oauth.ClientAuth = (_server, _client, _body, headers) =>
    headers.set("authorization", `Basic ${basicCredentials(grant)}`);
  const first = await post(grant, inHeader, signal, fetch);
  if (first.status !== 400 && first.status !== 401) return [first];
  const inBody = grant.clientSecret ? oauth.ClientSecretPost(grant.clientSecret) : oauth.None();
  return [first, await post(grant, inBody, signal, fetch)];
}
