// A stand-in for a hosted model: the Chat Completions API (`POST /chat/completions`), as OpenAI documents it.
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string | null;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

/** A request's body, with what the stand-in saw of its connection. */
export interface ModelRequest {
  model: string;
  messages: ChatMessage[];
  tools?: { type: "function"; function: { name: string; description?: string; parameters: Record<string, unknown> } }[];
  stream?: boolean;
  temperature?: number;
  max_tokens?: number;
  response_format?: { type: string; json_schema?: { schema: unknown } };
  headers: IncomingHttpHeaders;
  /** Resolves where the client goes away before the reply has ended. */
  hungUp: Promise<void>;
}

export interface ScriptedTurn {
  /** An array or an async generator gives one chunk for each item. */
  text?: string | Iterable<string> | AsyncIterable<string>;
  /** `args` as a string is sent as it is, so it can be bad JSON. */
  toolCalls?: { name: string; args?: unknown }[];
  finishReason?: "length" | "content_filter";
  /** After the text: never finish, or close the stream without finishing. */
  end?: "hang" | "cut";
  /** Refuses the request. The AI SDK tries 408, 409, 429 and 5xx twice more. */
  error?: { status: number; message: string };
}

type Turn = string | ScriptedTurn;
/** The replies in order, of which the last repeats; or a function of the request and its index. */
export type Script = Turn[] | ((request: ModelRequest, index: number) => Turn | Promise<Turn>);

export interface ScriptedModel {
  /** The value for `OPENAI_BASE_URL`. */
  baseUrl: string;
  /** The value for a `model` port. */
  model: { name: string; baseUrl: string };
  requests: ModelRequest[];
  close(): Promise<void>;
}

/** @example const llm = await startScriptedModel([{ toolCalls: [{ name: "add", args: { a: 1 } }] }, "It is 1."]); */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST" || incoming.url !== "/v1/chat/completions") {
      return refuse(response, 404, `Unknown request URL: ${incoming.method} ${incoming.url}`);
    }
    const hungUp = new Promise<void>((resolve) => response.on("close", () => response.writableEnded || resolve()));
    const request = { ...((await json(incoming)) as ModelRequest), headers: incoming.headers, hungUp };
    const index = requests.push(request) - 1;
    const fault = faultIn(request);
    if (fault) return refuse(response, 400, fault);
    const next = Array.isArray(script) ? (script[index] ?? script.at(-1) ?? "") : await script(request, index);
    const turn = typeof next === "string" ? { text: next } : next;
    if (turn.error) return refuse(response, turn.error.status, turn.error.message);
    await (request.stream ? streamReply : wholeReply)(response, turn, request.model, index);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    baseUrl,
    model: { name: "scripted", baseUrl },
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** A request's messages as `role: content` lines, for comparing transcripts. */
export function transcriptOf(request: ModelRequest | undefined): string[] {
  return (request?.messages ?? []).map(({ role, content, tool_calls: calls = [] }) => {
    const said = [content, ...calls.map((call) => `${call.function.name}(${call.function.arguments})`)];
    return `${role}: ${said.filter(Boolean).join(" ")}`;
  });
}

/** The API's own rules on tool names, and on calls left unanswered. */
function faultIn({ tools = [], messages }: ModelRequest): string | undefined {
  const badName = tools.find((tool) => !/^[A-Za-z0-9_-]{1,64}$/.test(tool.function.name));
  if (badName) return `Invalid tool name: ${badName.function.name}`;
  const answered = new Set(messages.map((message) => message.tool_call_id));
  const unanswered = messages.flatMap((message) => message.tool_calls ?? []).find((call) => !answered.has(call.id));
  return unanswered && `No tool message answers ${unanswered.id}`;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" });
  response.end(JSON.stringify({ error: { message, type: "invalid_request_error", param: null, code: null } }));
}

function callsOf(turn: ScriptedTurn, index: number): NonNullable<ChatMessage["tool_calls"]> {
  return (turn.toolCalls ?? []).map(({ name, args = {} }, position) => ({
    id: `call_${index}_${position}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
}

function chunksOf({ text = [] }: ScriptedTurn): Iterable<string> | AsyncIterable<string> {
  return typeof text === "string" ? [text] : text;
}

function finishReasonOf(turn: ScriptedTurn): string {
  return turn.finishReason ?? (turn.toolCalls?.length ? "tool_calls" : "stop");
}

async function wholeReply(response: ServerResponse, turn: ScriptedTurn, model: string, index: number): Promise<void> {
  const content = (await Array.fromAsync(chunksOf(turn))).join("") || null;
  if (turn.end === "hang") return;
  if (turn.end === "cut") return void response.destroy();
  const message = { role: "assistant", content, ...(turn.toolCalls && { tool_calls: callsOf(turn, index) }) };
  const choices = [{ index: 0, message, finish_reason: finishReasonOf(turn) }];
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ id: `chatcmpl-${index}`, object: "chat.completion", created: 1, model, choices }));
}

async function streamReply(response: ServerResponse, turn: ScriptedTurn, model: string, index: number): Promise<void> {
  const send = (delta: object, reason: string | null = null): void => {
    const choices = [{ index: 0, delta, finish_reason: reason }];
    const chunk = { id: `chatcmpl-${index}`, object: "chat.completion.chunk", created: 1, model, choices };
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ role: "assistant", content: "" });
  for await (const content of chunksOf(turn)) send({ content });
  if (turn.end === "hang") return;
  if (turn.end === "cut") return void response.end();
  for (const [position, call] of callsOf(turn, index).entries()) {
    send({ tool_calls: [{ ...call, index: position, function: { name: call.function.name, arguments: "" } }] });
    send({ tool_calls: [{ index: position, function: { arguments: call.function.arguments } }] });
  }
  send({}, finishReasonOf(turn));
  response.end("data: [DONE]\n\n");
}
