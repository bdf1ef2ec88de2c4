import { addNode, extract, insert, moveNodes, newNodeId, remove, updateNode, withField } from "../../editor/edit.ts";
import { type History, record, redo, undo } from "../../editor/history.ts";
import { freeSpot, layOut, type Size } from "../../editor/layout.ts";
import { sizeOfView } from "../../editor/views.ts";
import { connect, type End, refuseWire } from "../../editor/wiring.ts";
import { type Graph, type GraphNode, idOf, type Point, wireId, withPosition } from "../../graph/graph.ts";
import { centreOfView, fitGraph, isInView } from "./camera.ts";
import { tell } from "./dialogs.ts";
import { keepDraft } from "./drafts.ts";
import { refreshShapes, viewsFor } from "./shapes.ts";
import { graph, set, state, type Tab } from "./store.ts";

/** A copy lies far enough from its original to be seen and grabbed. */
const COPY_OFFSET = { x: 40, y: 56 };

const sizeOf = (node: GraphNode): Size => sizeOfView(state().views.get(idOf(node)));

/** Under the id of a node that is gone, a new one would show that one's result and card. */
const spentIds = (): Set<string> => new Set([...Object.keys(state().run.nodes), ...state().cards.keys()]);

/** Every change to the graph ends here. */
export function show(history: History<Graph>): void {
  const { tasks, dataflows } = history.present;
  const ids = new Set([...tasks.map(idOf), ...dataflows.map(wireId)]);
  const selected = new Set([...state().selected].filter((id) => ids.has(id)));
  set({ history, views: viewsFor(history.present), selected });
  keepDraft();
  void refreshShapes();
}

export function edit(next: Graph, reason?: string): void {
  show(record(state().history, next, reason));
}

export const undoEdit = (): void => show(undo(state().history));
export const redoEdit = (): void => show(redo(state().history));

export function select(ids: Iterable<string>): void {
  set({ selected: new Set(ids) });
}

export function selectAll(): void {
  select(graph().tasks.map(idOf));
}

export function showTab(tab: Tab, node?: string): void {
  set({ tab, showsPanel: true, ...(node !== undefined && { selected: new Set([node]) }) });
}

export function setField(id: string, group: "defaults" | "config", name: string, value: unknown): void {
  edit(
    updateNode(graph(), id, (node) => withField(node, group, name, value)),
    `${id} ${group} ${name}`,
  );
}

/** Adds a node where it was dropped, or else on a free spot in view. Gives its id. */
export function dropNode(fields: Omit<GraphNode, "id">, at?: Point): string {
  const id = newNodeId(graph(), fields.type, spentIds());
  const size = sizeOfView(undefined);
  const centre = centreOfView();
  const spot = at ?? freeSpot(graph(), sizeOf, { x: centre.x - size.width / 2, y: centre.y - size.height }, size);
  edit(addNode(graph(), withPosition({ id, ...fields }, spot)), `add ${id}`);
  showTab(state().tab === "chat" ? "chat" : "settings", id);
  if (!at && !isInView(spot, size.width)) fitGraph();
  return id;
}

export function move(positions: ReadonlyMap<string, Point>): void {
  edit(moveNodes(graph(), positions));
}

export function refusalOf(source: End, target: End): string | undefined {
  return refuseWire(graph(), state().views, source, target);
}

export function wire(source: End, target: End): void {
  const refusal = refusalOf(source, target);
  if (refusal) tell(refusal, "warning");
  else edit(connect(graph(), state().views, source, target));
}

export function deleteSelected(): void {
  if (state().selected.size > 0) edit(remove(graph(), state().selected));
}

export function selectedPiece(): Graph {
  return extract(graph(), state().selected);
}

export function pastePiece(piece: Graph): void {
  if (piece.tasks.length === 0) return;
  const { graph: grown, ids } = insert(graph(), piece, COPY_OFFSET, spentIds());
  edit(grown);
  select(ids);
}

export function duplicateSelected(): void {
  pastePiece(selectedPiece());
}

export function tidy(): void {
  if (graph().tasks.length === 0) return;
  edit(layOut(graph(), sizeOf));
  fitGraph();
}
