import { isJsonObject } from "../../util/json.ts";
import { withoutBytes } from "../graph/file-bytes.ts";
import { FLOW_WORDS, FOR_EACH_TYPE, LOOP_TYPE } from "../graph/flow-types.ts";
import {
  AGENT_TYPE,
  agentOf,
  type Graph,
  type GraphNode,
  INPUT_TYPE,
  idOf,
  MODEL_TYPE,
  OUTPUT_TYPE,
  type Shape,
} from "../graph/graph.ts";
import type { TaskType } from "../server/catalog.ts";
import type { Size } from "./layout.ts";
import { isNote } from "./notes.ts";
import { type NodePorts, type Port, portsOfGraph, type Side } from "./ports.ts";
import { branchesOf, comparisonInWords, waysOf } from "./ways.ts";

/** In step with `.node` in the page's styles. */
export const NODE_WIDTH = 232;
const FRAME_HEIGHT = 66;
const ROW_HEIGHT = 24;
const NOTE_HEIGHT = 140;

type SideName = "inputs" | "outputs";

/** Ports that most graphs leave alone. They are folded away until they are wired, or asked for. */
const RARELY_WIRED: Record<string, { inputs: string[]; outputs: string[] }> = {
  [AGENT_TYPE]: {
    inputs: ["agentUrl", "text", "contextId", "taskId", "taskState", "data", "files"],
    outputs: ["contextId", "taskId", "taskState", "statusText", "data", "files"],
  },
  [MODEL_TYPE]: {
    inputs: [
      "messages",
      "temperature",
      "maxTokens",
      "maxRounds",
      "approval",
      "outputSchema",
      "toolChoice",
      "maxToolOutput",
      "providerOptions",
    ],
    outputs: ["messages", "rounds", "stopReason", "tokens"],
  },
  [LOOP_TYPE]: { inputs: [], outputs: ["reachedLimit"] },
};

/** All that it takes to draw a node. */
export interface NodeView extends NodePorts {
  node: GraphNode;
  title: string;
  subtitle: string;
  category: string;
  problem?: string;
}

/** What a node's shape depends on: not where it stands. */
export function shapeKey({ type, defaults, config, subgraph }: GraphNode): string {
  return JSON.stringify([
    type,
    withoutBytes(defaults),
    { ...config, extras: undefined, title: undefined },
    withoutBytes(subgraph),
  ]);
}

export function titleOf(node: Pick<GraphNode, "type" | "config">, type: { title?: string } | undefined): string {
  return String(node.config?.title || type?.title || node.type);
}

function subtitleOf(node: GraphNode, type: TaskType | undefined): string {
  const { agentUrl, model } = node.defaults ?? {};
  if (node.type === AGENT_TYPE && typeof agentUrl === "string")
    return agentUrl.replace(/^https?:\/\/|\/(\.well-known\/.*)?$/g, "");
  const modelName = isJsonObject(model) ? model.name : model;
  if (node.type === MODEL_TYPE && typeof modelName === "string") return modelName;
  if (node.type === INPUT_TYPE) return "What the graph takes";
  if (node.type === OUTPUT_TYPE) return "What the graph gives";
  if (!type) return node.type;
  const [branch, second] = branchesOf(node);
  if (branch) return second ? `${waysOf(node).length} ways` : comparisonInWords(branch);
  const { conditionField: field = "it", conditionOperator: operator, conditionValue: value } = node.config ?? {};
  if (node.type === LOOP_TYPE && operator) return `while ${comparisonInWords({ field, operator, value })}`;
  if (node.type === FOR_EACH_TYPE) return "Once for each item";
  if (typeof node.config?.message === "string" && FLOW_WORDS.has(node.type)) return node.config.message;
  return node.config?.title && node.config.title !== type.title ? type.title : type.category;
}

/** A view that has not changed is the same object as before, so that its node is not drawn again. */
export function viewsOf(
  graph: Graph,
  types: ReadonlyMap<string, TaskType>,
  shapeOf: (node: GraphNode) => Shape | undefined,
  before: ReadonlyMap<string, NodeView>,
): Map<string, NodeView> {
  const ports = portsOfGraph(graph, (node) => ({ ...types.get(node.type), ...shapeOf(node) }));
  return new Map(
    graph.tasks.map((node) => {
      const type = types.get(node.type);
      const view: NodeView = {
        ...(ports.get(idOf(node)) as NodePorts),
        node,
        title: isNote(node) ? "Sticky note" : titleOf(node, type),
        subtitle: subtitleOf(node, type),
        category: type?.category ?? "",
        problem: shapeOf(node)?.problem,
      };
      const old = before.get(idOf(node));
      return [
        idOf(node),
        old?.node === node && JSON.stringify({ ...old, node: null }) === JSON.stringify({ ...view, node: null })
          ? old
          : view,
      ];
    }),
  );
}

/** The ports to draw while a node is folded. */
export function mainPorts(view: Pick<NodeView, "node" | SideName>, side: SideName): Port[] {
  const rare = Object.hasOwn(RARELY_WIRED, view.node.type) ? RARELY_WIRED[view.node.type]?.[side] : undefined;
  return view[side].ports.filter((port) => port.wired || !rare?.includes(port.name));
}

/** A folded node's size before it has run, known without drawing it. */
export function sizeOfView(view: NodeView | undefined): Size {
  if (!view) return { width: NODE_WIDTH, height: FRAME_HEIGHT + 3 * ROW_HEIGHT };
  if (isNote(view.node)) return { width: NODE_WIDTH, height: NOTE_HEIGHT };
  const rowsOf = (side: Side, name: SideName): number => mainPorts(view, name).length + Number(side.open);
  const rows = Math.max(rowsOf(view.inputs, "inputs"), rowsOf(view.outputs, "outputs"));
  const extraRows =
    Number(Object.hasOwn(RARELY_WIRED, view.node.type)) +
    Number(agentOf(view.node) !== undefined) +
    (view.node.subgraph ? 2 : 0);
  return { width: NODE_WIDTH, height: FRAME_HEIGHT + (rows + extraRows) * ROW_HEIGHT };
}
