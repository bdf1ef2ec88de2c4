import type { DataPortSchema } from "@workglow/util/schema";
import type { ModelMessage, ProviderMetadata, ToolSet } from "ai";
import type { JsonObject } from "../../util/json.ts";
import type { ModelSetting } from "./model-setting.ts";
import type { ToolEntry } from "./tool-entries.ts";

/** Each provider's own settings, under its name. */
export type ProviderOptions = ProviderMetadata;

export type TokenCount = { input: number; output: number };

/** A list of tools, or the AI SDK's tools under their names. */
export type AnyTools = readonly ToolEntry[] | ToolSet;

/**
 * The inputs of an `AgentTask`.
 *
 * @example const input: AgentTaskInput = { model: "llama3.2", prompt: "Hello.", maxRounds: 4 };
 */
export type AgentTaskInput<Tools extends AnyTools = readonly ToolEntry[]> = {
  model: ModelSetting;
  prompt: string;
  systemPrompt?: string | undefined;
  tools?: Tools | undefined;
  /** With `required`, the turn starts with a call of a tool. */
  toolChoice?: "auto" | "required" | undefined;
  /** How many characters of a tool's result the model reads. The default is 100,000. */
  maxToolOutput?: number | undefined;
  /** The conversation before this turn. A served agent adds its context's turns after these. */
  messages?: readonly ModelMessage[] | undefined;
  temperature?: number | undefined;
  /** For each call of the model. */
  maxTokens?: number | undefined;
  /** How many times the model may be called in one turn. The default is 8. */
  maxRounds?: number | undefined;
  /** Which tool calls a person is asked about: those that require it (the default), all, or none. */
  approval?: "required" | "always" | "never" | undefined;
  /** A JSON Schema, or a Standard Schema such as zod's. */
  outputSchema?: object | undefined;
  /** The AI SDK's. A model given by name reads `{ openaiCompatible: { … } }`, and passes unknown fields on. */
  providerOptions?: ProviderOptions | undefined;
};

/**
 * Why a model's turn ended.
 *
 * @example const isWhole = (reason: StopReason) => reason === "answered";
 */
export type StopReason = "answered" | "max_rounds" | "max_tokens" | "content_filter";

/**
 * The outputs of an `AgentTask`.
 *
 * @example
 * const { text, messages }: AgentTaskOutput = await new AgentTask().run({ model: "llama3.2", prompt: "Hello." });
 */
export type AgentTaskOutput<Answer = JsonObject> = {
  /** All that the model said in this turn, with a blank line between rounds. */
  text: string;
  /** The conversation with this turn in it, to pass to the next. */
  messages: ModelMessage[];
  rounds: number;
  stopReason: StopReason;
  /** The answer, where an `outputSchema` was given and the model answered. */
  object?: Answer;
  /** The tokens of all rounds, if the model's server counted every round. */
  tokens?: TokenCount;
};

// Room for a few tool calls and a correction, while a model that loops stays cheap.
export const DEFAULT_MAX_ROUNDS = 8;

export const agentInputSchema = {
  type: "object",
  properties: {
    model: {
      type: ["string", "object"],
      title: "Model",
      description: "A name served at OPENAI_BASE_URL, or { name, baseUrl, apiKey }",
    },
    prompt: { type: "string", title: "Prompt" },
    systemPrompt: { type: "string", title: "System prompt" },
    tools: {
      type: "array",
      title: "Tools",
      description: "Registered task types, remote agents as { agent: url }, and MCP servers as { mcp: url }",
    },
    messages: { type: "array", items: { type: "object" }, title: "Messages", description: "The conversation so far" },
    temperature: { type: "number", minimum: 0, title: "Temperature" },
    maxTokens: { type: "integer", minimum: 1, title: "Max tokens", description: "For each call of the model" },
    maxRounds: {
      type: "integer",
      minimum: 1,
      default: DEFAULT_MAX_ROUNDS,
      title: "Max rounds",
      description: "How many times the model may be called in one turn",
    },
    approval: {
      type: "string",
      enum: ["required", "always", "never"],
      title: "Approval",
      description: "Which tool calls a person is asked about. By default, those that require it",
    },
    outputSchema: { type: "object", title: "Output schema", description: "A JSON Schema for the answer" },
    toolChoice: {
      type: "string",
      enum: ["auto", "required"],
      title: "Tool choice",
      description: "With required, the turn starts with a call of a tool",
    },
    maxToolOutput: {
      type: "integer",
      minimum: 1,
      title: "Max tool output",
      description: "How many characters of a tool's result the model reads. By default, 100,000",
    },
    providerOptions: {
      type: "object",
      additionalProperties: { type: "object" },
      title: "Provider options",
      description: "The AI SDK's. For a model given by name: { openaiCompatible: { … } }",
    },
  },
  required: ["model", "prompt"],
  additionalProperties: false,
} as const satisfies DataPortSchema;

export const agentOutputSchema = {
  type: "object",
  properties: {
    text: { type: "string", title: "Text", "x-stream": "append" },
    messages: { type: "array", items: { type: "object" }, title: "Messages" },
    rounds: { type: "integer", title: "Rounds" },
    stopReason: {
      type: "string",
      enum: ["answered", "max_rounds", "max_tokens", "content_filter"],
      title: "Stop reason",
    },
    object: { type: "object", title: "Object" },
    tokens: {
      type: "object",
      properties: { input: { type: "integer" }, output: { type: "integer" } },
      title: "Tokens",
    },
  },
  required: ["text", "messages", "rounds", "stopReason"],
  additionalProperties: false,
} as const satisfies DataPortSchema;
