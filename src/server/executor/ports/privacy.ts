import { isHostPort } from "../../../util/binding/host-ports.ts";
import { portsOf } from "../../../util/binding/port-schema.ts";
import {
  ALL_PORTS,
  isModelAgent,
  isPassthrough,
  resultNodesOf,
  rootsOf,
  type Socket,
  socketsFedBy,
  socketsFeeding,
} from "../nodes.ts";

/** What a node that calls other agents knows of them, and a caller must not. */
const DOWNSTREAM_PORTS: ReadonlySet<string> = new Set(["agentUrl", "contextId", "taskId", "session"]);

/** Words that are the host's on a node that calls a model, and may mean anything on another. */
const MODEL_NODE_PORTS: ReadonlySet<string> = new Set(["temperature", "session"]);

/** Whether an input port is the host's alone, or leads unchanged to one that is, however deeply nested. */
export function isHostInput({ node, port }: Socket): boolean {
  const ports = portsOf(node.inputSchema());
  if (port === ALL_PORTS) {
    if ([...ports.keys()].some((name) => name !== ALL_PORTS && isHostInput({ node, port: name }))) return true;
  } else if (isHostPort(port, ports.get(port)) || (ports.has("model") && MODEL_NODE_PORTS.has(port))) return true;
  if (isPassthrough(node)) return socketsFedBy({ node, port }).some(isHostInput);
  return node.hasChildren() && rootsOf(node.subGraph).some((root) => isHostInput({ node: root, port }));
}

/** Whether an output port shows an agent's inner workings, or comes unchanged from one that does. */
export function isPrivateOutput({ node, port }: Socket): boolean {
  if (isPassthrough(node)) return socketsFeeding({ node, port }).some(isPrivateOutput);
  if (node.hasChildren()) return resultNodesOf(node.subGraph).some((last) => isPrivateOutput({ node: last, port }));
  if (port !== ALL_PORTS && !portsOf(node.outputSchema()).has(port)) return false;
  if (isModelAgent(node)) return port !== "text" && port !== "object";
  return "contextMemory" in node && (port === ALL_PORTS || DOWNSTREAM_PORTS.has(port));
}
