import type {
  IExecuteContext,
  StreamEvent,
  TaskConfig,
  TaskGraphItemJson,
  TaskGraphJsonOptions,
} from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import type { ModelMessage } from "ai";
import type { ContextMemory, RemembersContext } from "../../util/context-memory.ts";
import type { Logger } from "../../util/logger.ts";
import { StreamingTask } from "../streaming-task.ts";
import type { TextWriter } from "../text-stream.ts";
import { assertEnvIsHosts, assertSavable } from "./host-settings.ts";
import { type AgentTaskInput, type AgentTaskOutput, agentInputSchema, agentOutputSchema } from "./ports.ts";

const SETTING_PORTS = ["model", "tools"];
const TRANSCRIPT_KEY = "transcript";

/**
 * One turn of a model with tools, on any OpenAI-compatible server or AI SDK model.
 *
 * @example
 * const { text } = await new AgentTask({
 *   defaults: { model: "llama3.2", prompt: "Will it rain?", tools: [{ agent: "https://desk.example" }] },
 * }).run();
 */
export class AgentTask
  extends StreamingTask<AgentTaskInput, AgentTaskOutput, TaskConfig<AgentTaskInput>>
  implements RemembersContext
{
  static override type = "AgentTask";
  static override category = "AI";
  static override title = "Agent";
  static override description = "Calls a model, and the tools that it asks for, until it answers";

  static override inputSchema(): DataPortSchema {
    return agentInputSchema;
  }

  static override outputSchema(): DataPortSchema {
    return agentOutputSchema;
  }

  /** With this set, each turn that finishes is kept, and replayed to the model after `messages`. */
  contextMemory: ContextMemory | undefined;
  /** Hears of tools that are skipped, and of agents that give none. */
  logger: Logger = console;

  protected override readonly lastingPorts = Object.keys(agentInputSchema.properties).filter(
    (port) => port !== "prompt" && port !== "messages",
  );

  executeStream(input: AgentTaskInput, context: IExecuteContext): AsyncIterable<StreamEvent<AgentTaskOutput>> {
    return this.streamText(context, (text, own) => this.#answer(input, text, own));
  }

  /** Workglow would put `{}` on each object port, which is not the same as leaving it unset. */
  override getDefaultInputsFromStaticInputDefinitions(): Partial<AgentTaskInput> {
    return {};
  }

  override toJSON(options?: TaskGraphJsonOptions): TaskGraphItemJson {
    assertSavable(this, SETTING_PORTS);
    return super.toJSON(options);
  }

  async #answer(input: AgentTaskInput, text: TextWriter, context: IExecuteContext): Promise<AgentTaskOutput> {
    assertEnvIsHosts(this, SETTING_PORTS);
    const memory = this.contextMemory;
    const [{ runTurn }, turns = []] = await Promise.all([import("./turn.ts"), memory?.read(TRANSCRIPT_KEY)]);
    const messages = [...(input.messages ?? []), ...(turns as ModelMessage[][]).flat()];
    const output = await runTurn(
      { ...input, messages },
      {
        signal: context.signal,
        registry: context.registry,
        logger: this.logger,
        memory,
        onText: (delta) => text.append(delta),
        onProgress: (message) => void context.updateProgress(undefined, message),
      },
    );
    // Through JSON, since the SDK leaves `undefined` fields in its messages.
    await memory?.append(TRANSCRIPT_KEY, JSON.parse(JSON.stringify(output.messages.slice(messages.length))));
    return output;
  }
}
