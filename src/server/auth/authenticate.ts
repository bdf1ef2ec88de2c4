import { hash } from "node:crypto";
import { UnauthenticatedUser, type User } from "@a2a-js/sdk/server";
import type { Logger } from "../../util/logger.ts";
import type { Access } from "./access.ts";
import { forbidden, invalidToken, unauthenticated } from "./errors.ts";

/** Gives the caller for an `Authorization` value, or throws. Only the check of a JWT returns a promise. */
export type Authenticate = (authorization: string | undefined) => User | Promise<User>;

const ANONYMOUS = new UnauthenticatedUser();
const BEARER = /^bearer +/i;

function tokenIn(authorization = ""): string {
  const scheme = BEARER.exec(authorization)?.[0];
  if (scheme) return authorization.slice(scheme.length);
  throw unauthenticated('send the header "Authorization: Bearer <token>"');
}

// Only digests are compared, so the time of a lookup reveals nothing about a token.
function digestOf(token: string): string {
  return hash("sha256", token);
}

/** Finds a token's caller. */
function tokenTable(tokens: Access["tokens"]): (token: string) => User | undefined {
  const users = new Map<string, User>();
  for (const [userName, token] of tokens) {
    const user = Object.freeze({ isAuthenticated: true, userName });
    // A header has no encoding: text past ASCII may arrive as its UTF-8 bytes.
    for (const spelling of [token, Buffer.from(token).toString("latin1")]) users.set(digestOf(spelling), user);
  }
  return (token) => users.get(digestOf(token));
}

export function authenticator(access: Access | undefined, logger: Logger): Authenticate {
  if (!access) return () => ANONYMOUS;
  const { tokens, jwt } = access;
  const callerWith = tokenTable(tokens);
  const verifier = jwt && import("./jwt.ts").then(({ jwtVerifier }) => jwtVerifier(jwt, logger));

  return (authorization) => {
    const token = tokenIn(authorization);
    const user = callerWith(token) ?? verifier?.then((verify) => verify(token));
    if (!user) throw invalidToken("the bearer token is not one that this agent accepts");
    return user;
  };
}

/** Gives the operator for an `Authorization` value. Whoever sends a caller's token is told what is wrong with it. */
export function operatorAuthenticator(operators: Access, callers: Access | undefined, logger: Logger): Authenticate {
  const authenticate = authenticator(operators, logger);
  const callerWith = tokenTable(callers?.tokens ?? new Map());
  return (authorization) => {
    if (callerWith(tokenIn(authorization)))
      throw forbidden("this is a caller's token, and this path takes an operator's");
    return authenticate(authorization);
  };
}
