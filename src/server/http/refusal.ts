import { A2A_ERROR_CODE, A2AError } from "@a2a-js/sdk/errors";

/** JSON-RPC leaves this code to the server, and A2A has none of its own for "who are you?". */
const ACCESS_DENIED = -32000;

const KINDS = {
  parse: { status: 400, code: A2A_ERROR_CODE.PARSE_ERROR, reason: "JSON_PARSE" },
  request: { status: 400, code: A2A_ERROR_CODE.INVALID_REQUEST, reason: "INVALID_REQUEST" },
  params: { status: 400, code: A2A_ERROR_CODE.INVALID_PARAMS, reason: "INVALID_PARAMS" },
  mediaType: { status: 400, code: A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED, reason: "CONTENT_TYPE_NOT_SUPPORTED" },
  unauthenticated: { status: 401, code: ACCESS_DENIED, reason: "UNAUTHENTICATED" },
  forbidden: { status: 403, code: ACCESS_DENIED, reason: "PERMISSION_DENIED" },
  method: { status: 404, code: A2A_ERROR_CODE.METHOD_NOT_FOUND, reason: "METHOD_NOT_FOUND" },
  verb: { status: 405, code: A2A_ERROR_CODE.INVALID_REQUEST, reason: "METHOD_NOT_ALLOWED" },
  tooLarge: { status: 413, code: A2A_ERROR_CODE.INVALID_REQUEST, reason: "BODY_TOO_LARGE" },
} as const;

export type RefusalKind = keyof typeof KINDS;

export type RpcId = string | number | null;

export interface RefusalExtras {
  headers?: Record<string, string>;
  /** The JSON-RPC id, where a malformed request has a readable one. */
  id?: RpcId;
  violations?: { field: string; description: string }[];
}

/** A request that is turned away before it reaches the lifecycle. The message is for the caller. */
export class Refusal extends A2AError {
  override readonly reason: string;
  readonly kind: RefusalKind;
  readonly status: number;
  readonly code: number;
  readonly extras: RefusalExtras;

  constructor(kind: RefusalKind, message: string, extras: RefusalExtras = {}) {
    super(message);
    this.kind = kind;
    this.status = KINDS[kind].status;
    this.code = KINDS[kind].code;
    this.reason = KINDS[kind].reason;
    this.extras = extras;
  }
}
