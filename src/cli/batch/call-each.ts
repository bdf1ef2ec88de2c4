import { skillOf } from "../../client/exchange/skill-ports.ts";
import { loadGraph } from "../../run/index.ts";
import { registerA2ATasks } from "../../tasks/register.ts";
import { RemoteAgent } from "../../tools/remote-agent.ts";
import { portsOf } from "../../util/binding/port-schema.ts";
import type { JsonObject } from "../../util/json.ts";
import { type CallOptions, clientOptionsOf } from "../call.ts";
import { hasTerminal } from "../questions/input-lines.ts";
import { refuseText, runBatch } from "./batch.ts";
import type { BatchFlags, RowResult } from "./job.ts";

/** What a skill with no schema takes. */
const PROMPT_SCHEMA = { type: "object", properties: { prompt: { type: "string" } }, required: ["prompt"] };

/** The skill's output ports, and whatever else the agent sent. */
function resultOf(reply: JsonObject): RowResult {
  const { taskState, taskId, contextId, statusText, text, data, dataParts, files, ...ports } = reply;
  // A skill's one string port is also sent as its text.
  const words = Object.values(ports).includes(text) ? "" : text;
  const others = Object.entries({ text: words, dataParts, files }).filter(
    ([, value]) => Object(value).length !== 0 && value !== undefined,
  );
  const output = { ...Object.fromEntries(others), ...ports };
  const fields: JsonObject = typeof data === "object" && !Array.isArray(data) ? { ...data } : { data };
  // Each field gets a column, unless that would hide another value.
  const hides = Object.keys(fields).some((name) => name in output && !(name in ports) && output[name] !== fields[name]);
  return { state: "completed", output: hides ? { ...output, data } : { ...fields, ...output } };
}

/** `call --each`: a batch over a graph of one node, which calls the agent. */
export async function callEach(url: string, words: string[], flags: CallOptions & BatchFlags): Promise<void> {
  refuseText(words);
  const connection = await clientOptionsOf(url, flags);
  const card = await new RemoteAgent({ url, ...connection }).card();
  const skill = flags.skill === undefined ? card.skills[0] : skillOf(card, flags.skill);
  const { inputSchema, outputSchema } = skill ?? {};
  const settings = {
    ...connection,
    skill: inputSchema || flags.skill ? skill?.id : undefined,
    skillOutputSchema: outputSchema,
    // With no way to keep or ask a question here, the agent's task is left waiting, and the row has its id.
    onInputRequired: flags.store === undefined && !hasTerminal() ? "output" : undefined,
  };
  const config = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
  const spec = { tasks: [{ id: "call", type: "A2AAgentTask", defaults: { agentUrl: url }, config }], dataflows: [] };
  const schema = inputSchema ?? PROMPT_SCHEMA;
  const names = [...portsOf(schema).keys()];
  const isPromptOnly = names.length === 1 && names[0] === "prompt";
  registerA2ATasks();
  await runBatch(
    {
      title: "The agent's URL or skill",
      // Not the headers or the timeout: a user may well change those before trying again.
      identity: JSON.stringify([url.replace(/\/+$/, ""), flags.endpoint, settings.skill]),
      files: [],
      spec,
      runnable: loadGraph(spec, { source: "The call" }),
      ports: {
        schema: { ...schema },
        offered: names,
        settings: [],
        takesAny: names.length === 0,
        aliases: new Map(isPromptOnly ? [["text", "prompt"]] : []),
      },
      outputs: outputSchema ? [...portsOf(outputSchema).keys()] : ["text"],
      inputOf: (values) => (inputSchema ? { data: values } : values),
      resultOf,
    },
    flags,
  );
}
