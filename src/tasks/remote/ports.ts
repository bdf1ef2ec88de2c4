import { type ITask, type TaskConfig, TaskConfigSchema, type TaskInput } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import type { Fetch, OAuthClientCredentials, PeerSchema, TaskStateName } from "../../client/index.ts";
import { TRANSPORT_NAMES, type TransportName } from "../../client/transport/names.ts";
import type { Trust } from "../../util/card/trust.ts";
import { FILE_SCHEMA, type FileValue } from "../../util/file-value.ts";
import type { JsonObject } from "../../util/json.ts";
import type { NoMisspeltPort } from "./misspelt.ts";

export type BuiltInInput = {
  /** A base URL, an endpoint, or the card's own URL. */
  agentUrl?: string;
  prompt?: string;
  /** The prompt, where `prompt` is unset. */
  text?: string;
  contextId?: string;
  taskId?: string;
  /** Where it is terminal, `taskId` is not sent. */
  taskState?: string;
  data?: JsonObject;
  files?: FileValue[];
};

/**
 * The inputs of an `A2AAgentTask` that has no type arguments.
 *
 * @example const input: A2AAgentInput = { prompt: "hello", contextId: reply.contextId };
 */
export interface A2AAgentInput extends BuiltInInput, NoMisspeltPort {
  /** The skill's own ports, after `discover()`. */
  [port: string]: unknown;
}

export type BuiltInOutput = {
  text: string;
  contextId: string;
  taskState: TaskStateName;
  taskId: string;
  statusText: string;
  /** The data parts merged, later ones winning. */
  data: JsonObject;
  /** The value of each data part. It is set if there are several, and always on a wire. */
  dataParts?: unknown[];
  files: FileValue[];
  /** The inputs that the agent did not get, or says that it ran without. Unset if there are none. */
  ignoredFields?: string[];
};

/**
 * The outputs of an `A2AAgentTask` that has no type arguments.
 *
 * @example const { text, taskState }: A2AAgentOutput = await node.run({ prompt: "hello" });
 */
export interface A2AAgentOutput extends BuiltInOutput, NoMisspeltPort {
  /** The skill's own ports, after `discover()`. */
  [port: string]: unknown;
}

/** The built-in ports and a skill's own. An interface is spelt out, since Workglow asks for a plain object type. */
export type WithPorts<BuiltIn, Ports> = BuiltIn & { [Name in keyof Ports]: Ports[Name] };

/**
 * What an `A2AAgentTask` is made with.
 *
 * @example const config: A2AAgentConfig = { defaults: { agentUrl }, timeout: 10_000, onFailure: "output" };
 */
export interface A2AAgentConfig<Input extends TaskInput = A2AAgentInput> extends TaskConfig<Input> {
  /** Each value may hold `${NAME}` or `${credential:key}`. */
  headers?: Record<string, string>;
  oauth?: OAuthClientCredentials;
  /** Overrides the card's endpoint, and is trusted with the credentials. */
  endpoint?: string;
  /** Refuses a card that none of these keys signed. */
  trust?: Trust;
  /** The id of the skill to call. */
  skill?: string;
  /** The URIs of the extensions to switch on. */
  extensions?: string[];
  /** The longest wait between polls, in milliseconds. In a durable run, a value that you set also holds while parked. */
  pollEvery?: number;
  /** Waits for the answer on the request that sent the message, with no stream and no polls. */
  blocking?: boolean;
  /** The only binding to use. */
  transport?: TransportName;
  /** Makes every request, in place of the network. A node that has one cannot be saved. */
  fetch?: Fetch;
  /** `"output"` puts a failed, rejected or canceled task on the ports. */
  onFailure?: "throw" | "output";
  /** `"leave"` lets the task run on, and gives its ids. */
  onTimeout?: "cancel" | "leave";
  /** `"ask"` always asks a person first. `"output"` puts the question on the ports. */
  onInputRequired?: "output" | "ask";
  /** Written by `discover()`, so that a saved node has its ports offline. */
  skillInputSchema?: PeerSchema;
  skillOutputSchema?: PeerSchema;
}

const string = (title: string, description: string): JsonObject => ({ type: "string", title, description });

const SHARED_PORTS = {
  contextId: string("Context", "The conversation. Feed it into the next run to continue."),
  taskId: string("Task", "The remote task. Feed it back to answer its question, or to wait for it."),
  taskState: string("State", "How the remote task stands, such as TASK_STATE_COMPLETED."),
  data: { type: "object", additionalProperties: true, title: "Data", description: "Structured data." },
  files: {
    type: "array",
    items: FILE_SCHEMA,
    title: "Files",
    description: "Files, as base64 or as a URL that is never fetched.",
  },
};

