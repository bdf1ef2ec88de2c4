import { VersionNotSupportedError } from "@a2a-js/sdk/errors";
import type { HonoRequest } from "hono";
import { excerpt } from "../../../util/printable.ts";
import type { RequestHeaders } from "../call.ts";
import type { Protocol } from "./protocol.ts";

/** What the protocol takes an absent version to mean. */
export const UNSTATED_VERSION = "0.3";

/** The major and minor version that a request states, in its header or its query. A patch number never counts. */
export function statedVersion(request: HonoRequest, headers: RequestHeaders): string | undefined {
  const stated = headers["a2a-version"] || request.query("A2A-Version") || undefined;
  return stated === undefined || stated.length === 3 ? stated : stated.replace(/^(\d+\.\d+)\.\d+$/, "$1");
}

export function protocolFor(stated: string | undefined, served: readonly Protocol[]): Protocol {
  const version = stated ?? UNSTATED_VERSION;
  for (const protocol of served) if (protocol.version === version) return protocol;

  const versions = served.map((protocol) => protocol.version);
  const problem =
    stated === undefined
      ? `A request with no A2A-Version header speaks version ${version}, which is not supported here.`
      : `A2A-Version "${excerpt(stated, 40)}" is not supported here.`;
  throw new VersionNotSupportedError({
    message: `${problem} Send "A2A-Version: ${versions[0]}".`,
    metadata: { supportedVersions: versions.join(",") },
  });
}
