import { readFileSync } from "node:fs";
import { Command, Option } from "commander";
import { TRANSPORT_NAMES } from "../client/transport/names.ts";
import { collect, headerOption, importOption, parsePort, parseSeconds, trustOption } from "./arguments.ts";
import { NEEDS, withBatchOptions } from "./batch/options.ts";
import { addRuns } from "./runs/program.ts";

// Each action imports its own code, so that `--help` and `card` do not wait for a server to load.

const EXIT_CODES = `
Exit codes:
  0    done
  1    the agent could not be reached, or its task, the graph or a row failed, or a run refused the act
  2    a mistake in the arguments or in a file
  3    a question got no answer here, or the task waits for an authorization
  130  interrupted

Results go to standard output; progress and errors go to standard error.`;

function withInputOptions(command: Command): Command {
  return command
    .option("-i, --input <port=value>", "set a port; the value is converted to its type (repeatable)", collect)
    .option("-d, --data <json>", "set ports from a JSON object, or from a file given as @path")
    .option("-f, --file <path>", "send a file (repeatable)", collect)
    .option("--save <folder>", "write the files that come back to this folder, overwriting nothing");
}

function addServe(program: Command): void {
  program
    .command("serve")
    .summary("serve agent files")
    .description(
      "Serve an agent, and print its card's URL. Each of several is served under /agents/{id}. " +
        "The token is A2A_TOKEN; where that is unset, one is made. " +
        "A2A_OPERATOR_TOKEN, if set, opens the runs to an operator.",
    )
    .argument("<files...>", "an agent file (JSON, or a module's default export), or a saved graph; or several")
    .option("-p, --port <port>", "the port; 0 picks a free one (default: 8789)", parsePort)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--store <place>", "keep tasks in a SQLite file or at a postgres:// URL, not in memory")
    .option("--legacy", "also serve protocol 0.3")
    .option("--grpc-port <port>", "also serve gRPC, on this port", parsePort)
    .option("--grpc-address <host:port>", "the gRPC address that callers use, behind a proxy")
    .option("--mcp", "also offer each skill as an MCP tool, at /mcp")
    .option("--no-auth", "ask for no token; refused on a wildcard address")
    .option("--public-url <url>", "the URL that callers use, behind a proxy")
    .option("--sign-key <file>", "sign the card with this private key, in PEM or as a JWK")
    .option("--sign-kid <id>", "that key's id")
    .option("--allow-host <name>", "another Host header to accept (repeatable)", collect)
    .option("--caller <name=token>", "a caller with a token of its own, as 'shop=${SHOP_TOKEN}' (repeatable)", collect)
    .option("--limit <name=number>", "one of the server's limits, such as perCaller.turns=8 (repeatable)", collect)
    .option("--operator <name=token>", "an operator, as 'maria=${MARIA_TOKEN}' (repeatable)", collect)
    .option("--question-webhook <url>", "post each operator's question, with its link, here; ${NAME} is expanded")
    .option("--webhook-header <header>", "send a header with it, as 'Name: ${NAME}' (repeatable)", collect)
    .addOption(importOption())
    .addOption(
      new Option("--log <level>", "the least level to log").choices(["debug", "info", "warn", "error"]).default("warn"),
    )
    .option("--json", "print the URLs as one line of JSON")
    .action(async (files, options) => (await import("./serve.ts")).serve(files, options));
}

function addMcp(program: Command): void {
  program
    .command("mcp")
    .summary("offer agents to an MCP host, over standard input and output")
    .description(
      "Offer each skill of these agents as an MCP tool, over standard input and output. " +
        "An agent on this machine gets A2A_TOKEN as the bearer token.",
    )
    .argument("[agents...]", "agent files, saved graphs, and the URLs of remote agents")
    .option("--config <file>", 'a JSON file with an "agents" block, each agent with its own headers')
    .addOption(headerOption())
    .addOption(trustOption())
    .addOption(importOption())
    .option("--wait <seconds>", "after this long, a call gives an id to come back with (default: 25)", parseSeconds)
    .action(async (agents, options) => (await import("./mcp/mcp.ts")).mcp(agents, options, program.version() ?? ""));
}

