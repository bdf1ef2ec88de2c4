import type { Tool as AiSdkTool, Schema } from "ai";
import type { JsonObject } from "../util/json.ts";
import { checkedSchema } from "./checked-schema.ts";
import { withDistinctNames } from "./names.ts";
import { runTool, type Tool, type ToolContext, type ToolResult } from "./tool.ts";
import type { Toolkit } from "./toolkit.ts";

/**
 * Tools in the AI SDK's form, with their arguments checked. Each gives a `ToolResult`, of which the model reads
 * `output`. `memory` keeps one user's conversations apart from another's.
 *
 * @example
 * await generateText({ model, prompt, tools: toAiSdkTools(toolkit.tools()), stopWhen: isStepCount(8) });
 */
export function toAiSdkTools(
  tools: readonly Tool[] | Toolkit,
  { memory }: Pick<ToolContext, "memory"> = {},
): Record<string, AiSdkTool<JsonObject, ToolResult>> {
  const list = withDistinctNames("tools" in tools ? tools.tools() : tools);
  return Object.fromEntries(list.map((tool) => [tool.name, toAiSdkTool(tool, memory)]));
}

/** What the AI SDK's `jsonSchema()` returns. Importing that would load the SDK for people who use no model. */
export function toAiSdkSchema(schema: object | undefined): Schema<JsonObject> {
  return { [Symbol.for("vercel.ai.schema")]: true, ...checkedSchema(schema) } as unknown as Schema<JsonObject>;
}

function toAiSdkTool(tool: Tool, memory: ToolContext["memory"]): AiSdkTool<JsonObject, ToolResult> {
  return {
    description: tool.description,
    inputSchema: toAiSdkSchema(tool.inputSchema),
    needsApproval: Boolean(tool.requiresApproval),
    execute: (args, options) => runTool(tool, args, { signal: options?.abortSignal, memory }),
    toModelOutput: ({ output: result }) => ({ type: result.isError ? "error-text" : "text", value: result.output }),
  };
}
