// Some nodes hand a value on as it is, so a port can lead to another, or come from one, by more than one wire.
import type { ITask, TaskGraph } from "@workglow/task-graph";
import { handsOn, resultNodesOf, rootsOf, type Socket, socketsFedBy, socketsFeeding } from "../nodes.ts";

/** A way to follow a value: with the wires, or against them. */
interface Way {
  wires(socket: Socket): Socket[];
  starts(graph: TaskGraph): ITask[];
  ends(graph: TaskGraph): ITask[];
}

const FORWARD: Way = { wires: socketsFedBy, starts: rootsOf, ends: resultNodesOf };
const BACKWARD: Way = { wires: socketsFeeding, starts: resultNodesOf, ends: rootsOf };

/** The ports on a node's other side that hold the same value. */
function portsAcross({ node, port }: Socket, way: Way): string[] {
  if (handsOn(node)) return [port];
  if (!node.hasChildren()) return [];
  const ends = way.ends(node.subGraph);
  const exitsFrom = (socket: Socket): string[] => [
    ...(ends.includes(socket.node) ? portsAcross(socket, way) : []),
    ...socketsBeyond(socket, way).flatMap(exitsFrom),
  ];
  return way.starts(node.subGraph).flatMap((start) => exitsFrom({ node: start, port }));
}

function socketsBeyond(socket: Socket, way: Way): Socket[] {
  return portsAcross(socket, way).flatMap((port) => way.wires({ node: socket.node, port }));
}

/** The inputs of the next nodes that get this input's value unchanged. */
export function socketsAfter(input: Socket): Socket[] {
  return socketsBeyond(input, FORWARD);
}

/** The outputs of the nodes before, whose value this output gives unchanged. */
export function socketsBefore(output: Socket): Socket[] {
  return socketsBeyond(output, BACKWARD);
}
