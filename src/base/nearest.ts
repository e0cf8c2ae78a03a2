import { distance } from "fastest-levenshtein";

/** The known name that is most like `name`, letter case aside, and whether `name` may be a slip for it. */
export function nearest(name: string, known: readonly string[]): { name: string; isAlike: boolean } | undefined {
  const ranked = known.map((each) => ({ name: each, edits: distance(name.toLowerCase(), each.toLowerCase()) }));
  const [best] = ranked.toSorted((a, b) => a.edits - b.edits);
  return best && { name: best.name, isAlike: best.edits <= 1 + name.length / 4 };
}
