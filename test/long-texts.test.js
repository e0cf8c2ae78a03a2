// No clock is read here. At these lengths a parser that takes quadratic time would run for minutes or hours.
import fc from "fast-check";
import { PARSERS, readOrRefuse, shapesOf, stretch } from "./support/parsers.js";

describe("the project's own parsers", () => {
  for (const [name, parser] of Object.entries(PARSERS)) {
    it(`come to an end of ${name} that repeats itself for 300,000 characters @volume`, () => {
      const ends = fc.property(shapesOf(parser), (shape) => readOrRefuse(parser, stretch(shape, 300_000)));
      fc.assert(ends, { seed: 1, numRuns: 20, endOnFailure: true });
    }).timeout(180_000);
  }
});
