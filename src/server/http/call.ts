import { Extensions } from "@a2a-js/sdk";
import { ServerCallContext, STATE_HEADERS_KEY, type User } from "@a2a-js/sdk/server";
import type { HonoRequest } from "hono";
import { A2A_REQUEST_SIGNAL_KEY } from "../executor/turn.ts";
import type { EventStream } from "../lifecycle/index.ts";

/** A request's headers, by their lower-case names. */
export type RequestHeaders = Readonly<Record<string, string | undefined>>;

/** HTTP/2, and a request made in code, have the host only in the URL. HTTP/1.0 may have none at all. */
export function hostOf(request: HonoRequest, headers: RequestHeaders): string {
  return headers.host ?? URL.parse(request.url)?.host ?? "";
}

export interface CallOptions {
  user: User;
  version: string;
  headers: RequestHeaders;
  signal: AbortSignal;
  address: RequestAddress;
}

/** Where a request arrived: its URL, and the pattern under which the app is mounted. */
export interface RequestAddress {
  url: string;
  mount: string;
}

/** The SDK's call context, with room for what the SDK's transports would otherwise hide from the bindings. */
export class Call extends ServerCallContext {
  readonly address: RequestAddress;
  /** The error as it was thrown. A transport keeps only its text. */
  thrown: unknown;
  /** The lifecycle's own stream. A transport's wrapper cannot be ended while it waits for an event. */
  events: EventStream | undefined;

  constructor({ user, version, headers, signal, address }: CallOptions) {
    super({
      user,
      requestedVersion: version,
      requestedExtensions: Extensions.parseServiceParameter(headers["a2a-extensions"] ?? headers["x-a2a-extensions"]),
      state: new Map<string, unknown>().set(STATE_HEADERS_KEY, headers).set(A2A_REQUEST_SIGNAL_KEY, signal),
    });
    this.address = address;
  }
}
