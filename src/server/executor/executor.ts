import { type Message, Role, type SendMessageRequest, type Task } from "@a2a-js/sdk";
import { ContentTypeNotSupportedError, RequestMalformedError } from "@a2a-js/sdk/errors";
import type { ExecutionEventBus, RequestContext } from "@a2a-js/sdk/server";
import { MediaTypeError, PartBindingError } from "../../util/binding/binding-error.ts";
import { essenceOf } from "../../util/binding/files.ts";
import type { Logger } from "../../util/logger.ts";
import { messageOf } from "../../util/message-of.ts";
import { Answer } from "./answer.ts";
import type { Gathered } from "./ask.ts";
import { CallerError } from "./caller-error.ts";
import { TurnMemory } from "./memory.ts";
import type { ServedSkill } from "./served-skill.ts";
import { A2A_TURN_KEY, type ServedExecutor, type Turn } from "./turn.ts";
import { listenToText, MAX_ROUNDS, runTurn } from "./turn-run.ts";

type Bound = Gathered & { skill: ServedSkill };

/** The caller's messages on a task, up to and with this one, which the history may or may not hold yet. */
function messagesOf(message: Message, task: Task | undefined, isRecorded: boolean): Message[] {
  const earlier = task?.history.filter(({ role }) => role === Role.ROLE_USER) ?? [];
  return isRecorded && earlier.at(-1)?.messageId === message.messageId ? earlier : [...earlier, message];
}

/** Runs a saved task or graph: binds the message, runs a fresh instance, and publishes what may leave. */
export class SavedExecutor implements ServedExecutor {
  readonly #skills: ServedSkill[];
  readonly #askForInput: boolean;
  readonly #logger: Logger;

  constructor(skills: ServedSkill[], { askForInput, logger }: { askForInput: boolean; logger: Logger }) {
    this.#skills = skills;
    this.#askForInput = askForInput;
    this.#logger = logger;
  }

  admit(request: SendMessageRequest, task: Task | undefined): void {
    try {
      this.#bind(request, task, false);
    } catch (error) {
      if (error instanceof MediaTypeError) throw new ContentTypeNotSupportedError({ message: error.message });
      if (!(error instanceof PartBindingError)) throw error;
      throw new RequestMalformedError({
        message: error.message,
        metadata: error.port ? { port: error.port } : undefined,
      });
    }
  }

  async execute(context: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const answer = new Answer(context, bus);
    const turn = context.context.state.get(A2A_TURN_KEY) as Turn;
    const memory = new TurnMemory(turn);
    let bound: Bound | undefined;
    try {
      // Bound again: the message may have waited behind another, or been admitted by another replica.
      bound = this.#bind(context.request, context.task, true);
      const { skill, ports, question } = bound;
      if (question) return answer.ask(question.text, { port: question.port, skillId: skill.id });
      answer.start();
      const instance = skill.runnable.instantiate(ports);
      if (skill.textPort) listenToText(instance, skill.textPort, answer);
      const output = skill.answer(await runTurn(instance, turn.signal, memory, this.#logger));
      if (memory.isHolding) await memory.keep();
      answer.complete(output);
    } catch (error) {
      if (error instanceof CallerError && error.code === MAX_ROUNDS) await memory.keep();
      if (error instanceof CallerError) return answer.fail(error.message, error.code);
      // One that a node throws is about the host's ports, and not the caller's.
      if (!bound && error instanceof PartBindingError) return answer.fail(error.message, "invalid_params");
      // The lifecycle logs it, and tells the caller only that the turn failed.
      throw error instanceof Error ? error : new Error(messageOf(error), { cause: error });
    }
  }

  /** The turn's signal has stopped the run by now. */
  async cancelTask(): Promise<void> {}

  #bind({ message, metadata }: SendMessageRequest, task: Task | undefined, isRecorded: boolean): Bound {
    if (!message) throw new PartBindingError("The request has no message.");
    const messages = messagesOf(message, this.#askForInput ? task : undefined, isRecorded);
    const asking = task?.history.findLast(({ role }) => role === Role.ROLE_AGENT) ?? task?.status?.message;
    const skill = this.#skillFor(messages[0] ?? message, asking?.metadata?.skillId ?? metadata?.skillId);
    return { skill, ...skill.bind(messages, this.#askForInput) };
  }

  #skillFor(message: Message, fallbackId: unknown): ServedSkill {
    for (const { content, mediaType } of message.parts) {
      const typed =
        content?.$case === "data" && this.#skills.find(({ inputType }) => inputType === essenceOf(mediaType));
      if (typed) return typed;
    }
    const id: unknown = message.metadata?.skillId ?? fallbackId;
    return this.#skills.find((skill) => skill.id === id) ?? (this.#skills[0] as ServedSkill);
  }
}
