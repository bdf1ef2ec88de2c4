import { TaskRegistry } from "@workglow/task-graph";
import { findingsOf, isSet, NEEDS_VALUE } from "../../run/index.ts";
import { compile } from "../../util/binding/port-schema.ts";
import type { Mistake } from "../../util/check-shape.ts";
import { isJsonObject } from "../../util/json.ts";
import { asDrawn } from "../editor/drawn.ts";
import { extract } from "../editor/edit.ts";
import { lacksList } from "../editor/for-each.ts";
import { allGraphs, containersAlong, graphAt } from "../editor/nesting.ts";
import { portsOfGraph } from "../editor/ports.ts";
import { titleOf } from "../editor/views.ts";
import { FLOW_WORDS, FOR_EACH_TYPE } from "../graph/flow-types.ts";
import { AGENT_TYPE, findNode, type Graph, type GraphNode, INPUT_TYPE, idOf, MODEL_TYPE } from "../graph/graph.ts";
import { isWithin, type Problem, type Purpose, placeOf } from "../graph/problem.ts";
import { IN_FILE } from "../graph/secrets.ts";
import { unreadIn, withoutUnread } from "../graph/unread.ts";
import { shapeOf } from "./catalog.ts";
import { secretUses } from "./consent.ts";
import { StudioRequestError } from "./request-error.ts";

/** Only these fields of these nodes expand `${NAME}`. Anywhere else it is text. */
const EXPANDING_TYPES = [AGENT_TYPE, MODEL_TYPE, "A2ARouterTask", "McpToolTask"];
const EXPANDED_FIELD = /^(agentUrl|endpoint|headers|oauth|model|tools|agents|mcp)$/;

const titleOfNode = (node: Pick<GraphNode, "type" | "config">): string =>
  titleOf(node, FLOW_WORDS.get(node.type) ?? TaskRegistry.all.get(node.type));

const lastName = (field: string): string => field.replace(/^.*\./s, "");

/** A model's tool is a node of its own on the canvas, and its problems belong there. */
function drawnThroughout(graph: Graph): Graph {
  const { tasks, dataflows } = asDrawn(graph);
  return {
    tasks: tasks.map((node) => (node.subgraph ? { ...node, subgraph: drawnThroughout(node.subgraph) } : node)),
    dataflows,
  };
}

/** Workglow refuses a node's settings as a whole. If one is missing, the form can point at it. */
function settingMistakes(graph: Graph, mistake: Mistake): Mistake[] {
  const { node } = placeOf(graph, mistake.field);
  const schema = node && mistake.field.endsWith("].config") && TaskRegistry.all.get(node.type)?.configSchema();
  if (!isJsonObject(schema)) return [mistake];
  const missing = compile(schema)
    .validate(node?.config ?? {})
    .errors.filter(({ code }) => code === "required-property-error")
    .map(({ data }) => ({
      field: [mistake.field, ...data.pointer.split("/").slice(1), data.key].join("."),
      problem: "needs a value.",
    }));
  return missing.length > 0 ? missing : [mistake];
}

function problemOf(graph: Graph, { field, problem }: Mistake, stops: Purpose[]): Problem {
  const { place, node } = placeOf(graph, field);
  const unbuilt = node && /\]\.(type|config)$/.test(field) ? shapeOf(node).problem : undefined;
  // A problem is shown with its node, so the words need not name the node again.
  const words = problem.endsWith(NEEDS_VALUE) ? NEEDS_VALUE : problem;
  return { ...place, text: unbuilt ?? (/^[a-z]/.test(words) ? `${lastName(field)} ${words}` : words), stops };
}

function unsetVariables(graph: Graph, path: string[] = []): Problem[] {
  return graph.tasks.flatMap((node): Problem[] => {
    if (node.subgraph) return unsetVariables(node.subgraph, [...path, idOf(node)]);
    if (!EXPANDING_TYPES.includes(node.type)) return [];
    const fields = (["defaults", "config"] as const).flatMap((group) =>
      Object.entries(node[group] ?? {})
        .filter(([name]) => EXPANDED_FIELD.test(name))
        .flatMap(([name, value]) =>
          isJsonObject(value)
            ? Object.entries(value).map(([key, part]) => ({ field: `${group}.${name}.${key}`, value: part }))
            : [{ field: `${group}.${name}`, value }],
        ),
    );
    return fields.flatMap(({ field, value }) => {
      const uses = secretUses([{ id: node.id, type: node.type, config: { value } }]);
      return [...new Set(uses.filter((use) => use.unset && !use.name.startsWith(IN_FILE)).map((use) => use.name))].map(
        (name) => ({
          path,
          node: idOf(node),
          field,
          text: `${name} is not set. Restart the studio with it.`,
          stops: ["run", "serve"],
        }),
      );
    });
  });
}

