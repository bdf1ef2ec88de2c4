import type { JSONWebKeySet } from "jose";
import { z } from "zod";
import { expandEnv } from "../../util/env.ts";
import { ConfigError } from "../../util/errors/index.ts";

/**
 * How to check callers' JWTs. A token always needs `exp` and `sub`. One that lacks a scope or a claim gets a 403.
 *
 * @example const jwt: JwtOptions = { jwks: "https://id.example/jwks", issuer: "https://id.example", audience: "desk" };
 */
export interface JwtOptions {
  /** The issuer's public keys, or the URL where it publishes them. */
  jwks: string | URL | JSONWebKeySet;
  issuer: string | string[];
  audience: string | string[];
  /** The `typ` that a token's header must have, such as `"at+jwt"`. */
  typ?: string;
  /** Scopes that a token must have, all of them, in `scope` or `scp`. */
  scopes?: readonly string[];
  /** Claims that a token must have. Each must equal the value, or be a list that holds it. */
  claims?: Record<string, string | number | boolean>;
  /** A token with this scope is an operator's, and no caller's. It needs `claims`, but not `scopes`. */
  operatorScope?: string;
}

export interface AccessOptions {
  /**
   * The bearer token that callers must send. In any token, `${NAME}` reads the environment. `null` serves anyone, and
   * is refused on a wildcard bind. `ListTasks` then lists only a named context.
   */
  token?: string | null;
  /** A token for each caller, by name. A caller sees only its own tasks, and keeps them if its token changes. */
  tokens?: Record<string, string>;
  /** Accepts JWTs. Each subject is a caller. */
  jwt?: JwtOptions;
  /** A token for each operator, by name. An operator can see, answer, retry and cancel every run, under `/runs`. */
  operators?: Record<string, string>;
}

export interface JwtSettings extends JwtOptions {
  jwks: URL | JSONWebKeySet;
}

/** Who may call, or who may operate. */
export interface Access {
  /** Each token, by its holder's name. */
  tokens: ReadonlyMap<string, string>;
  jwt: JwtSettings | undefined;
}

/** Keeps a JWT's subject apart from a token holder of the same name. */
export const JWT_CALLER_PREFIX = "jwt:";

/** In a run's `acts`, whoever has answered by a question's link. */
export const LINK_HOLDER = "link";

/** The name of the caller that holds `token`. */
const DEFAULT_CALLER = "default";

// Trimmed, because a token read from a file ends in a newline, and a header never does.
const token = z
  .string()
  .transform((text) => expandEnv(text).trim())
  .pipe(
    z
      .string()
      .min(1)
      .regex(/^\P{Cc}*$/u, "has a control character, which no header can carry. Remove it."),
  );

const names = z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]);

const scope = z.string().regex(/^[!#-[\]-~]+$/, "is not one scope. Give each its own item, with no space or quote.");

const jwksUrl = z.union([z.instanceof(URL), z.url({ protocol: /^https?$/ })]).transform((url) => new URL(url));
const keySet = z.object({ keys: z.array(z.looseObject({ kty: z.string() })).min(1) });

export const ACCESS_FIELDS = {
  token: token.nullish(),
  tokens: z.record(z.string().min(1), token).optional(),
  operators: z.record(z.string().min(1).max(200), token).optional(),
  jwt: z
    .strictObject({
      jwks: z.union([jwksUrl, keySet], { error: "is neither a URL nor a key set, { keys: [...] }." }),
      issuer: names,
      audience: names,
      typ: z.string().min(1).optional(),
      scopes: z.array(scope).optional(),
      claims: z.record(z.string().min(1), z.union([z.string(), z.number(), z.boolean()])).optional(),
      operatorScope: scope.optional(),
    })
    .optional(),
};

function checkHolders(role: "callers" | "operators", given: [name: string, token: string][]): void {
  const holders = new Map<string, string>();
  for (const [name, token] of given) {
    const other = holders.get(token);
    if (other) throw new ConfigError(`The ${role} "${other}" and "${name}" have the same token. Give each its own.`);
    if (name.startsWith(JWT_CALLER_PREFIX)) {
      throw new ConfigError(`Names that start with "${JWT_CALLER_PREFIX}" are kept for JWTs. Rename "${name}".`);
    }
    holders.set(token, name);
  }
}

/** Undefined if anyone may call. That takes `token: null`, so an unset variable never opens a server. */
export function accessOf({ token, tokens, jwt }: AccessOptions & { jwt?: JwtSettings }): Access | undefined {
  if (token === null && !tokens && !jwt) return undefined;
  const callers = Object.entries(tokens ?? {});
  if (token && tokens?.[DEFAULT_CALLER]) {
    throw new ConfigError(
      `The holder of \`token\` is named "${DEFAULT_CALLER}". Give the one in \`tokens\` another name.`,
    );
  }
  if (token) callers.push([DEFAULT_CALLER, token]);
  if (callers.length === 0 && !jwt) {
    throw new ConfigError("Nobody could call this agent. Set `token`, `tokens` or `jwt`, or `token: null` for anyone.");
  }
  checkHolders("callers", callers);
  return { tokens: new Map(callers), jwt };
}

/** Undefined if there are no operators. */
export function operatorAccessOf(given: AccessOptions["operators"], callers: Access | undefined): Access | undefined {
  const operators = Object.entries(given ?? {});
  checkHolders("operators", operators);
  if (given?.[LINK_HOLDER])
    throw new ConfigError(`The name "${LINK_HOLDER}" is kept for answers by a link. Rename that operator.`);
  for (const [caller, token] of callers?.tokens ?? []) {
    const [operator] = operators.find((each) => each[1] === token) ?? [];
    if (operator === undefined) continue;
    throw new ConfigError(
      `The caller "${caller}" and the operator "${operator}" have the same token, so a caller could approve its own request. Give each its own.`,
    );
  }
  const { operatorScope, scopes } = callers?.jwt ?? {};
  if (operatorScope && scopes?.includes(operatorScope)) {
    throw new ConfigError(`The scope "${operatorScope}" is for operators. Remove it from \`jwt.scopes\`.`);
  }
  const jwt =
    callers?.jwt && operatorScope ? { ...callers.jwt, scopes: [operatorScope], operatorScope: undefined } : undefined;
  return operators.length > 0 || jwt ? { tokens: new Map(operators), jwt } : undefined;
}
