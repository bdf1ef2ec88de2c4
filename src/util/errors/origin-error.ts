import { A2AClientError } from "./client-error.ts";

/** A card, redirect, wire or run input would have taken credentials to another origin. They were not sent there. */
export class CredentialOriginError extends A2AClientError {
  override name = "CredentialOriginError";
}
