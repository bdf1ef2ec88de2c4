import type { Trust } from "../util/card/trust.ts";
import type { CardInfo, PeerSchema } from "../util/card/types.ts";
import type { FileValue } from "../util/file-value.ts";
import type { JsonObject } from "../util/json.ts";
import type { Answer } from "../util/question.ts";
import type { TaskStateName } from "../util/states.ts";
import type { PeerQuestion } from "./questions/read-question.ts";
import type { TransportName } from "./transport/names.ts";

/**
 * An OAuth 2 client-credentials grant. Each field may hold `${NAME}`.
 *
 * @example const oauth: OAuthClientCredentials = { tokenUrl, clientId: "billing", clientSecret: "${BILLING_SECRET}" };
 */
export interface OAuthClientCredentials {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  audience?: string;
}

/**
 * A `Map` fits, and so does a Workglow credential store.
 *
 * @example const credentialStore: CredentialStore = new Map([["desk", key]]);
 */
export interface CredentialStore {
  get(key: string): string | undefined | Promise<string | undefined>;
}

/**
 * Answers the client's requests in place of the network. The global `fetch` fits, and so does a Hono app's.
 *
 * @example const stub: Fetch = (request) => Response.json({ name: "Desk", url: request.url });
 */
export type Fetch = (request: Request) => Response | Promise<Response>;

/**
 * What the host says about one remote agent. `${NAME}` expands at call time in the URLs and credentials.
 *
 * @example const options: RemoteAgentOptions = { url, headers: { Authorization: "Bearer ${DESK_TOKEN}" } };
 */
export interface RemoteAgentOptions {
  /** A base URL, an endpoint, or the card's own URL. */
  url: string;
  /** Where to call instead, by a wire's or a caller's word. It is never expanded, and earns no credentials. */
  runUrl?: string;
  /** Overrides the card's endpoint, and is trusted with the credentials. */
  endpoint?: string;
  /** The only binding to use. By default, gRPC is used only if the card offers nothing else. */
  transport?: TransportName | undefined;
  /** A card that is already at hand, as JSON of any version. None is fetched. */
  card?: unknown;
  /** Refuses a card that none of these keys signed, and goes only by what was signed. */
  trust?: Trust | undefined;
  /** Each value may hold `${NAME}` or `${credential:key}`. Sent only to the origins of `url` and `endpoint`. */
  headers?: Record<string, string>;
  oauth?: OAuthClientCredentials;
  /** The URIs of the extensions to switch on. */
  extensions?: string[];
  /** Milliseconds for a whole exchange. The default is 300,000. */
  timeout?: number;
  /** The longest wait between polls, in milliseconds. The default is 1,000. */
  pollEvery?: number;
  /**
   * Waits for the answer on the request that sent the message, with no stream and no polls. For an agent whose replicas
   * share no store. Its task has no id until it has settled, so an abort cannot cancel it.
   */
  blocking?: boolean;
  /** Where `${credential:key}` is looked up, at call time. */
  credentialStore?: CredentialStore;
  /** Makes every request, those for the card and an OAuth token too. Each `fetch` has its own caches. */
  fetch?: Fetch | undefined;
  /** Sees what goes out and comes in, with credentials masked. */
  onWire?: (entry: WireEntry) => void;
}

/**
 * An answer to a reply's `question`.
 *
 * @example const answer: PeerAnswer = { question, action: "accept", content: { approved: true } };
 */
export interface PeerAnswer extends Answer {
  question: PeerQuestion;
}

/**
 * One message to send. With a `taskId` and nothing to send, the exchange attaches to that task.
 *
 * @example const request: ExchangeRequest = { skill: "convert", data: { amount: 5, from: "EUR", to: "USD" } };
 */
