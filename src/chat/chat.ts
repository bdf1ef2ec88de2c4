import { globalServiceRegistry, type ServiceRegistry } from "@workglow/util";
import type { PeerAnswer } from "../client/types.ts";
import type { AnyTools } from "../tasks/agent/ports.ts";
import type { ToolEntry } from "../tasks/agent/tool-entries.ts";
import { planTools } from "../tasks/agent/tool-entries.ts";
import { distinctAgents } from "../tasks/router/candidates.ts";
import { dropQuestion, hasOpenQuestion } from "../tasks/router/question.ts";
import { type RouterHost, type RouterSettings, runRoutedTurn } from "../tasks/router/routed-turn.ts";
import { newSession } from "../tasks/router/session.ts";
import { type AgentLike, agentKey } from "../tools/agent.ts";
import { ConfigError } from "../util/errors/index.ts";
import type { FileValue } from "../util/file-value.ts";
import type { Logger } from "../util/logger.ts";
import { LONGEST_TIMER_MS } from "../util/timers.ts";
import type { ChatEventBody } from "./events.ts";
import { Exchange, type ExchangeOptions, type Work } from "./exchange.ts";
import { outcomeOf } from "./outcome.ts";

/**
 * The agents that a chat routes between, and its model.
 *
 * @example const options: ChatOptions = { agents: ["https://desk.example"], model: "llama3.2", timeout: 60_000 };
 */
export type ChatOptions<Tools extends AnyTools = readonly ToolEntry[]> = RouterSettings<Tools> & {
  /** Milliseconds for one exchange, from the moment it is sent. The default is 600,000. */
  timeout?: number | undefined;
  /** The default for each `send`. */
  endExchange?: boolean | undefined;
  /** Has the human connector, for tools that require approval. */
  registry?: ServiceRegistry | undefined;
  /** Hears of the local model's tools that are skipped. The default is the console. */
  logger?: Logger | undefined;
};

/**
 * The options of one message in a chat.
 *
 * @example const options: SendOptions = { agent: "Currency", onEvent: (event) => console.log(event) };
 */
export interface SendOptions extends ExchangeOptions {
  /** The name of the agent to send to, or the start of it, instead of routing. */
  agent?: string | undefined;
  /** Answers the last event's `task.question`. The agent gets this, and the text is only for the chat's history. */
  answer?: PeerAnswer | undefined;
  /** They go to the agent with the text. The local model takes none. */
  files?: FileValue[] | undefined;
}

/**
 * The local model of a chat, and its tools.
 *
 * @example const options: ModelOptions = { model: "llama3.2", approval: "always" };
 */
export type ModelOptions = Omit<RouterSettings<AnyTools>, "agents">;

// Twice an agent's own default, so that this catches only a model that hangs.
const DEFAULT_TIMEOUT_MS = 600_000;

/**
 * A conversation in which each message goes to the agent that fits it. It does no I/O until a message is sent.
 *
 * @example
 * const chat = createChat({ agents: ["https://fx.example", "https://news.example"] });
 * await chat.send("Any news?", { onEvent: (event) => console.log(event) }).done;
 */
export function createChat(options: ChatOptions<AnyTools>): Chat {
  return new Chat(options);
}

/**
 * See {@link createChat}.
 *
 * @example await chat.send("100 USD in EUR", { onEvent: (event) => console.log(event) }).done;
 */
export class Chat {
  #settings: RouterSettings<AnyTools>;
  readonly #timeout: number;
  readonly #endExchange: boolean | undefined;
  readonly #registry: ServiceRegistry;
  readonly #logger: Logger;
  #session = newSession();
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor({
    timeout = DEFAULT_TIMEOUT_MS,
    registry = globalServiceRegistry,
    logger = console,
    endExchange,
    ...settings
  }: ChatOptions<AnyTools>) {
    if (!Array.isArray(settings.agents))
      throw new ConfigError("A chat needs `agents`: a list of URLs, or of what agent(url) returns.");
    if (!(timeout > 0)) throw new ConfigError("A chat's `timeout` is in milliseconds, and must be above 0.");
    this.#timeout = Math.min(timeout, LONGEST_TIMER_MS);
    this.#endExchange = endExchange;
    this.#registry = registry;
    this.#logger = logger;
    this.#settings = this.#planned(settings);
  }

  /** An agent has asked a question, and the next message answers it. */
  get isWaiting(): boolean {
    return hasOpenQuestion(this.#session);
  }

  /** Changes whom later messages may go to. Agents that stay keep their contexts. One that goes has its question dropped. */
  setAgents(agents: readonly AgentLike[]): void {
    const { waiting } = this.#session;
    const isGone = (key: string): boolean => !distinctAgents(agents).some((agent) => agentKey(agent) === key);
    if (waiting && waiting !== "local" && isGone(waiting.agent)) this.dismiss();
    this.#settings.agents = agents;
  }

  /** Replaces the local model and its tools. The history, and each agent's context, are kept. */
  setModel(options: ModelOptions): void {
    this.#settings = this.#planned({ ...options, agents: this.#settings.agents });
  }

  /** Leaves an agent's question unanswered: its task is canceled, and the next message is routed. Says if there was one. */
  dismiss(): boolean {
    const { isWaiting } = this;
    void dropQuestion(this.#session, distinctAgents(this.#settings.agents, this.#registry));
    return isWaiting;
  }

  /** Forgets every context, the history, and who was waiting. */
  reset(): void {
    this.dismiss();
    this.#session = newSession();
  }

  /** Starts an exchange. It waits for the one before it, whose answer may decide where this one goes. */
  send(text: string, { agent, answer, files, endExchange = this.#endExchange, ...options }: SendOptions): Exchange {
    const session = this.#session;
    const work: Work = (post, signal) => {
      post({ type: "start", text });
      const take = async (): Promise<ChatEventBody> => {
        signal.throwIfAborted();
        if (typeof text !== "string" || text.trim() === "") throw new ConfigError("There is nothing to send.");
        return outcomeOf(
          await runRoutedTurn(
            this.#settings,
            { prompt: text, agent, answer, files, session },
            this.#host(post, signal),
          ),
        );
      };
      const turn = this.#lastTurn.then(take, take);
      this.#lastTurn = turn;
      return turn;
    };
    return new Exchange(work, { ...options, endExchange }, this.#timeout);
  }

  /** The tools are made once, so that a conversation tool keeps its state from one message to the next. */
  #planned(settings: RouterSettings<AnyTools>): RouterSettings<AnyTools> {
    const { tools, agents, config, servers } = planTools(settings.tools ?? [], this.#registry, this.#logger);
    return { ...settings, tools: [...tools, ...agents, ...config, ...servers] };
  }

  #host(post: (event: ChatEventBody) => void, signal: AbortSignal): RouterHost {
    return {
      signal,
      registry: this.#registry,
      logger: this.#logger,
      memory: undefined,
      onNotice: (text) => post({ type: "notice", text }),
      onRoute: ({ to, by, reason }) => post({ type: "route", agent: to?.name ?? null, by, text: reason }),
      onText: (text) => post({ type: "delta", text }),
      onReplace: (text) => post({ type: "replace", text }),
      onProgress: (text) => post({ type: "progress", text }),
    };
  }
}
