import { type TaskConfig, TaskConfigSchema } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import type { McpServer } from "../../tools/mcp/server.ts";
import { cleanPeerSchema } from "../../util/card/peer-schema.ts";
import type { FileValue } from "../../util/file-value.ts";
import type { JsonObject } from "../../util/json.ts";
import { CONFIG_SCHEMA as AGENT_CONFIG_SCHEMA, OUTPUT_PORTS } from "../remote/ports.ts";
import { WORKGLOW_NAMES } from "../remote/skill-ports.ts";

/**
 * The settings of an `McpToolTask`. `discover()` fills in the two schemas.
 *
 * @example const config: McpToolConfig = { mcp: "https://shop.example/mcp", tool: "refund" };
 */
export type McpToolConfig = TaskConfig &
  Partial<McpServer> & {
    tool?: string | undefined;
    toolInputSchema?: JsonObject | undefined;
    toolOutputSchema?: JsonObject | undefined;
  };

/**
 * What an `McpToolTask` gives, beside the fields of the tool's output schema. `data` is the structured content.
 * `files` has images, audio, binary resources and links. A link is never fetched.
 *
 * @example const { text, data, files }: McpToolOutput = await node.run({ order: "A-17" });
 */
export type McpToolOutput = { text: string; data: JsonObject; files: FileValue[]; [port: string]: unknown };

const { headers, oauth } = Object(AGENT_CONFIG_SCHEMA).properties;

export const CONFIG_SCHEMA = {
  type: "object",
  properties: {
    ...TaskConfigSchema.properties,
    mcp: { type: ["string", "object"], title: "Server", description: 'A URL, or { "command": …, "args": [ … ] }' },
    tool: { type: "string", title: "Tool" },
    headers,
    oauth,
    toolInputSchema: { type: "object", "x-ui-hidden": true },
    toolOutputSchema: { type: "object", "x-ui-hidden": true },
  },
  additionalProperties: false,
} as DataPortSchema;

const ARGUMENTS = { type: "object", title: "Arguments", description: "All of the tool's arguments." };
const BUILT_IN_OUTPUTS = {
  text: { type: "string", title: "Text" },
  data: { type: "object", title: "Data", description: "The tool's structured result." },
  files: OUTPUT_PORTS.files,
};

function portsIn(schema: { properties: JsonObject } | undefined): JsonObject {
  return Object.fromEntries(
    Object.entries(schema?.properties ?? {}).filter(([name]) => !WORKGLOW_NAMES.includes(name)),
  );
}

const schemaOf = (properties: JsonObject, required: unknown = []): DataPortSchema =>
  ({ type: "object", properties, required, additionalProperties: false }) as DataPortSchema;

/** A node's ports. With no input schema, it has the one port `arguments`. */
export class ToolPorts {
  static readonly NONE = new ToolPorts(undefined, undefined);

  readonly inputSchema: DataPortSchema;
  readonly outputSchema: DataPortSchema;
  readonly inputNames: string[];
  /** The saved output schema, which later nodes count on. */
  readonly promised: JsonObject | undefined;
  readonly #isTyped: boolean;

  /** A saved graph may come from anyone, so its schemas go through the allow-list again. */
  constructor(savedInput: unknown, savedOutput: unknown) {
    const [input, output] = [cleanPeerSchema(savedInput), cleanPeerSchema(savedOutput)];
    const inputs = input ? portsIn(input) : { arguments: ARGUMENTS };
    this.#isTyped = input !== undefined;
    this.inputNames = Object.keys(inputs);
    this.inputSchema = schemaOf(inputs, input?.required);
    this.outputSchema = schemaOf({ ...BUILT_IN_OUTPUTS, ...portsIn(output) });
    this.promised = output;
  }

  argumentsIn(input: JsonObject): JsonObject {
    if (!this.#isTyped) return (input.arguments ?? {}) as JsonObject;
    return Object.fromEntries(
      this.inputNames.flatMap((name) => (input[name] === undefined ? [] : [[name, input[name]]])),
    );
  }

  /** A field of the tool's takes the place of a built-in port of its name. */
  outputOf({ text, data, files }: Pick<McpToolOutput, "text" | "data" | "files">): McpToolOutput {
    const fields = Object.keys(portsIn(this.promised as { properties: JsonObject })).map((name) => [name, data[name]]);
    const entries = Object.entries({ text, data, files, ...Object.fromEntries(fields) });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as McpToolOutput;
  }
}
