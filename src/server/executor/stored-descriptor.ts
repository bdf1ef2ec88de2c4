// A Standard Schema is code. A run keeps what its input schema gave, so it can do without that schema after a deploy.
import type { StandardSchemaV1 } from "@standard-schema/spec";
import deepEqual from "fast-deep-equal/es6/index.js";
import { GraphChangedError } from "../../run/index.ts";
import { type CheckedDescriptor, checkDescriptor, type Skill } from "../../util/descriptor.ts";
import { type Storage, storageOf } from "./stored-graph.ts";

type StoredSkill = Omit<Skill, "standardInput"> & { standardInput?: true };

export function descriptorStorage(descriptor: { skills: Skill[] }): Storage {
  // An output schema is applied when the run ends, and its JSON Schema says nothing of its refinements and transforms.
  const index = descriptor.skills.findIndex(({ standardOutput }) => standardOutput);
  if (index >= 0) {
    const fix = "Give its JSON Schema instead, as z.toJSONSchema() does.";
    return { unstored: `skills[${index}].outputSchema is a Standard Schema, which is code. ${fix}` };
  }
  const skills = descriptor.skills.map((skill) => ({ ...skill, standardInput: skill.standardInput && true }));
  return storageOf({ ...descriptor, skills });
}

/** Applied only to a run whose parsed input could not be stored. */
function standardInputFor({ id, inputSchema }: StoredSkill, current: Skill[]): StandardSchemaV1 {
  const same = current.find((skill) => skill.id === id && deepEqual(skill.inputSchema, inputSchema));
  const validate = (): never => {
    throw new GraphChangedError(
      `The inputSchema of the skill "${id}" has changed, and what it made of this run's input could not be stored.`,
    );
  };
  return same?.standardInput ?? { "~standard": { version: 1, vendor: "@workglow/a2a", validate } };
}

/** The descriptor of an earlier deploy, with the code that it needs from the current one, if there is one. */
export function restoreDescriptor(json: string, current?: CheckedDescriptor): CheckedDescriptor {
  const stored: { skills: StoredSkill[] } = JSON.parse(json);
  const skills = stored.skills.map((skill) =>
    skill.standardInput ? { ...skill, standardInput: standardInputFor(skill, current?.skills ?? []) } : skill,
  );
  return checkDescriptor({ ...stored, skills, resolveFile: current?.resolveFile });
}
