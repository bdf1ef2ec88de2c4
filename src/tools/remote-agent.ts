import { resolveCredential, type ServiceRegistry } from "@workglow/util";
import * as client from "../client/index.ts";
import type { StepJournal } from "../util/step-journal.ts";
import { runCall } from "./journaled/call.ts";
import { CallLog } from "./journaled/checkpoint.ts";
import { OpenCall, shownUrl } from "./journaled/open-call.ts";

/**
 * The client's options, and where its credentials are stored.
 *
 * @example const options: RemoteAgentOptions = { url, headers: { "X-Key": "${credential:desk}" }, registry };
 */
export interface RemoteAgentOptions extends client.RemoteAgentOptions {
  /** Whose credential store `${credential:key}` reads. The global one by default. */
  registry?: ServiceRegistry;
}

export interface JournaledRequest extends client.ExchangeRequest {
  /** The step that this message belongs to. Its messages are sent one at a time, and its checkpoint is theirs alone. */
  journal?: StepJournal | undefined;
}

/** In a journaled run, a tool's call waits for an authorization, which no model can give. */
export function asToolCall({ journal, ...request }: JournaledRequest): JournaledRequest {
  return { ...request, journal, onAuthRequired: journal && "wait" };
}

export function credentialStoreOf(registry: ServiceRegistry | undefined): client.CredentialStore {
  return { get: (key) => resolveCredential(key, registry) };
}

/**
 * The `RemoteAgent` of `./client`, with Workglow's credential store as its default `credentialStore`.
 *
 * @example
 * new RemoteAgent({ url: "https://agents.example/desk", headers: { "X-Key": "${credential:desk}" } });
 */
export class RemoteAgent extends client.RemoteAgent {
  readonly #options: client.RemoteAgentOptions;

  constructor(given: RemoteAgentOptions) {
    const options = { ...given, credentialStore: given.credentialStore ?? credentialStoreOf(given.registry) };
    super(options);
    this.#options = options;
  }

  /** With a `journal`, the remote work is neither started twice nor lost, however often the step is entered. */
  override send(
    { journal, ...request }: JournaledRequest,
    onEvent: (event: client.ExchangeEvent) => void = () => {},
  ): Promise<client.Reply> {
    if (!journal) return super.send(request, onEvent);
    return runCall(new OpenCall(this.#options, journal, request, onEvent));
  }

  /** With the `journal` of the step that started the task, a failure is logged, and a retry starts a new task. */
  override async cancel(taskId: string, journal?: StepJournal): Promise<boolean> {
    if (!journal) return super.cancel(taskId);
    try {
      await this.stop(taskId);
    } catch (error) {
      journal.reportUncanceled({ url: shownUrl(this.#options), taskId }, error);
      return false;
    }
    // This fails only if the run has been taken from this process.
    await CallLog.of(journal)
      .noteCanceled()
      .catch(() => {});
    return true;
  }
}
