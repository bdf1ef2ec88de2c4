import deepEqual from "fast-deep-equal/es6/index.js";
import { LRUCache } from "lru-cache";
import { graphSpecOf, loadFunction, loadGraph, type Runnable, type StoredGraph, schemaOf } from "../../run/index.ts";
import { textPortOf } from "../../util/binding/output-binder.ts";
import { portsOf } from "../../util/binding/port-schema.ts";
import { type DefinedAgent, isDefinedAgent } from "../../util/defined-agent.ts";
import { checkDescriptor, type ResolveFile } from "../../util/descriptor.ts";
import { ConfigError } from "../../util/errors/index.ts";
import type { JsonObject } from "../../util/json.ts";
import type { Logger } from "../../util/logger.ts";
import { isLive, type Live, parseSavedGraph, type SavedGraph } from "../../util/saved-graph.ts";
import { definedAgent, type FunctionName, skillOf } from "./defined-agents.ts";
import type { Foreground } from "./drive.ts";
import type { RunPlan } from "./run-plan.ts";
import { jsonCopyOf, storedGraphOf } from "./stored-graph.ts";

const SOURCE = "The graph";

export interface LoadedGraph {
  runnable: Runnable;
  stored: StoredGraph | undefined;
}

/** The graphs of the runs that the host starts. */
export class DirectGraphs {
  /** Set if every run is of this one graph, which is then not stored. */
  readonly only: Runnable | undefined;
  /** By run id, for a graph that cannot be stored. After a restart, the host must give it again. */
  readonly #held = new Map<string, Runnable>();
  /** The same for the latest runs that have ended, which may yet be retried. */
  readonly #released = new LRUCache<string, Runnable>({ max: 100 });
  readonly #loaded = new LRUCache<string, Runnable>({ max: 100 });
  /** A host starts many runs of one object. The copy shows whether it has changed since it was checked. */
  readonly #checked = new WeakMap<object, { copy: unknown; stored: StoredGraph }>();
  readonly #skills = new WeakMap<DefinedAgent, Map<string | undefined, LoadedGraph>>();
  readonly #resolveFile: ResolveFile | undefined;
  readonly #logger: Logger;
  readonly #given: Foreground["runnableOf"];

  constructor(resolveFile: ResolveFile | undefined, logger: Logger, foreground?: Foreground) {
    this.only = foreground?.runnable;
    this.#given = foreground?.runnableOf;
    this.#resolveFile = resolveFile;
    this.#logger = logger;
  }

  /** Throws a `ShapeError` for a graph that could never run. */
  load(runId: string, graph: SavedGraph | Live | DefinedAgent, skillId?: string): LoadedGraph {
    if (this.only) return { runnable: this.only, stored: undefined };
    if (isDefinedAgent(graph)) return this.#loadSkill(graph, skillId);
    if (skillId !== undefined) throw new ConfigError('A graph has no skills. Leave out "skill".');
    const known = this.#checked.get(graph);
    if (known && deepEqual(graph, known.copy))
      return { runnable: this.#given?.(runId) ?? this.restore(known.stored), stored: known.stored };
    const spec = graphSpecOf(isLive(graph) ? graph : parseSavedGraph(graph), SOURCE);
    const stored = storedGraphOf(spec);
    const copy = stored && !isLive(graph) && jsonCopyOf(graph);
    if (stored && copy) this.#checked.set(graph, { copy, stored });
    return { runnable: this.#given?.(runId) ?? (stored ? this.restore(stored) : this.#check(spec)), stored };
  }

  hold(runId: string, runnable: Runnable): void {
    if (!this.only && !this.#given) this.#held.set(runId, runnable);
  }

  release(runId: string): void {
    const runnable = this.#held.get(runId);
    if (runnable) this.#released.set(runId, runnable);
    this.#held.delete(runId);
  }

  /** Undefined if the run's graph is not stored, and this process does not have it. */
  runnableOf(runId: string, stored: StoredGraph | undefined): Runnable | undefined {
    if (this.#given) return this.#given(runId);
    if (stored) return this.restore(stored);
    return this.only ?? this.#held.get(runId) ?? this.#released.get(runId);
  }

  restore({ hash, json }: StoredGraph): Runnable {
    const runnable = this.#loaded.get(hash) ?? this.#loadStored(JSON.parse(json));
    this.#loaded.set(hash, runnable);
    return runnable;
  }

  #loadStored(stored: SavedGraph | FunctionName): Runnable {
    if ("tasks" in stored) return this.#check(stored);
    const agent = definedAgent(stored.agent);
    return loadFunction(agent, skillOf(agent, stored.skill));
  }

  #loadSkill(given: DefinedAgent, skillId: string | undefined): LoadedGraph {
    const bySkill = this.#skills.get(given) ?? new Map<string | undefined, LoadedGraph>();
    let loaded = bySkill.get(skillId);
    if (!loaded) {
      const agent = checkDescriptor(given);
      const skill = skillOf(agent, skillId);
      const stored = storedGraphOf({ agent: agent.id, skill: skill.id } satisfies FunctionName);
      loaded = { runnable: loadFunction(agent, skill), stored };
      this.#skills.set(given, bySkill.set(skillId, loaded));
    }
    if (loaded.stored) this.#loaded.set(loaded.stored.hash, loaded.runnable);
    return loaded;
  }

  #check(spec: SavedGraph): Runnable {
    const runnable = loadGraph(spec, { source: SOURCE, resolveFile: this.#resolveFile });
    for (const warning of runnable.warnings) this.#logger.warn(warning);
    return runnable;
  }
}

/** The run's output is in its journal, so its task keeps only the text. */
export function directPlan(runnable: Runnable, input: JsonObject): RunPlan {
  const port = textPortOf(portsOf(schemaOf(runnable.outputs.offered)));
  const textWriter = runnable.outputs.written ?? (port === undefined ? undefined : runnable.outputs.writerOf(port));
  return {
    runnable,
    input,
    isHosts: true,
    asksCaller: true,
    idempotent: false,
    textWriter,
    answer: () => ({ text: undefined, parts: [] }),
  };
}
