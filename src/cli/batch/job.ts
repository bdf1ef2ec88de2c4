import type { GraphSpec, Runnable } from "../../run/index.ts";
import type { PortSchema } from "../../util/binding/port-schema.ts";
import type { CheckedDescriptor } from "../../util/descriptor.ts";
import type { JsonObject } from "../../util/json.ts";
import type { InputOptions } from "../inputs.ts";
import type { AskQuestion } from "../questions/terminal.ts";
import type { DecimalMark } from "./numbers.ts";

export interface BatchFlags extends InputOptions {
  each: string;
  out: string;
  concurrency?: number;
  keep?: string[];
  decimal?: DecimalMark;
  store?: string;
  batch?: string;
  retryFailed?: boolean;
  /** A step, by the number of its row. */
  retryFrom?: Map<number, string>;
  retryInterrupted?: boolean;
}

/** The ports that columns may set. */
export interface JobPorts {
  schema: PortSchema;
  /** The ports that a user is expected to know of. If one has no column, a column with no port may be meant for it. */
  offered: string[];
  /** The ports that the graph has set itself, or that only its host may set. */
  settings: string[];
  takesAny: boolean;
  /** Other names for a port, in lower case. */
  aliases?: Map<string, string>;
}

/** What a batch does with each row. */
export interface Job {
  /** Such as `The graph pay.json`. */
  title: string;
  /** A stored batch goes on only while this JSON stays the same. */
  identity: string;
  /** The files that the results must not replace. */
  files: string[];
  spec: GraphSpec | CheckedDescriptor;
  runnable: Runnable;
  ports: JobPorts;
  /** The output ports that get a column, even if no row sets them. */
  outputs: string[];
  inputOf(values: JsonObject): JsonObject;
  resultOf(output: JsonObject): RowResult;
}

export interface RowResult {
  /**
   * An `interrupted` row was cut off, and may have taken effect. A `paused` row is stored, and goes on later. An
   * `unanswered` row has asked a question.
   */
  state: "completed" | "failed" | "interrupted" | "paused" | "unanswered";
  output?: JsonObject;
  error?: string;
  /** The row had ended before this command began. */
  isEarlier?: boolean;
}

export type AskForRow = (index: number) => AskQuestion;

/** Runs rows, with or without a store. */
export interface RowRunner {
  /** The result of a row that is under way, if the process ends now. */
  readonly cutOff: RowResult;
  run(index: number, input: JsonObject, rowNumber: number): Promise<RowResult>;
  /** Lets the rows under way come to rest, for a limited time. */
  close(): Promise<void>;
}
