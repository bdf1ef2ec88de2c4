import { type Message, TaskState } from "@a2a-js/sdk";
import { A2A_ERROR_CODE } from "@a2a-js/sdk/errors";
import type { CardInfo, CardSkill } from "../../util/card/types.ts";
import { AgentRequestError, ConfigError } from "../../util/errors/index.ts";
import { SecretMask } from "../../util/secret-mask.ts";
import { SEND_ONCE_URI, sendsOnce } from "../../util/send-once.ts";
import { isFailure, isTerminal, isWaiting } from "../../util/states.ts";
import type { TextWriter } from "../../util/text-writer.ts";
import { fullCard } from "../discovery/extended-card.ts";
import type { PeerHttp } from "../http/peer-http.ts";
import { DEFAULT_POLL_EVERY_MS } from "../limits.ts";
import { Answering, isTooLate } from "../questions/answering.ts";
import { KAGENT_HITL_URI } from "../questions/kagent.ts";
import { despiteRateLimit, pause } from "../retry.ts";
import { createTransport, provideBuffer } from "../transport/bindings.ts";
import type { PeerResponse, Transport } from "../transport/transport.ts";
import type { ExchangeEvent, ExchangeRequest, RemoteAgentOptions, Reply } from "../types.ts";
import { addCardHints } from "./card-hints.ts";
import { type CardSource, overBestRoute } from "./delivery.ts";
import { isAnswered } from "./find-task.ts";
import { assertTaskIsOpen, asTaskFinished } from "./finished-task.ts";
import { Follower } from "./follow.ts";
import { impliedSkill } from "./implied-skill.ts";
import { MaskedText, maskedReply } from "./masking.ts";
import { buildMessage, hasNothingToSend, unsentFields } from "./message.ts";
import type { Route } from "./routes.ts";
import { checkOutputs, outputsOf, skillOf } from "./skill-ports.ts";
import { TaskView } from "./task-view.ts";

/** A peer whose stored task cannot be read is asked again this often, while its stream is kept. */
const STORED_CHECK_MS = { first: 100, longest: 60_000 };

/** One message and its answer: the steps alone. The `Supervisor` keeps the time, and stops them. */
export class Exchange {
  readonly view: TaskView;
  /** Set while the peer has, or may have, our message. */
  transport: Transport | undefined;
  /** Aborted once nobody waits for the answer, so that a message that has not left stays unsent. */
  readonly interest = new AbortController();
  readonly #options: RemoteAgentOptions;
  readonly #request: ExchangeRequest;
  readonly #deadline: number;
  readonly #emit: (event: ExchangeEvent) => void;
  readonly #answering: Answering;
  #follower: Follower | undefined;
  /** A peer may quote the credentials that it did not like. */
  mask = new SecretMask();
  #secrets = new SecretMask();
  #text: MaskedText | undefined;

  constructor(
    options: RemoteAgentOptions & { timeout: number },
    request: ExchangeRequest,
    emit: (event: ExchangeEvent) => void,
  ) {
    this.#options = options;
    this.#request = request;
    this.#deadline = request.deadline ?? Date.now() + options.timeout;
    this.#emit = emit;
    this.#answering = new Answering(request);
    this.view = new TaskView((event) => {
      if (event.type === "delta") this.#text?.append(event.text);
      else if (event.type === "replace") this.#text?.replace(event.text);
      else emit(event.type === "progress" ? { ...event, text: this.mask.text(event.text) } : event);
    });
    const { onAuthRequired = hasNothingToSend(request) ? "wait" : "return", relays } = request;
    this.view.waitsThroughAuth = onAuthRequired === "wait";
    this.view.showsWaiting = !relays;
  }

