import type { JsonObject } from "../../util/json.ts";
import { SecretMask } from "../../util/secret-mask.ts";
import { outerPathOf, withoutIndexes } from "../names.ts";
import type { Journal, StepRecord, StoredPorts } from "./journal.ts";
import { isGivenNote, isStep, notePath } from "./notes.ts";
import { decodePorts, ValueEncoder } from "./values.ts";

/** A run's view of its journal: the latest record of each step, and the values that they name. */
export class StepLog {
  readonly runId: string;
  readonly encoder: ValueEncoder;
  /** Set when the run is suspended or only canceling. From then on the journal is not this process's to change. */
  isReadOnly = false;
  /** What a stored error must not quote, besides the encoder's secrets. */
  readonly namedSecrets = new Set<string>();
  /** How many inner steps have ended. */
  endCount: number;
  #inner: Map<string, StepRecord[]> | undefined;
  readonly #journal: Journal;
  readonly #records: Map<string, StepRecord>;
  readonly #values: Map<string, string>;
  readonly hasGiven: boolean;

  constructor(journal: Journal) {
    const { steps, values } = journal.stored;
    this.runId = journal.runId;
    this.encoder = new ValueEncoder(values);
    this.#journal = journal;
    this.endCount = steps.reduce((count, { endedAs = 0 }) => Math.max(count, endedAs), 0);
    this.#records = new Map(steps.map((step) => [step.path, step]));
    this.#values = new Map(values);
    this.hasGiven = steps.some(isGivenNote);
  }

  get size(): number {
    return this.#records.size;
  }

  get records(): StepRecord[] {
    return [...this.#records.values()];
  }

  get(path: string): StepRecord | undefined {
    return this.#records.get(path);
  }

  /** The output that the host gave for this very step, or else for its node in every item and round. */
  givenFor(path: string): StoredPorts | undefined {
    if (!this.hasGiven) return undefined;
    return (this.get(notePath("given", path)) ?? this.get(notePath("given", withoutIndexes(path))))?.output;
  }

  /** The steps right inside the one at `path`, as they were when the run was resumed. */
  storedInside(path: string): StepRecord[] {
    this.#inner ??= Map.groupBy(this.#journal.stored.steps.filter(isStep), (step) => outerPathOf(step.path));
    return this.#inner.get(path) ?? [];
  }

  /** Hides the credentials that the run has seen so far. */
  mask(): SecretMask {
    const mask = new SecretMask();
    for (const secret of [...this.encoder.secrets, ...this.namedSecrets]) mask.add(secret);
    return mask;
  }

  decode(ports: StoredPorts): JsonObject {
    return decodePorts(ports, this.#values);
  }

  write(record: StepRecord): void {
    if (!this.isReadOnly) this.#journal.write(this.#changeFor(record));
  }

  async commit(record: StepRecord): Promise<void> {
    if (!this.isReadOnly) await this.#journal.commit(this.#changeFor(record));
  }

  #changeFor(record: StepRecord): Parameters<Journal["write"]>[0] {
    const values = this.encoder.takeNew();
    for (const [hash, text] of values) this.#values.set(hash, text);
    this.#records.set(record.path, record);
    return { steps: [record], values };
  }
}
