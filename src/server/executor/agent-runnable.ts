import type { ITask } from "@workglow/task-graph";
import { fileFormOf, fileTypeOf } from "../../util/binding/files.ts";
import { type PortSchema, portsOf, withoutPorts } from "../../util/binding/port-schema.ts";
import type { Mistake } from "../../util/check-shape.ts";
import type { Skill } from "../../util/descriptor.ts";
import { isJsonObject, type JsonObject } from "../../util/json.ts";
import { taskInputs } from "./ports/inputs.ts";
import { outputsOf } from "./ports/outputs.ts";
import { portSetOf } from "./ports/port-set.ts";
import { type Runnable, taskInstance } from "./runnable.ts";

/** A model has one input, so a skill's other ports follow the prompt as JSON. */
function promptOf({ prompt, ...others }: JsonObject): string {
  const hasText = typeof prompt === "string";
  const fields = hasText ? others : { prompt, ...others };
  return [hasText ? prompt : "", Object.keys(fields).length > 0 ? JSON.stringify(fields) : ""]
    .filter(Boolean)
    .join("\n\n");
}

/** What to ask the model for, where a skill promises more than text: its `object`, or its other ports. */
function objectSchemaFor({ outputSchema }: Skill, agentPorts: Map<string, JsonObject>): PortSchema | undefined {
  if (!outputSchema) return undefined;
  const fields = withoutPorts(outputSchema, (name) => agentPorts.has(name));
  return portsOf(fields).size > 0 ? fields : portsOf(outputSchema).get("object");
}

/** The answer's `text` and `object`, and the object's own fields as ports. The transcript is not among them. */
function answerOf({ text, object }: JsonObject): JsonObject {
  return { ...(isJsonObject(object) && object), text, object };
}

/** An `AgentTask` with the host's settings, as one skill runs it. */
export function agentRunnable(settings: JsonObject, skill: Skill, create: (defaults: JsonObject) => ITask): Runnable {
  const outputSchema = settings.outputSchema ?? objectSchemaFor(skill, portsOf(create(settings).outputSchema()));
  const defaults = outputSchema ? { ...settings, outputSchema } : settings;
  const sample = create(defaults);
  const inputs = taskInputs(sample, settings);
  const hostPrompts = inputs.withheld.has("prompt");
  const { offered, isPrivate } = outputsOf([sample]);
  const answerFields = portsOf(outputSchema);
  for (const [name, port] of portSetOf({ properties: { object: outputSchema ?? false } })) {
    offered.set(name, { ...port, origin: outputSchema });
  }
  return {
    inputs: { ...inputs, takesAny: !hostPrompts },
    outputs: { offered, isPrivate: (name) => isPrivate(name) && !answerFields.has(name) },
    instantiate(ports) {
      const instance = taskInstance(create(defaults), hostPrompts ? {} : { prompt: promptOf(ports) });
      return { ...instance, run: (signal, registry) => instance.run(signal, registry).then(answerOf) };
    },
  };
}

/** A skill's file ports that no prompt can hold. */
export function binaryPorts({ inputSchema }: Skill, field: string): Mistake[] {
  return [...portsOf(inputSchema)]
    .filter(([, port]) => fileTypeOf(port) !== undefined && !["text", "url"].includes(fileFormOf(port)))
    .map(([name]) => ({
      field: `${field}.inputSchema.properties.${name}`,
      problem: "takes a file, and an AgentTask reads only text. Make it a string of a text/… type, or serve a graph.",
    }));
}
