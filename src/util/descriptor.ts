import { z } from "zod";
import { type PortSchema, schemaProblem } from "./binding/port-schema.ts";
import { resolveSchema } from "./binding/resolve-schema.ts";
import { checkShape } from "./check-shape.ts";
import { type AnyFunction, anyFunction } from "./function-definition.ts";
import { assertGraphSize } from "./graph-size.ts";
import { isJsonObject, type JsonObject } from "./json.ts";
import {
  isLive,
  jsonObject,
  type Live,
  type SavedGraph,
  type SavedTask,
  savedForm,
  savedGraphSchema,
  savedTaskSchema,
} from "./saved-graph.ts";
import type { Schema } from "./standard-schema.ts";
import { isStandardSchema } from "./standard-schema.ts";
import { type StandardSchemas, withJsonSchemas } from "./standard-skills.ts";

/**
 * One thing that an agent offers. Without schemas, it takes and gives the ports of what the agent runs.
 *
 * @example
 * const skill: SkillDescriptor = { id: "convert", description: "Converts money.", examples: ["5 EUR in USD"] };
 */
export interface SkillDescriptor {
  id: string;
  name?: string;
  description?: string;
  tags?: readonly string[];
  examples?: readonly string[];
  /**
   * A JSON Schema, or a Standard Schema such as zod's, for one object. One from pydantic or OpenAPI works as it is,
   * with its local `$ref`s. A `default` of `null` leaves a port unset.
   */
  inputSchema?: PortSchema | Schema | boolean;
  outputSchema?: PortSchema | Schema | boolean;
}

/** The names of an `AgentTask`'s inputs. It checks their values at start. */
export type AgentInput = {
  [Name in
    | "model"
    | "prompt"
    | "systemPrompt"
    | "tools"
    | "toolChoice"
    | "maxToolOutput"
    | "messages"
    | "temperature"
    | "maxTokens"
    | "maxRounds"
    | "approval"
    | "outputSchema"
    | "providerOptions"]?: unknown;
};

/**
 * What an agent says of itself, and what it runs: one of `agentInput`, `task` and `graph`.
 *
 * @example
 * const descriptor: AgentDescriptor = {
 *   id: "poet", name: "Poet", description: "Answers in verse.",
 *   agentInput: { model: "llama3.2", systemPrompt: "Answer in verse." },
 * };
 */
export interface AgentDescriptor {
  id: string;
  name: string;
  description: string;
  version?: string;
  provider?: { organization: string; url: string };
  documentationUrl?: string;
  iconUrl?: string;
  skills?: readonly SkillDescriptor[];
  /** The inputs of an `AgentTask`. The model gets a message's data as JSON, after the prompt. */
  agentInput?: AgentInput;
  task?: SavedTask | Live;
  /** Each run gets new nodes, made from each node's class, config and defaults. */
  graph?: SavedGraph | Live;
  /** Each skill's function, by the skill's id. `defineAgent` sets this. */
  functions?: Readonly<Record<string, AnyFunction>>;
  /** Asks the caller for required ports that are missing, instead of refusing. `metadata.port` names the port. */
  askForInput?: boolean;
  /** Refuses a message with a field that no port takes, instead of naming the field in `metadata.ignoredFields`. */
  strictInput?: boolean;
  /** With `false`, runs are not journaled: a crash or a shutdown fails them, and they never park. */
  durable?: boolean;
  /** Any step may run again after a crash, because running it twice does no harm. */
  idempotent?: boolean;
  /** Modules that register the agent's own tasks. The command loads them; in code, import them yourself. */
  imports?: readonly string[];
  /** Turns each path that a File Loader is given into the one to read. By default, paths start at the working folder. */
  resolveFile?: ResolveFile;
}

/** It may throw to refuse the path. */
export type ResolveFile = (path: string) => string | Promise<string>;

export interface Skill extends Required<Omit<SkillDescriptor, "inputSchema" | "outputSchema">>, StandardSchemas {
  inputSchema?: PortSchema;
  outputSchema?: PortSchema;
}

/** A descriptor that has been checked, with its defaults filled in. It has at least one skill. */
export interface CheckedDescriptor extends AgentDescriptor {
  version: string;
  skills: Skill[];
  askForInput: boolean;
  strictInput?: boolean | undefined;
  idempotent: boolean;
}

/**
 * A checked descriptor whose task or graph is in its saved form.
 *
 * @example const descriptor: Descriptor = parseDescriptor(json, "agent.json");
 */
export interface Descriptor extends CheckedDescriptor {
  task?: SavedTask;
  graph?: SavedGraph;
}

const text = z.string().trim().min(1);
const webUrl = z.url({ protocol: /^https?$/, error: "is not a URL. Write it in full, starting with https://." });

const portSchema = jsonObject.overwrite(resolveSchema).superRefine((schema, context) => {
  const message = schemaProblem(schema);
  if (message) context.addIssue({ code: "custom", message });
});

const skillSchema = z.strictObject({
  id: text.describe("What a caller puts in metadata.skillId."),
  name: text.optional(),
  description: z.string().optional(),
  tags: z.array(z.string()).default([]),
  examples: z.array(z.string()).default([]).describe("Messages that a caller might send."),
  inputSchema: portSchema.optional().describe("A JSON Schema whose properties are the ports that a caller may set."),
  outputSchema: portSchema.optional().describe("A JSON Schema whose properties are the ports that go back."),
});

