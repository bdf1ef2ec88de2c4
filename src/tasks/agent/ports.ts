import type { DataPortSchema } from "@workglow/util/schema";
import type { ModelMessage } from "ai";
import type { JsonObject } from "../../util/json.ts";
import type { ModelSetting } from "./model-setting.ts";
import type { ToolEntry } from "./tool-entries.ts";

export type AgentTaskInput = {
  model: ModelSetting;
  prompt: string;
  systemPrompt?: string | undefined;
  tools?: readonly ToolEntry[] | undefined;
  /** The conversation before this turn. */
  messages?: readonly ModelMessage[] | undefined;
  temperature?: number | undefined;
  maxTokens?: number | undefined;
  maxRounds?: number | undefined;
  /** Which tool calls a person is asked about: those that require it, all, or none. */
  approval?: "required" | "always" | "never" | undefined;
  outputSchema?: object | undefined;
};

export type StopReason = "answered" | "max_rounds" | "max_tokens" | "content_filter";

export type AgentTaskOutput = {
  /** All that the model said in this turn, with a blank line between rounds. */
  text: string;
  /** The conversation with this turn in it, to pass to the next. */
  messages: ModelMessage[];
  rounds: number;
  stopReason: StopReason;
  /** The answer, where an `outputSchema` was given and the model answered. */
  object?: JsonObject;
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
    tools: { type: "array", title: "Tools", description: "Registered task types, and remote agents as { agent: url }" },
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
  },
  required: ["text", "messages", "rounds", "stopReason"],
  additionalProperties: false,
} as const satisfies DataPortSchema;
