import { TaskRegistry } from "@workglow/task-graph";
import {
  graphSpecOf,
  type LoadOptions,
  loadFunction,
  loadGraph,
  loadTask,
  type NodeSpec,
  nodeSpecOf,
  type Runnable,
  refuseMistakes,
} from "../../run/index.ts";
import { AgentTask } from "../../tasks/agent/agent-task.ts";
import { usableTools } from "../../tasks/agent/tool-entries.ts";
import { registerA2ATasks } from "../../tasks/register.ts";
import { portsOf } from "../../util/binding/port-schema.ts";
import { type Mistake, ShapeError, suggestName } from "../../util/check-shape.ts";
import type { CheckedDescriptor, Skill } from "../../util/descriptor.ts";
import type { Logger } from "../../util/logger.ts";
import { typedSkills } from "../../util/media-type-schemas.ts";
import { agentRunnable, binaryPorts } from "./agent-runnable.ts";
import { RunExecutor, type RunExecutorOptions } from "./executor.ts";
import { ServedSkill } from "./served-skill.ts";
import { ServedSkills } from "./served-skills.ts";
import { inputSchemaFor, missingPorts, publishedSkill, unusedPorts } from "./skill-schemas.ts";
import { descriptorStorage, restoreDescriptor } from "./stored-descriptor.ts";

const SOURCE = "The descriptor";

/** What a descriptor runs, and the field that holds the host's values for it. */
interface Target {
  field: string;
  isAgent: boolean;
  runnableFor(skill: Skill): Runnable;
}

function agentTarget(spec: NodeSpec, field: string, options: LoadOptions, logger: Logger): Target {
  const { defaults = {} } = spec;
  const settings = Array.isArray(defaults.tools)
    ? { ...defaults, tools: usableTools(defaults.tools, logger) }
    : defaults;
  const load = (defaults: NodeSpec["defaults"]): Runnable =>
    loadTask({ ...spec, id: "agent", defaults }, { ...options, at: "task.", defaultsField: field });
  return { field, isAgent: true, runnableFor: (skill) => agentRunnable(settings, skill, load) };
}

function plainTarget(runnable: Runnable, field: string, logger: Logger): Target {
  for (const warning of runnable.warnings) logger.warn(warning);
  return { field, isAgent: false, runnableFor: () => runnable };
}

function targetOf(descriptor: CheckedDescriptor, logger: Logger): Target {
  const { agentInput, task, graph, functions, resolveFile } = descriptor;
  if (functions) return { field: "functions", isAgent: false, runnableFor: (skill) => loadFunction(descriptor, skill) };
  const options = { source: SOURCE, resolveFile };
  if (agentInput) {
    const spec = { type: AgentTask.type, taskClass: AgentTask as NodeSpec["taskClass"], defaults: agentInput };
    return agentTarget(spec, "agentInput", options, logger);
  }
  if (task) {
    const spec = nodeSpecOf(task, SOURCE);
    const { prototype } = Object(spec.taskClass ?? TaskRegistry.all.get(spec.type));
    if (prototype === AgentTask.prototype || prototype instanceof AgentTask)
      return agentTarget(spec, "task.defaults", options, logger);
    return plainTarget(loadTask(spec, { ...options, at: "task." }), "task.defaults", logger);
  }
  if (graph) return plainTarget(loadGraph(graphSpecOf(graph, SOURCE), { ...options, at: "graph." }), "graph", logger);
  const problem = 'Nothing is there to run. Add one of "agentInput", "task" and "graph".';
  throw new ShapeError(SOURCE, [{ field: "", problem }]);
}

function skillMistakes(skill: Skill, index: number, { inputs }: Runnable, { field, isAgent }: Target): Mistake[] {
  const unsettable = inputs.unsettable.map((name) => ({
    field,
    problem: `leaves the required port "${name}" unset, and it is never a caller's to set. Give it a value.`,
  }));
  return [
    ...(index === 0 ? unsettable : []),
    ...missingPorts(skill, inputs, `skills[${index}]`),
    ...(isAgent ? binaryPorts(skill, `skills[${index}]`) : []),
  ];
}