function checkSkillIds(skills: { id: string }[], context: z.RefinementCtx): void {
  skills.forEach(({ id }, index) => {
    if (skills.findIndex((skill) => skill.id === id) === index) return;
    const message = "is also the id of an earlier skill. Give each skill its own.";
    context.addIssue({ code: "custom", path: [index, "id"], message });
  });
}

// Loose, because `AgentTask` has the last word on its own ports.
const agentInputSchema = z.looseObject({
  model: z.unknown().optional().describe("A name served at OPENAI_BASE_URL, or { name, baseUrl, apiKey }."),
  systemPrompt: z.string().optional(),
  tools: z
    .array(z.unknown())
    .optional()
    .describe("Registered task types, remote agents as { agent: url }, and MCP servers as { mcp: url }."),
  temperature: z.number().min(0).optional(),
  maxTokens: z.int().min(1).optional(),
  maxRounds: z.int().min(1).optional().describe("How many times the model may be called in one turn."),
  outputSchema: jsonObject.optional().describe("A JSON Schema for the object that the model must answer with."),
});

export const descriptorFields = z.strictObject({
  $schema: z.string().optional(),
  id: text.describe("A short name that does not change. It appears in the skills' media types."),
  name: text,
  description: z.string().describe("What the agent does. Models and people choose an agent by it."),
  version: text.default("1.0.0"),
  provider: z.strictObject({ organization: text, url: webUrl }).optional(),
  documentationUrl: webUrl.optional(),
  iconUrl: webUrl.optional(),
  skills: z.array(skillSchema).superRefine(checkSkillIds).default([]),
  agentInput: agentInputSchema.optional().describe("Runs an AgentTask with these inputs."),
  task: savedTaskSchema.optional().describe("Runs this saved task."),
  graph: savedGraphSchema.optional(),
  askForInput: z.boolean().default(false).describe("Asks the caller for required ports that are missing."),
  strictInput: z.boolean().optional().describe("Refuses a message with a field that no port takes."),
  durable: z.boolean().optional().describe("With false, runs are not journaled, and a crash fails them."),
  idempotent: z.boolean().default(false).describe("Any step may run again after a crash."),
  imports: z.array(text).optional().describe("Modules that register the agent's own tasks, relative to this file."),
});

/** The fields that say what an agent runs. */
export const RUNNABLE_FIELDS = ["agentInput", "task", "graph"] as const;
export const CODE_RUNNABLE_FIELDS = [...RUNNABLE_FIELDS, "functions"] as const;

function checkOneRunnable(descriptor: JsonObject, context: z.RefinementCtx): void {
  const [first, ...others] = CODE_RUNNABLE_FIELDS.filter((field) => descriptor[field] !== undefined);
  const message = `cannot stand beside "${first}": an agent runs one thing. Remove one of them.`;
  for (const field of others) context.addIssue({ code: "custom", path: [field], message });
}

const codeFields = descriptorFields.extend({
  agentInput: agentInputSchema
    .extend({
      outputSchema: z
        .custom<object>((value) => isJsonObject(value) || isStandardSchema(value), "must be a schema.")
        .optional(),
    })
    .optional(),
  resolveFile: z.custom<ResolveFile>((value) => typeof value === "function", "must be a function.").optional(),
});
const descriptorSchema = codeFields.superRefine(checkOneRunnable);
// The runner checks a live task or graph.
const liveSchema = codeFields
  .extend({ task: z.custom<Live>().optional(), graph: z.custom<Live>().optional() })
  .superRefine(checkOneRunnable);
const functionsSchema = codeFields
  .extend({ functions: z.record(z.string(), anyFunction) })
  .superRefine(checkOneRunnable)
  .superRefine(({ skills, functions }, context) => {
    if (skills.length > 0 && skills.every(({ id }) => Object.hasOwn(functions, id))) return;
    context.addIssue({ code: "custom", path: ["skills"], message: "must each have a function. Use defineAgent()." });
  });

/**
 * Checks a descriptor and fills in its defaults. Throws a `ShapeError` that gives the field and the fix for each
 * mistake, under the name `source`.
 *
 * @example parseDescriptor(parseJsonc(text), "agent.json")
 */
export function parseDescriptor(json: unknown, source = "The descriptor"): Descriptor {
  const plain = isJsonObject(json) ? { ...json, task: savedForm(json.task), graph: savedForm(json.graph) } : json;
  return checkDescriptor(plain, source) as Descriptor;
}

/** The same, but a live task or graph stays live, so it may hold code that cannot be saved. */
export function checkDescriptor(json: unknown, source = "The descriptor"): CheckedDescriptor {
  const { task, graph, functions } = Object(json);
  // A task's class has the shape of `{ type }`, so the compiler lets it stand for one.
  if (typeof task === "function" && typeof task.type === "string")
    return checkDescriptor({ ...Object(json), task: { type: task.type } }, source);
  assertGraphSize(graph ?? { tasks: [task] }, source, graph ? "graph" : "task");
  const schema = isLive(task) || isLive(graph) ? liveSchema : descriptorSchema;
  const [plain, standards] = withJsonSchemas(json, source);
  const { $schema: _, ...descriptor } = checkShape<z.output<typeof schema>>(
    functions ? functionsSchema : schema,
    plain,
    source,
  );
  const { id, name } = descriptor;
  // The protocol requires a description, and the SDK leaves an empty one out.
  const description = descriptor.description || name;
  const skills = descriptor.skills.map((skill, index) => ({
    ...skill,
    ...standards[index],
    name: skill.name ?? skill.id,
    description: skill.description || description,
  }));
  return {
    ...descriptor,
    description,
    skills: skills.length > 0 ? skills : [{ id, name, description, tags: [], examples: [] }],
  };
}
