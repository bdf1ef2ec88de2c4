import { CallerError } from "@workglow/a2a/server";

export type Conversion = { amount: number; from: string; to: string };

const NAMES: [RegExp, string][] = [
  [/\bcanadian dollars?\b/gi, "CAD"],
  [/\baustralian dollars?\b/gi, "AUD"],
  [/\b(us |american )?dollars?\b|\$/gi, "USD"],
  [/\beuros?\b|€/gi, "EUR"],
  [/\bpounds?\b|£/gi, "GBP"],
  [/\byen\b|¥/gi, "JPY"],
  [/\brupees?\b|₹/gi, "INR"],
  [/\bfrancs?\b/gi, "CHF"],
  [/\byuan\b/gi, "CNY"],
  [/\bpesos?\b/gi, "MXN"],
];

const SCALES: Record<string, number> = { k: 1e3, thousand: 1e3, m: 1e6, million: 1e6, billion: 1e9 };
const AMOUNT = /(-?\.?\d(?:[\d,.]*\d)?)(?: ?(k|thousand|m|million|billion)\b)?/gi;

function amountIn(text: string): number | undefined {
  const [first, second] = text.matchAll(AMOUNT);
  if (!first) return undefined;
  const [, digits = "", scale = ""] = first;
  // A comma only between thousands: "1,5" is more likely a decimal comma than fifteen.
  if (second || !/^(\d{1,3}(,\d{3})+|\d*)(\.\d+)?$/.test(digits)) {
    throw new CallerError("Give one amount, above zero, written like 1500.25.", "unclear_amount");
  }
  return Number(digits.replaceAll(",", "")) * (SCALES[scale.toLowerCase()] ?? 1);
}

/** What a request in words says: "100 USD to EUR", "how many yen is £20?", or just "and in francs?". */
export function readRequest(request: string, known: ReadonlyMap<string, unknown>): Partial<Conversion> {
  const text = NAMES.reduce((named, [name, code]) => named.replace(name, ` ${code} `), request).replace(/\s+/g, " ");
  const found: Partial<Conversion> = { amount: amountIn(text) };
  const unplaced: string[] = [];
  for (const { 0: word, index } of text.matchAll(/(?<![a-z])[a-z]{3}(?![a-z])/gi)) {
    const before = text.slice(Math.max(0, index - 8), index);
    const isTarget = /\b(to|in|into|many) $/i.test(before);
    // An unknown code is kept where it stands as one, so that the answer can say that there is no rate for it.
    const standsAsCode =
      (isTarget || /\d ?$/.test(before)) && (word === word.toUpperCase() || !/[a-z]/i.test(text.slice(index + 3)));
    if (!known.has(word.toUpperCase()) && !standsAsCode) continue;
    if (isTarget) found.to = word.toUpperCase();
    else unplaced.push(word.toUpperCase());
  }
  // "And yen?" names a new target; "50 pounds" names a new source.
  if (unplaced.length === 1 && found.amount === undefined && !found.to && !/\bfrom\b/i.test(text))
    return { to: unplaced[0] };
  return { ...found, from: unplaced[0], to: found.to ?? unplaced[1] };
}