  /** The remote task, as far as we know. */
  get taskId(): string {
    return this.view.taskId || (this.#request.taskId ?? "");
  }

  async run(http: PeerHttp, source: CardSource, signal: AbortSignal): Promise<Reply> {
    const request = this.#request;
    this.mask = http.credentials.mask;
    this.#secrets = http.credentials.secrets;
    const writer: TextWriter = {
      append: (text) => this.#emit({ type: "delta", text }),
      replace: (text) => this.#emit({ type: "replace", text }),
    };
    this.#text = new MaskedText(writer, this.#secrets);
    const skill = await this.#skill(http, source, signal);
    if (!globalThis.Buffer) await provideBuffer();
    try {
      if (request.taskId && hasNothingToSend(request)) await this.#attach(http, source, signal);
      else if (request.taskId || request.answer) await this.#answer(http, source, skill, signal);
      else await this.#send(http, source, request, skill, signal);
    } catch (error) {
      if (error instanceof AgentRequestError) addCardHints(error, source.card, this.#options.extensions ?? []);
      throw error;
    }
    const reply = this.reply(skill);
    this.#answering.remember(source, reply, isTerminal(this.view.state));
    const isPassedOn = isFailure(this.view.state) || (request.relays && isWaiting(this.view.state));
    return isPassedOn ? maskedReply(reply, this.mask) : reply;
  }

  reply(skill?: CardSkill): Reply {
    const { view } = this;
    const [reply, parts] = view.reply(this.#follower?.stored.reads ?? 0);
    this.#text?.end();
    const schema = this.#request.savedSchemas?.output ?? skill?.outputSchema;
    const outputs = schema ? outputsOf(schema, { ...reply, parts }, view.isCompleted) : {};
    // Whoever asks in words alone, as a chat does, can use an answer in words.
    if (schema && view.isCompleted && this.#request.data) checkOutputs(schema, outputs);
    const unsent = this.#answering.unsent ?? unsentFields(this.#request, skill);
    const ignoredFields = [...new Set([...unsent, ...view.ignoredFields])];
    const whole = {
      ...reply,
      ...(ignoredFields.length > 0 && { ignoredFields }),
      taskId: reply.bare && view.isSettled ? reply.taskId : this.taskId,
      contextId: reply.contextId || (this.#request.contextId ?? ""),
      outputs,
    };
    return maskedReply(whole, this.#secrets);
  }

  /** Resolves once the peer shows that it keeps the running task. Some have a task only on its stream. */
  async untilStored(signal: AbortSignal): Promise<void> {
    for (let wait = STORED_CHECK_MS.first; ; wait *= 2) {
      const task = this.view.isSettled ? undefined : await this.#follower?.stored.glance();
      if (task && !this.view.settles(task.status?.state) && !this.view.isSettled) return;
      await pause(Math.min(wait, STORED_CHECK_MS.longest), signal);
    }
  }

  async #skill(http: PeerHttp, source: CardSource, signal: AbortSignal): Promise<CardSkill | undefined> {
    const { skill: id, savedSchemas: saved = {} } = this.#request;
    if (id === undefined && !saved.input && !saved.output) return undefined;
    const { card, failure } = await fullCard(http, source, this.#options.extensions ?? [], signal);
    if (id === undefined) return impliedSkill(card, saved);
    try {
      return skillOf(card, id);
    } catch (error) {
      const { message } = error as ConfigError;
      if (failure) throw new ConfigError(`${message} Its extended card could not be read. ${failure.message}`);
      if (!card.hasExtendedCard || http.credentials.areSet) throw error;
      throw new ConfigError(`${message} It shows more to a caller with credentials: set \`headers\` or \`oauth\`.`);
    }
  }

  #connect(http: PeerHttp, card: CardInfo, route: Route, signal: AbortSignal): [Transport, Follower] {
    const { extensions = [], pollEvery = DEFAULT_POLL_EVERY_MS } = this.#options;
    // Without it, kagent asks in words alone, and no answer can resume the task.
    const forQuestions = card.extensions.map(({ uri }) => uri).filter((uri) => uri === KAGENT_HITL_URI);
    const transport = createTransport(http, route, [...new Set([...extensions, ...forQuestions])]);
    this.#follower = new Follower(this.view, transport, pollEvery, signal);
    return [transport, this.#follower];
  }

  async #attach(http: PeerHttp, source: CardSource, signal: AbortSignal): Promise<void> {
    const followOn = await overBestRoute(source, async (route) => {
      const [transport, follower] = this.#connect(http, source.card, route, signal);
      this.transport = transport;
      await follower.stored.open(this.taskId);
      const { messageId, detach } = this.#request;
      if (messageId && isWaiting(this.view.state) && this.view.isSettled) {
        const task = await transport.get(this.taskId, signal, true);
        if (!isAnswered(task, messageId)) this.view.applyStored(task);
        else return async () => void Object.assign(this.view, { state: TaskState.TASK_STATE_WORKING });
      }
      return async () => (detach?.aborted ? undefined : follower.follow(route.streams));
    });
    await followOn();
  }

  /** Sends a message to a task that may have asked something. */
  async #answer(http: PeerHttp, source: CardSource, skill: CardSkill | undefined, signal: AbortSignal): Promise<void> {
    const overTransport = <T>(work: (transport: Transport) => Promise<T>): Promise<T> =>
      overBestRoute(source, (route) => work(this.#connect(http, source.card, route, signal)[0]));
    const plan = await this.#answering.plan(source, () =>
      overTransport((transport) => transport.get(this.taskId, signal, true)),
    );
    try {
      if (plan === "cancel") await overTransport((transport) => transport.cancel(this.taskId, signal));
      else if (plan !== "attach") return await this.#send(http, source, plan, skill, signal);
    } catch (error) {
      if (plan === "cancel" || !this.#request.answer || this.view.events > 0 || !isTooLate(error)) throw error;
      this.#answering.noteTooLate();
    }
    await this.#attach(http, source, signal);
  }

  async #send(
    http: PeerHttp,
    source: CardSource,
    request: ExchangeRequest,
    skill: CardSkill | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const onWait = (wait: number): void =>
      this.#emit({
        type: "progress",
        text: `The agent is busy. Sending again in ${Math.max(1, Math.round(wait / 1000))} s.`,
      });
    const deliver = (takesData: boolean): Promise<() => Promise<void>> => {
      const { extensions = [] } = this.#options;
      const message = buildMessage(request, skill, extensions, takesData);
      const messageFor = (card: CardInfo): Message =>
        sendsOnce(card) ? { ...message, extensions: [...new Set([...message.extensions, SEND_ONCE_URI])] } : message;
      return overBestRoute(source, (route) =>
        despiteRateLimit(() => this.#sendOver(http, source.card, route, messageFor(source.card), signal), {
          deadline: this.#deadline,
          signal,
          onWait,
        }),
      );
    };
    const hasTextForm = skill?.inputSchema !== undefined && !skill.inputMediaType;
    const followOn = await deliver(true).catch((error) => {
      if (hasTextForm && error?.code === A2A_ERROR_CODE.CONTENT_TYPE_NOT_SUPPORTED) return deliver(false);
      throw error;
    });
    await followOn();
  }

  /** Resolves once the peer has taken the message, with what is left to do. */
  async #sendOver(
    http: PeerHttp,
    card: CardInfo,
    route: Route,
    message: Message,
    signal: AbortSignal,
  ): Promise<() => Promise<void>> {
    const [transport, follower] = this.#connect(http, card, route, signal);
    // An early reply gives the id to cancel by, and lets a stream drop without ending the turn. But where the id is
    // known already, it would only show the task as it was before this message.
    const returnImmediately = route.streams || (message.taskId === "" && !this.#options.blocking);
    // The history is wanted if there may be no second read, or to tell an old question from a new one.
    const historyLength = returnImmediately && message.taskId === "" ? 0 : undefined;
    const request = { message, returnImmediately, historyLength };
    if (message.taskId && transport.crashesOnFinishedTask) await assertTaskIsOpen(message.taskId, transport, signal);
    if (this.#request.beforeSend) {
      await http.credentials.headers(signal);
      this.interest.signal.throwIfAborted();
      await this.#request.beforeSend(card, (value) => this.mask.json(value));
    }
    this.transport = transport;
    try {
      const send = (stop: AbortSignal): Promise<PeerResponse> =>
        transport[route.streams ? "stream" : "send"](request, { signal: stop, holdBack: this.interest.signal });
      await follower.readResponse(send, request);
      return () => follower.finish();
    } catch (error) {
      if (this.view.events > 0 || signal.aborted) throw error;
      this.transport = undefined;
      throw (await asTaskFinished(error, message, transport, signal)) ?? error;
    }
  }
}
