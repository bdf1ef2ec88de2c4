export interface ClientErrorFields {
  status?: number | undefined;
  code?: number | undefined;
  cause?: unknown;
}

/**
 * Anything that goes wrong in calling an agent.
 *
 * @example
 * if (error instanceof A2AClientError && error.status === 401) signIn();
 */
export class A2AClientError extends Error {
  override name = "A2AClientError";
  /** The HTTP status, where the peer answered with a failing one. */
  readonly status: number | undefined;
  /** The A2A or JSON-RPC error code, such as -32001, on either binding. */
  readonly code: number | undefined;
  /** The remote task and its context, where the exchange got as far as having them. */
  taskId: string | undefined;
  contextId: string | undefined;
  /** The peer had taken the message when this happened, so sending it again would run it twice. */
  wasAccepted = false;

  constructor(message: string, { status, code, cause }: ClientErrorFields = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = code;
  }

  /** Rewrites the message, in the stack too, which has its own copy of it. */
  mask(rewrite: (text: string) => string): void {
    this.stack = this.stack && rewrite(this.stack);
    this.message = rewrite(this.message);
  }
}
