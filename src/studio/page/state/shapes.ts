import { shapeKey, viewsOf } from "../../editor/views.ts";
import { type Graph, type GraphNode, idOf, type Shape } from "../../graph/graph.ts";
import { call } from "./api.ts";
import { graph, set, state } from "./store.ts";

/** By node id. While a changed node's shape is on its way, the one before it stands in, so that no port flickers. */
const known = new Map<string, { key: string; type: string; shape: Shape }>();

function shapeOf(node: GraphNode): Shape | undefined {
  const entry = known.get(idOf(node));
  return entry?.type === node.type ? entry.shape : undefined;
}

export function viewsFor(next: Graph): ReturnType<typeof viewsOf> {
  return viewsOf(next, state().types, shapeOf, state().views);
}

/** Asks the studio for the ports of the nodes that have changed. Says whether there were any. */
export async function learnShapes(nodes: GraphNode[]): Promise<boolean> {
  const changed = nodes.filter((node) => known.get(idOf(node))?.key !== shapeKey(node));
  if (changed.length === 0) return false;
  const shapes = await call("shapes", { nodes: changed });
  for (const [index, node] of changed.entries()) {
    known.set(idOf(node), { key: shapeKey(node), type: node.type, shape: shapes[index] ?? {} });
  }
  return true;
}

let refreshing = Promise.resolve();

/** One request at a time, so that an older answer never lands on a newer one. */
export function refreshShapes(): Promise<void> {
  refreshing = refreshing.then(async () => {
    // Editing goes on without the studio; whatever needs it says so.
    if (await learnShapes(graph().tasks).catch(() => false)) set({ views: viewsFor(graph()) });
  });
  return refreshing;
}
