import { readFile } from "node:fs/promises";
import { parseJsonc } from "@workglow/a2a/util";
import { z } from "zod";

const code = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^[A-Z]{3}$/, "must be a code of three letters, such as USD");

const ratesFile = z.object({
  /** Said after each answer. */
  note: z.string().optional(),
  base: code,
  /** What one unit of the base buys. */
  rates: z.record(code, z.number("must be a number, with no quotes").positive()),
});

export interface Rates {
  note: string | undefined;
  perBase: Map<string, number>;
}

/** Read for each conversion, so a new file takes effect at once. */
export async function readRates(path: string): Promise<Rates> {
  try {
    const { note, base, rates } = ratesFile.parse(parseJsonc(await readFile(path)));
    return { note, perBase: new Map([...Object.entries(rates), [base, 1]]) };
  } catch (cause) {
    const problem = cause instanceof z.ZodError ? z.prettifyError(cause) : (cause as Error).message;
    throw new Error(`Cannot read the rates in ${path}: ${problem}`, { cause });
  }
}
