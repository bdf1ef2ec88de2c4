import type {
  IExecuteContext,
  IRunConfig,
  StreamEvent,
  TaskGraphItemJson,
  TaskGraphJsonOptions,
} from "@workglow/task-graph";
import type { ServiceRegistry } from "@workglow/util";
import type { DataPortSchema } from "@workglow/util/schema";
import { skillOf } from "../../client/exchange/skill-ports.ts";
import { A2AClientError, type CardInfo, ConfigError, RemoteTaskError, type WireEntry } from "../../client/index.ts";
import { RemoteAgent } from "../../tools/remote-agent.ts";
import type { ContextMemory, RemembersContext } from "../../util/context-memory.ts";
import type { JsonObject } from "../../util/json.ts";
import { assertNoLiteralSecrets } from "../../util/literal-secrets.ts";
import type { QuestionRoute, RoutesQuestions } from "../../util/question.ts";
import { isFailedReply } from "../../util/states.ts";
import type { TextWriter } from "../../util/text-writer.ts";
import { withOwnTimeout } from "../own-timeout.ts";
import { ownJournal, type Resumable } from "../step-journal.ts";
import { StreamingTask } from "../streaming-task.ts";
import { callAgent } from "./call-agent.ts";
import { checkBuiltInPorts, checkSpelling } from "./check-input.ts";
import { addsNothing, type Content, contentOf, NO_CONTENT } from "./content.ts";
import { isStillRunning, recallThread, rememberThread, type Thread } from "./conversation.ts";
import { type NotedReply, noteReply } from "./echoes.ts";
import { areAnotherAgentsIds, noteIssuedIds } from "./issued-ids.ts";
import {
  type A2AAgentConfig,
  type A2AAgentInput,
  type A2AAgentOutput,
  type BuiltInInput,
  type BuiltInOutput,
  CONFIG_SCHEMA,
  dataPartsPort,
  type WithPorts,
} from "./ports.ts";
import { questionRuleOf } from "./relay.ts";
import { SkillPorts } from "./skill-ports.ts";
import { type WithSchemas, withPeerSchemas } from "./skill-schemas.ts";

const NO_WRITER: TextWriter = { append() {}, replace() {} };

/**
 * Calls any A2A agent. `text` streams; `contextId`, or the whole reply, fed into the next run continues the conversation.
 * The type arguments are the skill's own ports, which `discover()` adds. With them, any other port does not compile.
 *
 * @example
 * const fx = new A2AAgentTask<{ amount: number }, { result: number }>({ defaults: { agentUrl } });
 * @example
 * const reply = await new A2AAgentTask({ defaults: { agentUrl: "http://127.0.0.1:8789", prompt: "hello" } }).run();
 */
