import { z } from "zod";
import { parseAgentUrl, shownUrl } from "../../client/http/agent-url.ts";
import { connect } from "../../client/http/body.ts";
import type { AnswerOptions } from "../../server/runs/answer.ts";
import type { RunOutline, StepFilter, StepList, StepValues } from "../../server/runs/inspect/types.ts";
import type { Run } from "../../server/runs/run-view.ts";
import type { RetryOptions, RunFilter } from "../../server/runs/runs.ts";
import type { LiveServer } from "../../studio/server/runs/run-source.ts";
import { expandEnv, optionalEnv } from "../../util/env.ts";
import type { JsonObject } from "../../util/json.ts";
import type { SavedGraph } from "../../util/saved-graph.ts";
import { SecretMask } from "../../util/secret-mask.ts";
import { UsageError } from "../exit.ts";
import { NoAccessError, refusalOf, silenceOf, TIMEOUT_MS } from "./http-errors.ts";
import type { OperatedRuns } from "./place.ts";

/** `serve` prints the card's URL, and callers know the endpoint. The routes are beside both. */
const BESIDE_ROUTES = /(?:\/a2a)?(?:\/\.well-known\/agent(?:-card)?\.json|\/runs)?\/*$/;

const listed = z.looseObject({ id: z.string(), state: z.string(), questions: z.array(z.looseObject({})) });
const PAGE = z.looseObject({ runs: z.array(listed) });
const RUN = listed.extend({ steps: z.array(z.looseObject({ path: z.string() })), acts: z.array(z.looseObject({})) });
const STEPS = z.looseObject({ steps: RUN.shape.steps, total: z.int() });
const PORTS = z.looseObject({}).optional();
const VALUES = z.object({ input: PORTS, output: PORTS });
const OUTPUTS = z.object({ outputs: z.record(z.string(), z.looseObject({})) });
const GRAPH = z.object({ graph: z.looseObject({}).optional() });
const AGENTS = z.object({ agents: z.array(z.object({ id: z.string(), name: z.string() })) });

function withQuery(url: URL, query: object): URL {
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
  return url;
}

/** A server's `/runs` routes. The server takes an act's `by` from the token. */
export class HttpRuns implements OperatedRuns, LiveServer {
  readonly givesJson = true;
  readonly shownUrl: string;
  readonly #base: URL;
  readonly #token: string;
  readonly #flag: string;

  /** `flag` is the option that gave the URL. */
  constructor(url: string, flag = "--url") {
    this.#flag = flag;
    this.#base = parseAgentUrl(expandEnv(url), flag);
    const path = this.#base.pathname.replace(BESIDE_ROUTES, "");
    this.#base.pathname = `${path}/runs`;
    this.shownUrl = shownUrl(this.#base).replace(/\/runs$/, "");
    this.#token = optionalEnv("A2A_OPERATOR_TOKEN") ?? "";
    // The runtime's error for a bad header would quote it.
    if (!/^[\x21-\x7e]+$/.test(this.#token))
      throw new UsageError(`${flag} needs an operator's token in A2A_OPERATOR_TOKEN, with no spaces in it.`);
  }

  hideToken(hide: (token: string) => void): void {
    hide(this.#token);
  }

  /** A server of one agent lists none, and nor does one agent's own URL. */
  async agents(): ReturnType<LiveServer["agents"]> {
    const url = new URL(this.#base);
    url.pathname = url.pathname.replace(/runs$/, "agents");
    const listed = await this.#request<z.infer<typeof AGENTS>>(url, AGENTS).catch((error) =>
      error instanceof NoAccessError ? { agents: [] } : Promise.reject(error),
    );
    return listed.agents.map(({ id, name }) => ({ id, name }));
  }

  list(filter: RunFilter = {}): ReturnType<OperatedRuns["list"]> {
    return this.#request(withQuery(new URL(this.#base), filter), PAGE);
  }

  outline(id: string): Promise<RunOutline> {
    return this.#request(this.#urlOf(id, "/outline"), RUN);
  }

  steps(id: string, filter: StepFilter = {}): Promise<StepList> {
    return this.#request(withQuery(this.#urlOf(id, "/steps"), filter), STEPS);
  }

  values(id: string, path = ""): Promise<StepValues> {
    return this.#request(withQuery(this.#urlOf(id, "/values"), { path }), VALUES);
  }

  async outputs(id: string): Promise<Record<string, JsonObject>> {
    return (await this.#request<z.infer<typeof OUTPUTS>>(this.#urlOf(id, "/outputs"), OUTPUTS)).outputs;
  }

  async graph(id: string): Promise<SavedGraph | undefined> {
    return (await this.#request<{ graph?: SavedGraph }>(this.#urlOf(id, "/graph"), GRAPH)).graph;
  }

  get(id: string): Promise<Run> {
    return this.#request(this.#urlOf(id), RUN);
  }

  answer(id: string, answer: AnswerOptions): Promise<Run> {
    return this.#request(this.#urlOf(id, "/answer"), RUN, answer);
  }

  retry(id: string, options: RetryOptions = {}): Promise<Run> {
    return this.#request(this.#urlOf(id, "/retry"), RUN, options);
  }

  cancel(id: string): Promise<Run> {
    return this.#request(this.#urlOf(id, "/cancel"), RUN, {});
  }

  #urlOf(id: string, act = ""): URL {
    const url = new URL(this.#base);
    url.pathname += `/${encodeURIComponent(id)}${act}`;
    return url;
  }

  async #request<Result>(url: URL, shape: z.ZodType, body?: object): Promise<Result> {
    const request = {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${this.#token}`, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      // The token stays with the origin that the user named.
      redirect: "manual" as const,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const response = await connect(url, request, undefined).catch((cause) => {
      throw silenceOf(this.shownUrl, cause, body !== undefined);
    });
    const json: unknown = await response
      .toResponse()
      .json()
      .catch(() => undefined);
    if (response.ok && shape.safeParse(json).success) return json as Result;
    throw refusalOf(this.shownUrl, response.status, new SecretMask().add(this.#token).json(json), this.#flag);
  }
}
