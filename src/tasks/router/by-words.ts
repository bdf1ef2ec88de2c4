import type { Candidate, Choice } from "./candidates.ts";

// English words that any request may hold. In other languages, a word that every card has merely counts for less.
const FILLER = new Set(
  `a about agent all also am an and any are as at be by can could did do does for from get give has have how i if in into
  is it its like many me much my need no not of on one or our please show so some tell than that the their them then
  there these they this to up us use want was we what what's when where which who why will with would you your`.split(
    /\s+/,
  ),
);
// A tag or a name says what a skill is about; a description or an example merely mentions things.
const TITLE_WEIGHT = 2;

/** The skill whose card shares most words with the prompt, rare words counting for more. The earlier wins a tie. */
export function chooseByWords(
  candidates: readonly Candidate[],
  prompt: string,
): (Choice & { words: string[] }) | undefined {
  const offers = candidates.flatMap(offersOf);
  const asked = [...wordsOf(prompt)];
  const rarity = (stem: string): number => 1 / offers.filter(({ weights }) => weights.has(stem)).length;
  const scored = offers.map(({ choice, weights }) => {
    const shared = asked.filter(([stem]) => weights.has(stem));
    const score = shared.reduce((sum, [stem]) => sum + (weights.get(stem) ?? 0) * rarity(stem), 0);
    return { score, choice: { ...choice, words: shared.map(([, word]) => word) } };
  });
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]?.choice;
}

function offersOf(candidate: Candidate): { choice: Choice; weights: Map<string, number> }[] {
  const { name, description, skills } = candidate.card;
  return (skills.length > 0 ? skills : [undefined]).map((skill) => {
    const mentions = wordsOf([description, skill?.description, ...(skill?.examples ?? [])].join(" "));
    const titles = wordsOf([name, skill?.id, skill?.name, ...(skill?.tags ?? [])].join(" "));
    const weights = new Map([...mentions.keys()].map((stem) => [stem, 1]));
    for (const stem of titles.keys()) weights.set(stem, TITLE_WEIGHT);
    return { choice: { candidate, skill: skill?.id }, weights };
  });
}

/** Each telling word of a text, under its stem. The segmenter also splits languages that are written without spaces. */
function wordsOf(text: string): Map<string, string> {
  const spaced = text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replaceAll("_", " ")
    .replaceAll("’", "'");
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(spaced.toLowerCase());
  const words = Array.from(segments, ({ segment }) => segment).filter(isTelling);
  return new Map(words.map((word) => [stemOf(word), word]));
}

function isTelling(word: string): boolean {
  return /\p{L}/u.test(word) && !FILLER.has(word) && (word.length > 1 || /\p{Script=Han}/u.test(word));
}

/** Enough for `currencies` to meet `currency`, and `converting` to meet `converter`. `news` must not become `new`. */
function stemOf(word: string): string {
  const stem = word
    .replace(/'s$/, "")
    .replace(/ies$/, "y")
    .replace(/(?<=...)(?<!^new|s)s$/, "");
  return stem.replace(/(?<=\p{L}{4})(ing|ed|er|e)$/u, "");
}
