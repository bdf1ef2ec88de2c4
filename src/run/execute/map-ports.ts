// Which of a map's inputs its items share, and which lists it gives.
import type { ITask, IteratorTask, TaskInput } from "@workglow/task-graph";
import { portsOf, typesOf, variantsOf } from "../../util/binding/port-schema.ts";
import { isJsonObject } from "../../util/json.ts";
import { portsGivenBy } from "../ports/given.ts";
import { ALL_PORTS, ERROR_PORT, ROUNDS_PORT, resultNodesOf, rootsOf, socketsFedBy, wiresOutOf } from "../topology.ts";

function takesOnlyLists(port: unknown): boolean {
  const types = isJsonObject(port) ? typesOf(port).filter((type) => type !== "null") : [];
  return types.length > 0 && types.every((type) => type === "array");
}

/** Whether a value has more levels of lists than its port, and so is one value for each item. */
function isDeeper(value: unknown, port: unknown): boolean {
  if (!Array.isArray(value)) return false;
  if (!isJsonObject(port) || !takesOnlyLists(port)) return true;
  const items = variantsOf(port).find((variant) => variant.items)?.items;
  return value.some((each) => isDeeper(each, items));
}

/** The inputs that go whole to each item. Workglow would split them, as it does every list. */
export function sharedPorts(map: IteratorTask, input: TaskInput): string[] {
  const modes = map.iterationInputConfig ?? {};
  const scalars = Object.keys(modes).filter((name) => modes[name]?.mode === "scalar");
  const lists = rootsOf(map.subGraph)
    .filter((node) => node.type === "InputTask")
    .flatMap((node) => [...portsOf(node.inputSchema())])
    .filter(([name, port]) => modes[name]?.mode !== "array" && takesOnlyLists(port) && !isDeeper(input[name], port))
    .map(([name]) => name);
  const shared = [...scalars, ...lists];
  // With nothing else to split, the declared lists are the items.
  const splitsOther = Object.keys(input).some((name) => Array.isArray(input[name]) && !shared.includes(name));
  return splitsOther ? shared : [...scalars, ...lists.filter((name) => input[name] === undefined)];
}

/** Whether a split list would fit whole where a bare input node sends it, so that it may be meant for every item. */
export function looksShared(map: IteratorTask, port: string, value: unknown): boolean {
  if (map.iterationInputConfig?.[port]) return false;
  return rootsOf(map.subGraph)
    .filter((node) => node.type === "InputTask" && !portsOf(node.inputSchema()).has(port))
    .flatMap((node) => socketsFedBy({ node, port }))
    .some((target) => !isDeeper(value, portsOf(target.node.inputSchema()).get(target.port)));
}

/** The lists that a map gives even if no item has a value for them. Its schema lacks those of a bare output node. */
export function promisedLists(map: ITask): string[] {
  const given = resultNodesOf(map.subGraph)
    .filter((node) => node.type === "OutputTask" || node.hasChildren())
    .flatMap((node) => [...portsGivenBy(node).keys()]);
  const wired = wiresOutOf(map).map((wire) => wire.sourceTaskPortId);
  return [...given, ...wired].filter((name) => ![ALL_PORTS, ERROR_PORT, ROUNDS_PORT].includes(name));
}