function addCall(program: Command): void {
  const call = program
    .command("call")
    .summary("send an agent one message")
    .description(
      "Send an agent one message, and stream its answer. An agent on this machine gets A2A_TOKEN as the bearer token.",
    )
    .argument("<url>", "the agent's base URL, endpoint or card")
    .argument("[prompt...]", "the text; read from standard input where it is - or nothing else is sent");
  withInputOptions(call)
    .option("--skill <id>", "the skill to call")
    .option("-c, --context <id>", "continue this conversation")
    .option("--task <id>", "answer this waiting task, or with nothing to send, follow it")
    .option("--question <id>", "with --task, answer only if this is still its question")
    .addOption(new Option("--decline", "with --task, refuse its question").conflicts(["input", "data", "file"]))
    .addOption(headerOption())
    .addOption(trustOption())
    .option("--endpoint <url>", "call this endpoint, whatever the card names")
    .addOption(new Option("--transport <binding>", "use only this binding").choices(TRANSPORT_NAMES))
    .option("--blocking", "wait for the answer on one request, with no stream and no polls")
    .option("--timeout <seconds>", "give up, and cancel the task, after this long (default: 300)", parseSeconds)
    .option("--json", "print the whole reply as JSON")
    .option("--store <place>", "with --each, keep the rows' runs in a SQLite file or at a postgres:// URL");
  withBatchOptions(call, { ...NEEDS, store: ["each"], question: ["task"], decline: ["task"] }).action(
    async (url, words, options) => {
      if (options.each !== undefined) return (await import("./batch/call-each.ts")).callEach(url, words, options);
      return (await import("./call.ts")).call(url, words, options);
    },
  );
}

function addCard(program: Command): void {
  program
    .command("card")
    .description("show an agent's skills and their ports")
    .argument("<url>", "the agent's base URL, endpoint or card")
    .addOption(headerOption())
    .addOption(trustOption())
    .option("--json", "print what the card says as JSON")
    .action(async (url, options) => (await import("./card.ts")).card(url, options));
  program
    .command("types")
    .description("print an agent's types for connect(), from its card")
    .argument("<url>", "the agent's base URL, endpoint or card")
    .addOption(headerOption())
    .addOption(trustOption())
    .action(async (url, options) => (await import("./types.ts")).types(url, options));
}

function addRun(program: Command): void {
  const run = program
    .command("run")
    .description("run a saved graph once, or for each row of a file")
    .argument("[graph]", "a saved graph, or a module with a defined agent; --resume needs none if the store has it")
    .argument("[text...]", "text for the one required port still unset, else for prompt; - reads standard input");
  withInputOptions(run)
    .addOption(importOption())
    .option("--skill <id>", "which skill of a defined agent to run (default: its first)")
    .option("--json", "print every output port as JSON")
    .option("--store <place>", "keep the run in a SQLite file or at a postgres:// URL, so that it can be resumed")
    .addOption(new Option("--resume <id>", "go on with this stored run").conflicts(["input", "data", "file"]));
  withBatchOptions(run).action(async (file, words, options) => {
    if (file === undefined && options.resume === undefined) run.error("error: missing required argument 'graph'");
    if (options.each !== undefined) return (await import("./batch/run-each.ts")).runEach(file, words, options);
    if (options.store !== undefined) return (await import("./stored-run.ts")).runStored(file, words, options);
    return (await import("./run.ts")).run(file, words, options);
  });
}

function addStudio(program: Command): void {
  program
    .command("studio")
    .summary("wire, run and serve graphs on a canvas")
    .description("Serve the studio on loopback, and print its link. It reads and writes only under this folder.")
    .argument("[graph]", "the graph to open; it need not exist yet")
    .option("-p, --port <port>", "the port (default: 8788, or a free one where that is taken)", parsePort)
    .option("--connect <url>", "also show a live server's runs, with an operator's token in A2A_OPERATOR_TOKEN")
    .addOption(importOption())
    .action(async (graph, options) => (await import("./studio.ts")).studio(graph, options));
}

function addChat(program: Command): void {
  program
    .command("chat")
    .summary("chat with several agents")
    .description(
      "Send each line to the agent that fits it. A line that starts with @name goes to that agent. " +
        ":skip cancels the task of an agent's question. Ctrl-C cancels a turn. :q leaves. " +
        "Each --agent on this machine gets A2A_TOKEN as the bearer token.",
    )
    .option("-a, --agent <url>", "an agent's base URL, endpoint or card (repeatable)", collect)
    .option("--config <file>", 'a JSON file with an "agents" block, each agent with its own headers')
    .addOption(headerOption())
    .addOption(trustOption())
    .option("-m, --model <name>", "a model at OPENAI_BASE_URL, to route and to answer what no agent fits")
    .option("--router-model <name>", "another model for the routing")
    .option("--system <text>", "the system prompt of the model that answers")
    .option("--timeout <seconds>", "give up on a turn after this long (default: 300 for an agent)", parseSeconds)
    .option("--json", "print each event as one line of JSON")
    .action(async (options) => (await import("./chat.ts")).chat(options));
}

export function createProgram(): Command {
  // This module is two folders deep, in src/ and in dist/.
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("workglow-a2a")
    .description("Serve, call and wire together Agent2Agent (A2A) agents.")
    .version(version)
    .showHelpAfterError("(--help lists the arguments.)")
    .exitOverride()
    .addHelpText("after", EXIT_CODES);
  for (const add of [addServe, addMcp, addCall, addCard, addRun, addRuns, addChat, addStudio]) add(program);
  return program;
}