/** A model or function that takes a prompt and gives text needs no schema to say so. */
function withoutPlainSchemas(published: Skill, written: Skill): Skill {
  const isPlain = !written.outputSchema && portsOf(published.outputSchema).size === 1;
  return {
    ...published,
    inputSchema: written.inputSchema && published.inputSchema,
    outputSchema: isPlain ? undefined : published.outputSchema,
  };
}

function warnOfIdlePorts(skill: Skill, served: ServedSkill, logger: Logger): void {
  const { inputs } = served.runnable;
  for (const name of unusedPorts(skill, inputs)) {
    const fix = suggestName(name, [...inputs.open.keys()]);
    logger.warn(`The skill "${skill.id}" declares the port "${name}", which is not one of what it runs. ${fix}`);
  }
  for (const name of inputs.invented.keys()) {
    const why = "it has the value that Workglow makes up for an unset port";
    logger.warn(
      `No caller of the skill "${skill.id}" can set "${name}": ${why}. To offer it, serve { type, defaults }.`,
    );
  }
  if (served.input.isTrigger)
    logger.warn(`The skill "${skill.id}" needs no port of a caller, so any message sets it off.`);
  if (portsOf(inputSchemaFor(skill, inputs)).has("model") && !inputs.isHosts("model") && inputs.open.has("model")) {
    const fix = 'If it names a language model, give the port `format: "model"` or a value in "defaults".';
    logger.warn(`A caller of the skill "${skill.id}" can set the port "model". ${fix}`);
  }
}

function loadSkills(descriptor: CheckedDescriptor, logger: Logger): { served: ServedSkills; published: Skill[] } {
  const target = targetOf(descriptor, logger);
  const plans = descriptor.skills.map((skill) => ({ skill, runnable: target.runnableFor(skill) }));
  refuseMistakes(
    SOURCE,
    plans.flatMap(({ skill, runnable }, index) => skillMistakes(skill, index, runnable, target)),
  );

  const skills = plans.map(({ skill, runnable }) => {
    const published = publishedSkill(skill, runnable);
    return target.isAgent || descriptor.functions ? withoutPlainSchemas(published, skill) : published;
  });
  const typed = typedSkills({ id: descriptor.id, skills });
  const served = plans.map(({ skill, runnable }, index) => {
    const servedSkill = new ServedSkill(skill, runnable, typed[index]);
    if (!descriptor.functions) warnOfIdlePorts(skill, servedSkill, logger);
    return servedSkill;
  });
  return { served: new ServedSkills(served, descriptor), published: skills };
}

/**
 * The executor for what a descriptor runs, and the descriptor with each skill's schemas filled in, for the card.
 * Whatever can be known to fail before the first message throws a `ShapeError` here.
 */
export function serveDescriptor(
  descriptor: CheckedDescriptor,
  options: Pick<RunExecutorOptions, "logger" | "wakeUrlOf" | "operators">,
): { executor: RunExecutor; descriptor: CheckedDescriptor; skills: ServedSkills } {
  const { logger } = options;
  registerA2ATasks();
  const { resolveFile, durable = true, ...rest } = descriptor;
  const specs = {
    task: rest.task && nodeSpecOf(rest.task, SOURCE),
    graph: rest.graph && graphSpecOf(rest.graph, SOURCE),
  };
  const { served: skills, published } = loadSkills({ ...descriptor, ...specs }, logger);
  const restore = (json: string): ServedSkills => loadSkills(restoreDescriptor(json, descriptor), logger).served;
  const served = {
    skills,
    isDurable: durable,
    isFunction: "functions" in rest,
    ...descriptorStorage({ ...rest, ...specs }),
    restore,
  };
  return {
    executor: new RunExecutor({ ...options, resolveFile, served }),
    descriptor: { ...descriptor, skills: published },
    skills,
  };
}