export interface ExchangeRequest {
  text?: string;
  data?: JsonObject;
  files?: FileValue[];
  /**
   * Sent in the peer's own shape, to the task `taskId`, in place of text, data and files. A refusal cancels the task if
   * the peer has no shape for one. If the question is no longer open, nothing is sent: the exchange waits for the task,
   * and the reply has `"answer"` in `ignoredFields`.
   *
   * @example
   * await agent.send({ taskId, contextId, answer: { question, action: "accept", content: { approved: true } } });
   */
  answer?: PeerAnswer | undefined;
  /** The id of the skill to call. Where the card has its schemas and `data` is given, both ways are checked. */
  skill?: string;
  /** The skill's schemas as they were saved, which then stand in for the card's. */
  savedSchemas?: { input?: PeerSchema | undefined; output?: PeerSchema | undefined };
  contextId?: string;
  taskId?: string;
  /** `"leave"` ends with the task's ids and leaves it running. The default cancels it and fails. */
  onTimeout?: "cancel" | "leave";
  /** Whether `auth-required` ends the exchange. By default it does, unless the exchange only attaches to a task. */
  onAuthRequired?: "return" | "wait" | undefined;
  /** What a waiting task says will be passed on to others. It is then not streamed, and its credentials are masked. */
  relays?: boolean | undefined;
  /** For a relay: how many served agents the work has passed through. Inside a served turn, it is counted for you. */
  hops?: number | undefined;
  /** The text is a model's. If the task waits for an approval, nothing is sent, and the exchange fails. */
  givesNoApproval?: boolean | undefined;
  /** Stops the exchange and cancels the remote task, as unsubscribing does. */
  signal?: AbortSignal;
  /** Asked when `signal` fires. If it says true, the remote task is left running. */
  leaveOnAbort?: () => boolean;
  /** Called if the exchange gives up its task, and the peer cannot be reached or refuses to cancel it. */
  onUncanceled?: (taskId: string, error: unknown) => void;
  /** Once this has fired, and the peer shows that it keeps the task, the exchange ends with its ids and leaves it running. */
  detach?: AbortSignal;
  /** When to time out, in milliseconds since the epoch, in place of `timeout`. */
  deadline?: number;
  /** A random one by default. On attaching, it names an answer that was sent, so that its question is not read again. */
  messageId?: string;
  /** Awaited just before the message leaves, with the card and token in hand. `mask` hides the call's credentials. */
  beforeSend?: (card: CardInfo, mask: <Value>(value: Value) => Value) => Promise<void>;
}

/**
 * A message that may have reached the agent.
 *
 * @example
 * const sent: SentMessage = { messageId: "order-17" };
 * const taskId = await remote.findTask(sent, signal);
 */
export interface SentMessage {
  messageId: string;
  /** In milliseconds since 1970. It lets a search stop at the tasks that last changed before then. */
  sentAt?: number | undefined;
  contextId?: string | undefined;
  taskId?: string | undefined;
}

/**
 * Where an agent is to post a task's updates.
 *
 * @example const config: PushConfig = { id: "orders", url: "https://app.example/hooks/a2a", token: key };
 */
export interface PushConfig {
  /** A config with the same id is replaced. */
  id: string;
  url: string;
  /** Comes back with each notification. */
  token: string;
}

/**
 * How an exchange ended. A failed, rejected or canceled task is a reply too.
 *
 * @example const { text, taskState }: Reply = await remote.send({ text: "hello" });
 */
export interface Reply {
  /** The first with any text: the artifacts, the final status, the agent's last messages, the working updates. */
  text: string;
  /** Empty where the peer gave none, as is `taskId`. */
  contextId: string;
  taskId: string;
  /** The SDK's name for the state, such as `TASK_STATE_COMPLETED`. */
  taskState: TaskStateName;
  statusText: string;
  /** Set if the task is in `input-required`. */
  question?: PeerQuestion;
  /** The data parts merged, later ones winning. */
  data: JsonObject;
  /** The value of each data part, in order. */
  dataParts: unknown[];
  files: FileValue[];
  /** The fields of the request that the agent did not get, or says that it ran without. Unset if there are none. */
  ignoredFields?: string[];
  /** The values of the ports in the skill's output schema, where a skill with one was named. */
  outputs: JsonObject;
  /** The final status's metadata, and its message's. Our server puts a failure's `code` here. */
  statusMetadata: JsonObject;
  /** The peer answered with a message and opened no task. */
  bare: boolean;
  /** How many times the task was polled. */
  polls: number;
}

/**
 * What an exchange tells of itself as it goes.
 *
 * @example const onEvent = (event: ExchangeEvent) => event.type === "delta" && process.stdout.write(event.text);
 */
export type ExchangeEvent =
  /** The peer opened or took up a task. */
  | { type: "task"; taskId: string; contextId: string }
  /** More of the answer. The deltas since the last `replace` add up to the reply's text, unless the task fails. */
  | { type: "delta"; text: string }
  /** The peer took back what it had streamed: this is the whole answer so far. */
  | { type: "replace"; text: string }
  /** What a working task says of itself. */
  | { type: "progress"; text: string }
  /** Always last. */
  | { type: "reply"; reply: Reply };

/**
 * One request, response or streamed event, as it was on the wire.
 *
 * @example const onWire = ({ direction, method, url }: WireEntry) => console.log(direction, method, url);
 */
export interface WireEntry {
  direction: "out" | "in";
  /** Milliseconds since the epoch. */
  at: number;
  kind: "card" | "call" | "event";
  method: string;
  url: string;
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}
