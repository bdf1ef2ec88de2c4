import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

type Json = ReturnType<typeof JSON.parse>;

export interface Heard {
  verb: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Json;
  raw: string;
  response: ServerResponse;
  closed: boolean;
}

export type Responder = (heard: Heard) => unknown;

export interface PeerScript {
  /** By JSON-RPC method, or by path. In a list, each is used once and the last repeats. */
  on?: Record<string, Responder | Responder[]>;
  /** Laid over a plain 1.0 card. `null` serves none. */
  card?: ((origin: string) => object) | object | null;
  cardPath?: string;
  cardHeaders?: Record<string, string>;
  /** May answer any request first. */
  guard?: (heard: Heard) => Responder | undefined;
}

export const CARD_PATH = "/.well-known/agent-card.json";

export const rpcAt = (url: string, protocolVersion = "1.0", protocolBinding = "JSONRPC") => ({
  supportedInterfaces: [{ url, protocolVersion, protocolBinding }],
});

/** An agent that says exactly what a test tells it to, right or wrong. */
export async function scriptedPeer(script: PeerScript) {
  const heard: Heard[] = [];
  const keyOf = ({ body, path }: Heard) => (script.on?.[path.split("?")[0]] ? path.split("?")[0] : body?.method);
  const to = (key: string) => heard.filter((each) => keyOf(each) === key);

  function responderFor(request: Heard): Responder {
    const { on = {}, card = {}, cardPath = CARD_PATH } = script;
    if (card !== null && request.path.split("?")[0] === cardPath) {
      const capabilities = { streaming: "SendStreamingMessage" in on };
      const plain = { name: "Peer", capabilities, skills: [{ id: "talk" }], ...rpcAt(`${origin}/rpc`) };
      return json({ ...plain, ...(typeof card === "function" ? card(origin) : card) }, 200, script.cardHeaders);
    }
    const key = keyOf(request);
    if (!key) return page(404, "Not Found");
    const responders = [on[key] ?? refuse(-32601, "Method not found")].flat();
    return responders[to(key).length - 1] ?? responders.at(-1);
  }

  const server = createServer(async (incoming, response) => {
    const raw = Buffer.concat(await incoming.toArray()).toString();
    const body = raw.startsWith("{") ? JSON.parse(raw) : undefined;
    const { method: verb = "", url: path = "", headers } = incoming;
    const request = { verb, path, headers, body, raw, response, closed: false };
    response.on("close", () => (request.closed = true));
    heard.push(request);
    await (script.guard?.(request) ?? responderFor(request))(request);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  const origin = `http://127.0.0.1:${port}`;
  return {
    origin,
    port,
    script,
    heard,
    to,
    /** The messages that it was sent, in any version or binding. */
    messages: (): Json[] => heard.flatMap(({ body }) => body?.params?.message ?? body?.message ?? []),
    cardFetches: () => heard.filter(({ path }) => path.includes(".json")),
    close: () =>
      new Promise<void>((resolve) => {
        server.closeAllConnections();
        server.close(() => resolve());
      }),
  };
}

export const page =
  (status: number, text: string, headers: Record<string, string> = {}): Responder =>
  ({ response }) =>
    response.writeHead(status, headers).end(text);

export const json = (body: unknown, status = 200, headers: Record<string, string> = {}): Responder =>
  page(status, JSON.stringify(body), { "content-type": "application/json", ...headers });

export const answer =
  (result: unknown): Responder =>
  (heard) =>
    json({ jsonrpc: "2.0", id: heard.body.id, result })(heard);

export const refuse =
  (code: number, message: string): Responder =>
  (heard) =>
    json({ jsonrpc: "2.0", id: heard.body.id, error: { code, message } })(heard);

export const hangUp: Responder = ({ response }) => response.socket?.destroy();
export const sayNothing: Responder = () => {};

/** Each step is an event, a string to write as it is, or a function to wait for. */
export const events =
  (steps: unknown[], ending: "close" | "stay" | "break" = "close"): Responder =>
  async ({ body, response }) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    for (const step of steps) {
      if (typeof step === "function") await step();
      else {
        const event = body?.jsonrpc ? { jsonrpc: "2.0", id: body.id, result: step } : step;
        await new Promise((sent) =>
          response.write(typeof step === "string" ? step : `data: ${JSON.stringify(event)}\n\n`, sent),
        );
      }
    }
    if (ending === "close") response.end();
    // The pause lets the reader take what was written before the reset discards it.
    if (ending === "break") setTimeout(() => response.socket?.destroy(), 150);
  };

const partsOf = (parts: unknown[]) => parts.map((part) => (typeof part === "string" ? { text: part } : part));
const IDS = { taskId: "task-1", contextId: "context-1" };

export const agentSays = (...parts: unknown[]) => ({
  messageId: crypto.randomUUID(),
  role: "ROLE_AGENT",
  parts: partsOf(parts),
});
export const userSays = (...parts: unknown[]) => ({ ...agentSays(...parts), role: "ROLE_USER" });
export const artifactOf = (artifactId: string, ...parts: unknown[]) => ({ artifactId, parts: partsOf(parts) });

export const taskIn = (state: string, fields: object = {}, message?: object) => ({
  id: IDS.taskId,
  contextId: IDS.contextId,
  status: { state: `TASK_STATE_${state}`, message },
  ...fields,
});
export const completed = (...parts: unknown[]) => taskIn("COMPLETED", { artifacts: [artifactOf("answer", ...parts)] });
export const completes = (...parts: unknown[]) => answer({ task: completed(...parts) });
export const asks = (question: string) => answer({ task: taskIn("INPUT_REQUIRED", {}, agentSays(question)) });

export const OPENED = { task: taskIn("WORKING") };
export const becomes = (state: string, message?: object) => ({
  statusUpdate: { ...IDS, status: taskIn(state, {}, message).status },
});
export const writes = (id: string, part: unknown, flags: object = {}) => ({
  artifactUpdate: { ...IDS, artifact: artifactOf(id, part), ...flags },
});
export const appends = (id: string, part: unknown, flags: object = {}) => writes(id, part, { append: true, ...flags });
