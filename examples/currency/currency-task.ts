import { resolve } from "node:path";
import { CallerError } from "@workglow/a2a/server";
import type { ContextMemory } from "@workglow/a2a/util";
import { Task, type TaskConfig, TaskConfigSchema, TaskRegistry } from "@workglow/task-graph";
import type { DataPortSchema } from "@workglow/util/schema";
import { type Rates, readRates } from "./rates.ts";
import { type Conversion, readRequest } from "./request.ts";

type Input = Partial<Conversion> & { prompt?: string };
type Output = Conversion & { text: string; result: number; rate: number };

const money = (amount: number, currency: string): string =>
  new Intl.NumberFormat("en-US", { style: "currency", currency })
    .formatToParts(amount)
    .filter(({ type }) => type !== "currency" && type !== "literal")
    .map(({ value }) => value)
    .join("");

function perBase({ perBase }: Rates, code: string): number {
  const rate = perBase.get(code);
  if (rate !== undefined) return rate;
  const known = [...perBase.keys()].sort().join(", ");
  throw new CallerError(`There is no rate for ${code.slice(0, 20)}. There are rates for ${known}.`, "unknown_currency");
}

/** Converts money at the rates in a file. When served, it remembers a conversation's last conversion. */
export class CurrencyTask extends Task<Input, Output, TaskConfig & { ratesFile?: string }> {
  static override type = "CurrencyTask";
  static override category = "Examples";
  static override title = "Currency";
  static override description = "Converts an amount of money from one currency to another";
  static override cacheable = false;

  static override configSchema(): DataPortSchema {
    const ratesFile = { type: "string", description: "Absolute, or relative to this task's folder" } as const;
    return { ...TaskConfigSchema, properties: { ...TaskConfigSchema.properties, ratesFile } };
  }

  static override inputSchema(): DataPortSchema {
    return {
      type: "object",
      properties: {
        prompt: { type: "string", description: "The request in words" },
        amount: { type: "number", minimum: 0 },
        from: { type: "string", description: "A currency's code, such as USD" },
        to: { type: "string", description: "A currency's code, such as EUR" },
      },
      additionalProperties: false,
    };
  }

  static override outputSchema(): DataPortSchema {
    return {
      type: "object",
      properties: {
        text: { type: "string" },
        result: { type: "number", description: "The amount in the new currency" },
        rate: { type: "number" },
        amount: { type: "number" },
        from: { type: "string" },
        to: { type: "string" },
      },
      required: ["text", "result", "rate", "amount", "from", "to"],
      additionalProperties: false,
    };
  }

  /** The server sets this before each turn, to the memory of the caller's context. */
  contextMemory: ContextMemory | undefined = undefined;

  override async execute(input: Input): Promise<Output> {
    const rates = await readRates(resolve(import.meta.dirname, this.config.ratesFile ?? "rates.json"));
    const { amount, from, to } = await this.#conversionOf(input, rates);
    const rate = perBase(rates, to) / perBase(rates, from);
    await this.contextMemory?.replace("last", { amount, from, to });
    const result = money(amount * rate, to);
    const text = `${money(amount, from)} ${from} is ${result} ${to}${rates.note ? ` (${rates.note})` : ""}.`;
    return { text, result: Number(result.replaceAll(",", "")), rate, amount, from, to };
  }

  /** The ports, else the words, else what this conversation said last. */
  async #conversionOf({ prompt = "", ...ports }: Input, rates: Rates): Promise<Conversion> {
    const said = readRequest(prompt, rates.perBase);
    const isFollowUp = Object.values({ ...said, ...ports }).some((value) => value !== undefined);
    const [last] = isFollowUp ? (((await this.contextMemory?.read("last")) ?? []) as Conversion[]) : [];
    const from = ports.from ?? said.from ?? last?.from;
    const to = ports.to ?? said.to ?? last?.to;
    if (!from || !to)
      throw new CallerError('Name an amount and two currencies, as in "100 USD to EUR".', "unclear_request");
    return {
      amount: ports.amount ?? said.amount ?? last?.amount ?? 1,
      from: from.trim().toUpperCase(),
      to: to.trim().toUpperCase(),
    };
  }
}

TaskRegistry.registerTask(CurrencyTask);