/** Workglow would only say so in the run. A first node may get its list from a caller, or from its container. */
function missingLists(whole: Graph): Problem[] {
  return allGraphs(whole).flatMap(({ path, graph }) =>
    graph.tasks.flatMap((node): Problem[] => {
      if (node.type !== FOR_EACH_TYPE) return [];
      const wires = graph.dataflows.filter((wire) => wire.targetTaskId === node.id);
      if (wires.length === 0 && path.length > 0) return [];
      const sources = extract(graph, new Set(wires.map((wire) => `${wire.sourceTaskId}`)));
      if (!lacksList(graph, portsOfGraph(sources, shapeOf), node)) return [];
      const text = "It needs a list. Wire one in, or type its items.";
      return [{ path: [...path], node: idOf(node), text, stops: wires.length > 0 ? ["run", "serve"] : ["run"] }];
    }),
  );
}

/** Ports of an agent node that are no message by themselves. */
const ADDRESS_PORTS = ["agentUrl", "contextId", "taskState"];

/** This stops nothing, since only its card tells whether an agent takes a call with no input. */
function missingPrompts({ tasks, dataflows }: Graph): Problem[] {
  const isAddress = (port: string): boolean => ADDRESS_PORTS.includes(port);
  const fed = new Set(dataflows.filter((wire) => !isAddress(wire.targetTaskPortId)).map((wire) => wire.targetTaskId));
  const hasMessage = ({ id, defaults = {}, config }: GraphNode): boolean =>
    fed.has(id) ||
    config?.skillInputSchema !== undefined ||
    Object.entries(defaults).some(([port, value]) => !isAddress(port) && value !== "" && isSet(value));
  const served = tasks.some(({ type }) => type === INPUT_TYPE) ? "" : " If the graph is served, its caller gives one.";
  const text = `There is nothing to send. Type a prompt, or wire one in.${served}`;
  return tasks
    .filter((node) => node.type === AGENT_TYPE && !hasMessage(node))
    .map((node) => ({ path: [], node: idOf(node), field: "defaults.prompt", text, stops: [] }));
}

/** All that keeps a graph from running or being served, at any depth, and the runner's warnings. */
export function problemsOf(graph: Graph): Problem[] {
  if (graph.tasks.length === 0) return [];
  const drawn = drawnThroughout(graph);
  const unread = unreadIn(drawn);
  const readable = unread.length > 0 ? withoutUnread(graph) : graph;
  const { mistakes, warnings, needed } = findingsOf(readable, ({ type, config }) =>
    titleOfNode({ type, config: { title: config.title } }),
  );
  const indexes = new Map<unknown, number>(graph.tasks.map(({ id }, index) => [id, index]));
  // An unread field looks unset to the runner, and is listed once.
  const listed = (found: Mistake[], stops: Purpose[]): Problem[] =>
    found
      .filter(({ field }) => !unread.some((each) => field.includes("].") && isWithin(each.field, field)))
      .map((mistake) => problemOf(readable, mistake, stops));
  return [
    ...unread.map(({ field, problem }) =>
      problemOf(drawn, { field, problem: `“${lastName(field)}”: ${problem}` }, ["save", "run", "serve"]),
    ),
    ...listed(
      mistakes.flatMap((each) => settingMistakes(readable, each)),
      ["run", "serve"],
    ),
    ...needed.flatMap(({ id, port, isOpen }) => {
      const field = `tasks[${indexes.get(id)}].defaults.${port}`;
      const problem = isOpen ? "needs a value to run here. If the graph is served, its caller gives one." : NEEDS_VALUE;
      return listed([{ field, problem }], isOpen ? ["run"] : ["run", "serve"]);
    }),
    ...missingLists(readable),
    ...unsetVariables(withoutUnread(drawn)),
    ...missingPrompts(graph),
    ...listed(warnings, []),
  ];
}

/** Refuses, with the first problem that stands in the way. */
export function assertReadyTo(purpose: Purpose, graph: Graph): void {
  const problem = problemsOf(graph).find(({ stops }) => stops.includes(purpose));
  if (!problem) return;
  const { path, node } = problem;
  const found = node === undefined ? undefined : findNode(graphAt(graph, path), node);
  const where = [...containersAlong(graph, path), ...(found ? [found] : [])].map(titleOfNode).join(" › ");
  throw new StudioRequestError(422, where ? `${where}: ${problem.text}` : problem.text);
}
