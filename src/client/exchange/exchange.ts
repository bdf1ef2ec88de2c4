import { type Message, TaskState } from "@a2a-js/sdk";
import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import type { CardSkill } from "../../util/card/types.ts";
import { AgentRequestError } from "../../util/errors/index.ts";
import { isFailure } from "../../util/states.ts";
import type { PeerHttp } from "../http/peer-http.ts";
import { DEFAULT_POLL_EVERY_MS } from "../limits.ts";
import { isPassing, retryRead } from "../retry.ts";
import type { ExchangeEvent, ExchangeRequest, RemoteAgentOptions, Reply } from "../types.ts";
import { Connection, provideBuffer } from "../wire/connection.ts";
import { type CardSource, overBestRoute } from "./delivery.ts";
import { Follower } from "./follow.ts";
import { buildMessage, hasNothingToSend } from "./message.ts";
import { asTaskFinished, explainRefusal } from "./refusals.ts";
import type { Route } from "./routes.ts";
import { outputsOf, skillOf } from "./skill-ports.ts";
import { TaskView } from "./task-view.ts";

/** One message and its answer: the steps, with no thought for time. `supervise` stops them. */
export class Exchange {
  readonly view: TaskView;
  /** Set while the peer has, or may have, our message. */
  connection: Connection | undefined;
  readonly #options: RemoteAgentOptions;
  readonly #request: ExchangeRequest;
  #follower: Follower | undefined;

  constructor(options: RemoteAgentOptions, request: ExchangeRequest, emit: (event: ExchangeEvent) => void) {
    this.#options = options;
    this.#request = request;
    this.view = new TaskView(emit);
  }

  /** The remote task, as far as we know. */
  get taskId(): string {
    return this.view.taskId || (this.#request.taskId ?? "");
  }

  async run(http: PeerHttp, source: CardSource, signal: AbortSignal): Promise<Reply> {
    const request = this.#request;
    const skill = request.skill === undefined ? undefined : skillOf(source.card, request.skill);
    if (!globalThis.Buffer) await provideBuffer();
    try {
      if (request.taskId && hasNothingToSend(request)) await this.#attach(http, source, signal);
      else await this.#send(http, source, skill, signal);
    } catch (error) {
      if (error instanceof AgentRequestError) explainRefusal(error, source.card, this.#options.extensions ?? []);
      throw error;
    }
    const reply = this.reply(skill);
    if (!isFailure(this.view.state)) return reply;
    // A peer may quote the credentials that it did not like.
    return { ...reply, text: http.credentials.mask(reply.text), statusText: http.credentials.mask(reply.statusText) };
  }

  reply(skill?: CardSkill): Reply {
    const { view } = this;
    const [reply, parts] = view.reply(this.#follower?.polls ?? 0);
    const schema = skill && (this.#request.savedSchemas?.output ?? skill.outputSchema);
    const isComplete = view.state === TaskState.TASK_STATE_COMPLETED;
    return {
      ...reply,
      taskId: reply.bare && view.isSettled ? reply.taskId : this.taskId,
      contextId: reply.contextId || (this.#request.contextId ?? ""),
      outputs: schema ? outputsOf(schema, { ...reply, parts }, isComplete) : {},
    };
  }

  #connect(http: PeerHttp, route: Route, signal: AbortSignal): [Connection, Follower] {
    const { extensions = [], pollEvery = DEFAULT_POLL_EVERY_MS } = this.#options;
    this.connection = new Connection(http, route, extensions);
    this.#follower = new Follower(this.view, this.connection, pollEvery, signal);
    return [this.connection, this.#follower];
  }

  async #attach(http: PeerHttp, source: CardSource, signal: AbortSignal): Promise<void> {
    const policy = { attempts: 3, longestWait: 500, shouldRetry: isPassing };
    const followOn = await overBestRoute(source, async (route) => {
      const [connection, follower] = this.#connect(http, route, signal);
      this.view.applyStored(await retryRead(() => connection.getTask(this.taskId, signal), policy, signal));
      return () => follower.attach(route.streams);
    });
    await followOn();
  }

  async #send(http: PeerHttp, source: CardSource, skill: CardSkill | undefined, signal: AbortSignal): Promise<void> {
    const deliver = (takesData: boolean): Promise<() => Promise<void>> => {
      const message = buildMessage(this.#request, skill, this.#options.extensions ?? [], takesData);
      return overBestRoute(source, (route) => this.#sendOver(http, route, message, signal));
    };
    const hasTextForm = skill?.inputSchema !== undefined && !skill.inputMediaType;
    const followOn = await deliver(true).catch((error) => {
      if (hasTextForm && error?.code === A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED) return deliver(false);
      throw error;
    });
    await followOn();
  }

  /** Resolves once the peer has taken the message, with what is left to do. */
  async #sendOver(http: PeerHttp, route: Route, message: Message, signal: AbortSignal): Promise<() => Promise<void>> {
    const [connection, follower] = this.#connect(http, route, signal);
    // An early reply gives the id to cancel by, and lets a stream drop without ending the turn. But where the id is
    // known already, it would only show the task as it was before this message.
    const returnImmediately = route.streams || message.taskId === "";
    const configuration = { returnImmediately, acceptedOutputModes: [], taskPushNotificationConfig: undefined };
    try {
      const reader = await connection.send(
        { message, configuration, metadata: message.metadata },
        route.streams,
        signal,
      );
      await follower.readResponse(reader, message.taskId ? message.messageId : undefined);
      return () => follower.finish(reader.isStream);
    } catch (error) {
      if (this.view.events > 0 || signal.aborted) throw error;
      this.connection = undefined;
      throw (await asTaskFinished(error, message, connection, signal)) ?? error;
    }
  }
}