export const INPUT_PORTS: Record<string, JsonObject> = {
  agentUrl: string("Agent URL", "The agent's base URL, its endpoint, or its card's URL."),
  prompt: string("Prompt", "What to say to the agent."),
  text: string("Text", "What to say, where there is no prompt."),
  ...SHARED_PORTS,
};

export const OUTPUT_PORTS: Record<string, JsonObject> = {
  text: { ...string("Text", "The answer, or the agent's question."), "x-stream": "append" },
  statusText: string("Status", "What the agent said of how the task ended."),
  ...SHARED_PORTS,
  dataParts: {
    type: "array",
    title: "Data parts",
    description: "Each data part by itself, such as one for each result.",
  },
};

/** One data part is `data` itself, so the list is given only if there are several, or a wire waits for it. */
export function dataPartsPort(
  node: Pick<ITask, "id" | "parentGraph">,
  dataParts: unknown[],
): { dataParts?: unknown[] } {
  const isWired = node.parentGraph?.getTargetDataflows(node.id).some((wire) => wire.sourceTaskPortId === "dataParts");
  return dataParts.length > 1 || isWired ? { dataParts } : {};
}

export const inputSchemaOf = (skillPorts: JsonObject): DataPortSchema =>
  ({
    type: "object",
    properties: { ...INPUT_PORTS, ...skillPorts },
    required: ["agentUrl"],
    additionalProperties: false,
  }) as DataPortSchema;

export const outputSchemaOf = (skillPorts: JsonObject): DataPortSchema =>
  ({ type: "object", properties: { ...OUTPUT_PORTS, ...skillPorts }, additionalProperties: false }) as DataPortSchema;

const choice = (title: string, description: string, ...values: string[]): JsonObject => ({
  ...string(title, description),
  enum: values,
});

export const ON_INPUT_REQUIRED = choice(
  "On a question",
  "Put the agent's question on the ports, or ask a person.",
  "output",
  "ask",
);

export const CONFIG_SCHEMA = {
  type: "object",
  properties: {
    ...TaskConfigSchema.properties,
    timeout: {
      type: "number",
      exclusiveMinimum: 0,
      title: "Timeout",
      description: "Milliseconds for the whole exchange; 300,000 by default.",
    },
    pollEvery: {
      type: "number",
      exclusiveMinimum: 0,
      title: "Poll every",
      description: "The most milliseconds between polls; 1,000 by default.",
    },
    transport: {
      type: "string",
      enum: TRANSPORT_NAMES,
      title: "Transport",
      description: "The only binding to use. By default, the card decides.",
    },
    blocking: {
      type: "boolean",
      title: "Blocking",
      description: "Wait for the answer on one request, with no stream and no polls.",
    },
    headers: {
      type: "object",
      additionalProperties: { type: "string" },
      title: "Headers",
      description: "Write each secret as ${NAME}.",
    },
    oauth: {
      type: "object",
      title: "OAuth 2 client credentials",
      properties: {
        tokenUrl: { type: "string" },
        clientId: { type: "string" },
        clientSecret: { type: "string" },
        scope: { type: "string" },
        audience: { type: "string" },
      },
      required: ["tokenUrl", "clientId", "clientSecret"],
      additionalProperties: false,
    },
    endpoint: string("Endpoint", "Overrides the card's endpoint, and is trusted with the credentials."),
    trust: {
      type: "object",
      additionalProperties: true,
      title: "Trust",
      description: 'The public keys that may sign the card, as { "jwks": { "keys": […] } }.',
    },
    skill: string("Skill", "The id of the skill to call."),
    extensions: {
      type: "array",
      items: { type: "string" },
      title: "Extensions",
      description: "The URIs of the extensions to switch on.",
    },
    onFailure: choice("On failure", "Throw, or put a failed task on the ports.", "throw", "output"),
    onTimeout: choice("On timeout", "Cancel the remote task, or leave it running and give its ids.", "cancel", "leave"),
    onInputRequired: ON_INPUT_REQUIRED,
    fetch: { "x-ui-hidden": true },
    skillInputSchema: { type: "object", "x-ui-hidden": true },
    skillOutputSchema: { type: "object", "x-ui-hidden": true },
  },
  additionalProperties: false,
} as DataPortSchema;
