// How the time of each of the project's own parsers grows with the inputs that cost it most.
import fc from "fast-check";
import { PARSERS, readOrRefuse, shapesOf, stretch } from "../support/parsers.js";

const [SHORT, LONG] = [4000, 32_000];

function timeOf(parser, shape, length) {
  const [text, began] = [stretch(shape, length), performance.now()];
  readOrRefuse(parser, text);
  return performance.now() - began;
}

/** Eight times the length takes about 8 times as long in linear time, and 64 times in quadratic time. */
export async function growthOfParsers() {
  const results = {};
  for (const [name, parser] of Object.entries(PARSERS)) {
    const best = (shape, length) => Math.min(...[1, 2, 3].map(() => timeOf(parser, shape, length)));
    const costliest = fc
      .sample(shapesOf(parser), { seed: 1, numRuns: 300 })
      .map((shape) => ({ shape, ms: timeOf(parser, shape, SHORT) }))
      .toSorted((a, b) => b.ms - a.ms)
      .slice(0, 10)
      .map(({ shape }) => ({ short: best(shape, SHORT), long: best(shape, LONG) }))
      .toSorted((a, b) => b.long - a.long)[0];
    results[`${name}, ms`] = costliest.long;
    results[`${name}, growth`] = costliest.long / costliest.short;
  }
  return results;
}
