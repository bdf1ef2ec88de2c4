import type { Connection, Edge, FinalConnectionState, SelectionChange } from "@xyflow/react";
import type { DragEvent } from "react";
import { agentUrlIn } from "../../editor/agent-node.ts";
import { NODE_WIDTH } from "../../editor/views.ts";
import type { End } from "../../editor/wiring.ts";
import { addAgent } from "../state/agents.ts";
import { pointAt } from "../state/camera.ts";
import { tell } from "../state/dialogs.ts";
import { dropNode, refusalOf, select, wire } from "../state/editing.ts";
import { state } from "../state/store.ts";
import { endOf } from "./elements.ts";

/** What a task dragged from the palette is carried as. An agent is carried as its URL, as a dragged link is. */
export const TASK_DRAG_TYPE = "application/x-workglow-task";

function endsOf({ source, sourceHandle, target, targetHandle }: Connection | Edge): [End, End] {
  return [endOf(source, sourceHandle), endOf(target, targetHandle)];
}

export const mayConnect = (connection: Connection | Edge): boolean => refusalOf(...endsOf(connection)) === undefined;
export const onConnect = (connection: Connection): void => wire(...endsOf(connection));

/** Why the wire in hand cannot go to the handle that it is over. */
export function refusalUnderPointer({
  fromHandle: from,
  toHandle: to,
}: Pick<FinalConnectionState, "fromHandle" | "toHandle">): string | undefined {
  if (!from || !to || (from.nodeId === to.nodeId && from.id === to.id && from.type === to.type)) return undefined;
  if (from.type === to.type) return "A wire goes from an output, on a node's right, to an input, on another's left.";
  const [source, target] = from.type === "source" ? [from, to] : [to, from];
  return refusalOf(endOf(source.nodeId, source.id), endOf(target.nodeId, target.id));
}

export function onConnectEnd(_: unknown, connection: FinalConnectionState): void {
  const refusal = connection.isValid ? undefined : refusalUnderPointer(connection);
  if (refusal) tell(refusal, "warning");
}

export function onSelectionChanges(changes: SelectionChange[]): void {
  if (changes.length === 0) return;
  const selected = new Set(state().selected);
  for (const change of changes) {
    if (change.selected) selected.add(change.id);
    else selected.delete(change.id);
  }
  select(selected);
}

export function onDrop(event: DragEvent): void {
  event.preventDefault();
  const { x, y } = pointAt({ x: event.clientX, y: event.clientY });
  const underPointer = { x: x - NODE_WIDTH / 2, y: y - 24 };
  const type = event.dataTransfer.getData(TASK_DRAG_TYPE);
  const url = agentUrlIn(event.dataTransfer.getData("text/plain"));
  if (type) dropNode({ type }, underPointer);
  else if (url) addAgent(url, underPointer);
}