export class A2AAgentTask<Input extends object = A2AAgentInput, Output extends object = A2AAgentOutput>
  extends StreamingTask<A2AAgentInput, A2AAgentOutput, A2AAgentConfig>
  implements RemembersContext, Resumable, RoutesQuestions
{
  static override type = "A2AAgentTask";
  static override category = "Agents";
  static override title = "A2A agent";
  static override description = "Calls a remote agent over the Agent2Agent protocol";
  static override hasDynamicSchemas = true;

  static override inputSchema(): DataPortSchema {
    return SkillPorts.NONE.inputSchema;
  }

  static override outputSchema(): DataPortSchema {
    return SkillPorts.NONE.outputSchema;
  }

  static override configSchema(): DataPortSchema {
    return CONFIG_SCHEMA;
  }

  readonly isResumable = true;
  contextMemory: ContextMemory | undefined;
  questionRoute: QuestionRoute | undefined;
  /** Sees what goes out and comes in, with credentials masked. */
  onWire: ((entry: WireEntry) => void) | undefined;

  protected override readonly lastingPorts = ["agentUrl"];
  // Declared only, since Workglow's constructor asks for the schemas before fields are set.
  declare private discovered: SkillPorts | undefined;
  /** The inputs that Workglow has dropped since the last run, because they are no ports. */
  declare private strays: string[] | undefined;
  #lastSent = NO_CONTENT;
  /** The task that the last run left running, at a timeout or by losing touch with it. */
  #leftTaskId: string | undefined;

  constructor(
    config?: NoInfer<WithSchemas<A2AAgentConfig<WithPorts<BuiltInInput, Input>>>>,
    runConfig?: Partial<IRunConfig>,
  ) {
    super(withPeerSchemas(config as WithSchemas<A2AAgentConfig> | undefined), runConfig);
  }

  override run(
    input?: Partial<WithPorts<BuiltInInput, Input>>,
    runConfig?: Partial<IRunConfig>,
  ): Promise<WithPorts<BuiltInOutput, Output>> {
    return super.run(input as A2AAgentInput, runConfig) as Promise<WithPorts<BuiltInOutput, Output>>;
  }

  override inputSchema(): DataPortSchema {
    return this.ports.inputSchema;
  }

  override outputSchema(): DataPortSchema {
    return this.ports.outputSchema;
  }

  /** No built-in port has a default, and Workglow is slow to find that out. */
  override getDefaultInputsFromStaticInputDefinitions(): Partial<A2AAgentInput> {
    return {};
  }

  override setInput(input: Partial<A2AAgentInput>): void {
    this.noteStrays(input);
    super.setInput(input);
  }

  override addInput(input: Partial<A2AAgentInput> | undefined): boolean {
    this.noteStrays(input);
    return super.addInput(input);
  }

  override async validateInput(input: A2AAgentInput): Promise<boolean> {
    checkBuiltInPorts(input, this.ports.inputNames);
    return true;
  }

  /**
   * Reads the agent's card, and turns the schemas of `config.skill`, else of the first skill, into this node's ports.
   * They are saved with the node.
   *
   * @example
   * await task.discover();
   * const { converted } = await task.run({ amount: 5, from: "EUR", to: "USD" });
   */
  async discover(signal?: AbortSignal): Promise<CardInfo> {
    const agentUrl = this.defaults.agentUrl ?? this.runInputData.agentUrl;
    if (!agentUrl) throw new ConfigError('discover() needs an agentUrl in the node\'s "defaults".');
    const card = await this.#agentAt(agentUrl, this.runConfig.registry).card(signal);
    const skill = this.config.skill ? skillOf(card, this.config.skill) : card.skills[0];
    Object.assign(
      this.config,
      structuredClone({
        skill: skill?.id,
        skillInputSchema: skill?.inputSchema,
        skillOutputSchema: skill?.outputSchema,
      }),
    );
    this.discovered = undefined;
    this.emitSchemaChange();
    return card;
  }

  executeStream(input: A2AAgentInput, context: IExecuteContext): AsyncIterable<StreamEvent<A2AAgentOutput>> {
    return this.streamText(context, (text, runContext) =>
      this.#call(input, this.ports.givesWords ? text : NO_WRITER, runContext),
    );
  }

  /** Restores what later steps rely on: whose ids these are, what was said, and which task was left running. */
  onReplay(input: A2AAgentInput, given: JsonObject): void {
    const output = given as A2AAgentOutput;
    const content = this.#toSend(contentOf(input, this.ports), input);
    const agent = this.#agentAt(input.agentUrl ?? "", this.runConfig.registry);
    this.#noteEnd(input, content, agent, { ...output, outputs: this.ports.outputsIn(output) });
  }

  override toJSON(options?: TaskGraphJsonOptions): TaskGraphItemJson {
    const json = super.toJSON(options);
    // Workglow saves the config as it was at construction, which is before discovery.
    const { skill, skillInputSchema, skillOutputSchema } = this.config;
    const entries = Object.entries({ ...json.config, skill, skillInputSchema, skillOutputSchema });
    const config: A2AAgentConfig = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    const { headers, oauth, endpoint, trust } = config;
    assertNoLiteralSecrets({ headers, oauth, endpoint, trust, agentUrl: this.defaults.agentUrl });
    return Object.keys(config).length > 0
      ? { ...json, config: structuredClone(config) as TaskGraphItemJson["config"] }
      : json;
  }

  protected override aroundRun(run: () => Promise<A2AAgentOutput>): Promise<A2AAgentOutput> {
    return withOwnTimeout(this, run);
  }

  private noteStrays(input: JsonObject | undefined): void {
    const strays = this.ports.straysIn(input);
    if (strays.length > 0) this.strays = [...(this.strays ?? []), ...strays];
  }

  private get ports(): SkillPorts {
    const { skillInputSchema, skillOutputSchema } = this.config ?? {};
    if (!skillInputSchema && !skillOutputSchema) return SkillPorts.NONE;
    this.discovered ??= new SkillPorts(skillInputSchema, skillOutputSchema);
    return this.discovered;
  }

  #agentAt(agentUrl: string, registry: ServiceRegistry | undefined): RemoteAgent {
    const { headers, oauth, endpoint, trust, extensions, timeout, pollEvery, blocking, transport, fetch } = this.config;
    const url = this.defaults.agentUrl ?? "";
    const runUrl = agentUrl === url ? undefined : agentUrl;
    return new RemoteAgent({
      url,
      runUrl,
      endpoint,
      trust,
      headers,
      oauth,
      extensions,
      timeout,
      pollEvery,
      blocking,
      transport,
      fetch,
      registry,
      onWire: this.onWire,
    });
  }

  async #call(input: A2AAgentInput, text: TextWriter, context: IExecuteContext): Promise<A2AAgentOutput> {
    const { agentUrl = "" } = input;
    const strays = this.#takeStrays(input);
    const { skill, onTimeout, onFailure, onInputRequired } = this.config;
    const agent = this.#agentAt(agentUrl, context.registry);
    const thread = await this.#threadOf(input, agent, context.signal);
    const content = this.#toSend(contentOf(input, this.ports), thread);
    const request = { ...content, skill, savedSchemas: this.ports.skillSchemas, onTimeout };
    const journal = ownJournal(this, context.registry);
    const reply = await callAgent({
      agent,
      request,
      thread,
      text,
      context,
      journal,
      node: { nodeId: this.id, isBare: this.questionRoute === undefined },
      rule: questionRuleOf(this.questionRoute, onInputRequired, journal),
      outputsFailure: onFailure === "output",
    }).catch((error) => {
      if (error instanceof A2AClientError && error.wasAccepted) this.#noteSent(content, error.taskId);
      throw error;
    });

    this.#noteEnd(input, content, agent, reply);
    if (this.contextMemory) await rememberThread(this.contextMemory, agentUrl, reply);
    if (onFailure !== "output" && isFailedReply(reply)) throw new RemoteTaskError(reply);
    const { outputs, dataParts, statusMetadata, bare, polls, question, ...ports } = reply;
    const ignoredFields = [...strays, ...(reply.ignoredFields ?? [])];
    return {
      ...ports,
      ...dataPartsPort(this, dataParts),
      ...(ignoredFields.length > 0 && { ignoredFields }),
      ...this.ports.outputsIn(outputs),
    };
  }

  /** Throws for one that is a misspelt port. */
  #takeStrays(input: A2AAgentInput): string[] {
    const strays = [...new Set([...(this.strays ?? []), ...this.ports.straysIn(input)])];
    this.strays = undefined;
    checkSpelling(strays, input, this.ports.inputNames);
    // A graph gives its whole input to each first node, and a `*` wire a whole output.
    return this.parentGraph ? this.ports.straysIn(this.defaults) : strays;
  }

  #noteEnd(input: A2AAgentInput, content: Content, agent: RemoteAgent, reply: NotedReply): void {
    this.#noteSent(content, isStillRunning(reply) ? reply.taskId : undefined);
    noteReply(input, reply);
    noteIssuedIds(this, agent, input.agentUrl ?? "", reply);
  }

  #noteSent(content: Content, leftTaskId: string | undefined): void {
    if (content !== NO_CONTENT) this.#lastSent = content;
    this.#leftTaskId = leftTaskId;
  }

  /** Nothing, where the run is there to wait for a task. */
  #toSend(content: Content, thread: Thread): Content {
    // A loop that waits for a long job feeds the same request round again, and must not start the job twice.
    const isIdAlone = Boolean(thread.taskId) && !thread.taskState;
    const isRunning = isStillRunning(thread) || (isIdAlone && thread.taskId === this.#leftTaskId);
    const before = isRunning ? this.#lastSent : NO_CONTENT;
    const mayWait = isRunning || isIdAlone;
    return mayWait && addsNothing(content, before, this.ports) ? NO_CONTENT : content;
  }

  async #threadOf(input: A2AAgentInput, agent: RemoteAgent, signal: AbortSignal): Promise<Thread> {
    const { agentUrl = "" } = input;
    const isForeign = input.taskId !== undefined && (await areAnotherAgentsIds(this, agent, input, signal));
    const given: Thread = isForeign ? this.defaults : input;
    if (given.contextId || given.taskId || !this.contextMemory) return given;
    return recallThread(this.contextMemory, agentUrl);
  }
}
