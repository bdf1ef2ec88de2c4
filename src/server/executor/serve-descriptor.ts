import { AgentTask } from "../../tasks/agent/agent-task.ts";
import type { AgentTaskInput } from "../../tasks/agent/ports.ts";
import { usableTools } from "../../tasks/agent/tool-entries.ts";
import { portsOf } from "../../util/binding/port-schema.ts";
import { type Mistake, ShapeError, suggestName } from "../../util/check-shape.ts";
import type { Descriptor, Skill } from "../../util/descriptor.ts";
import type { JsonObject } from "../../util/json.ts";
import type { Logger } from "../../util/logger.ts";
import { typedSkills } from "../../util/media-type-schemas.ts";
import { agentRunnable, binaryPorts } from "./agent-runnable.ts";
import { SavedExecutor } from "./executor.ts";
import {
  createGraph,
  createTask,
  deadWires,
  defaultsMistakes,
  graphMistakes,
  refuseMistakes,
  registerStandardTasks,
  taskMistakes,
} from "./load.ts";
import { graphRunnable, type Runnable, starvedPorts, taskRunnable } from "./runnable.ts";
import { ServedSkill } from "./served-skill.ts";
import { missingPorts, publishedSkill, unusedPorts } from "./skill-schemas.ts";
import type { ServedExecutor } from "./turn.ts";

const SOURCE = "The descriptor";

/** What a descriptor runs, and the field that holds the host's values for it. */
interface Target {
  field: string;
  isAgent: boolean;
  runnableFor(skill: Skill): Runnable;
}

function agentTarget(settings: JsonObject, field: string, config: JsonObject | undefined, logger: Logger): Target {
  const create = (defaults: JsonObject): AgentTask =>
    new AgentTask({ ...config, id: "agent", defaults: defaults as Partial<AgentTaskInput> });
  refuseMistakes(SOURCE, defaultsMistakes(create(settings), settings, field));
  const usable = Array.isArray(settings.tools) ? { ...settings, tools: usableTools(settings.tools, logger) } : settings;
  return { field, isAgent: true, runnableFor: (skill) => agentRunnable(usable, skill, create) };
}

function targetOf({ agentInput, task, graph }: Descriptor, logger: Logger): Target {
  if (agentInput) return agentTarget(agentInput, "agentInput", undefined, logger);
  if (task) {
    refuseMistakes(SOURCE, taskMistakes(task, "task."));
    const sample = createTask(task);
    if (sample instanceof AgentTask) return agentTarget(task.defaults ?? {}, "task.defaults", task.config, logger);
    refuseMistakes(SOURCE, defaultsMistakes(sample, task.defaults ?? {}, "task.defaults"));
    const runnable = taskRunnable(task);
    return { field: "task.defaults", isAgent: false, runnableFor: () => runnable };
  }
  if (graph) {
    refuseMistakes(SOURCE, graphMistakes(graph, "graph."));
    for (const warning of deadWires(createGraph(graph))) logger.warn(warning);
    const runnable = graphRunnable(graph);
    return { field: "graph", isAgent: false, runnableFor: () => runnable };
  }
  const problem = 'Nothing is there to run. Add one of "agentInput", "task" and "graph".';
  throw new ShapeError(SOURCE, [{ field: "", problem }]);
}

function skillMistakes(skill: Skill, index: number, runnable: Runnable, target: Target): Mistake[] {
  return [
    ...(index === 0 ? starvedPorts(runnable, target.field) : []),
    ...missingPorts(skill, runnable.inputs, `skills[${index}]`),
    ...(target.isAgent ? binaryPorts(skill, `skills[${index}]`) : []),
  ];
}

/** A model that takes a prompt and gives text needs no schema to say so. */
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
  if (!served.takesInput) logger.warn(`The skill "${skill.id}" has no port for a caller, so any message sets it off.`);
}

/**
 * The executor for what a descriptor runs, and the descriptor with each skill's schemas filled in, for the card.
 * Whatever can be known to fail before the first message throws a `ShapeError` here.
 */
export function serveDescriptor(
  descriptor: Descriptor,
  { logger }: { logger: Logger },
): { executor: ServedExecutor; descriptor: Descriptor } {
  registerStandardTasks();
  const target = targetOf(descriptor, logger);
  const plans = descriptor.skills.map((skill) => ({ skill, runnable: target.runnableFor(skill) }));
  refuseMistakes(
    SOURCE,
    plans.flatMap(({ skill, runnable }, index) => skillMistakes(skill, index, runnable, target)),
  );

  const skills = plans.map(({ skill, runnable }) => {
    const published = publishedSkill(skill, runnable);
    return target.isAgent ? withoutPlainSchemas(published, skill) : published;
  });
  const typed = typedSkills({ id: descriptor.id, skills });
  const served = plans.map(({ skill, runnable }, index) => {
    const servedSkill = new ServedSkill(skill, runnable, typed[index]);
    warnOfIdlePorts(skill, servedSkill, logger);
    return servedSkill;
  });
  return {
    executor: new SavedExecutor(served, { askForInput: descriptor.askForInput, logger }),
    descriptor: { ...descriptor, skills },
  };
}
