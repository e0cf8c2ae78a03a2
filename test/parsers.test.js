import { expect } from "chai";
import fc from "fast-check";
import { readPropertySet } from "../src/kafka/property-set.ts";
import { fileName, parseFileName } from "../src/spool/names.ts";
import { globMatches } from "../src/task/matching.ts";
import { PARSERS, readOrRefuse, textsOf } from "./support/parsers.js";

const seeded = { seed: 1, numRuns: 500 };

describe("the project's own parsers", () => {
  for (const [name, parser] of Object.entries(PARSERS)) {
    it(`give a value or a clear error for any text as ${name}`, () => {
      fc.assert(
        fc.property(textsOf(parser), (text) => readOrRefuse(parser, text)),
        seeded,
      );
    });
  }

  it("take only those file names that they would write", () => {
    const names = fc.sample(textsOf(PARSERS["a file's name"]), seeded).map((text) => `${text}.evt`);
    const taken = names.filter((name) => parseFileName(name));
    expect(taken.length).to.be.within(10, names.length - 10);
    expect(taken.map(parseFileName).map((name) => fileName(name, name.state))).to.eql(taken);
  });

  it("read back any property set that is written in the manual's notation", () => {
    const text = fc.string({ unit: fc.constantFrom(...Array.from('a{}[]";=\\ \n\té')), maxLength: 4 });
    const { set } = fc.letrec((tie) => ({
      set: fc.record({
        properties: fc.dictionary(text, text, { maxKeys: 3 }),
        children: fc.oneof({ maxDepth: 3 }, fc.constant([]), fc.array(tie("set"), { maxLength: 2 })),
      }),
    }));
    const write = ({ properties, children }, space) => {
      const lines = Object.entries(properties).map((pair) => pair.map((each) => JSON.stringify(each)));
      const inner = [
        ...lines.map(([name, value]) => `p[${name}] = ${value};`),
        ...children.map((each) => write(each, space)),
      ];
      return ["{", ...inner, "}"].join(space);
    };
    const holds = (given, space) => void expect(readPropertySet(write(given, space))).to.eql(given);
    fc.assert(fc.property(set, fc.constantFrom("", " ", "\r\n\t"), holds), seeded);
  });

  it("match a pattern exactly where a regular expression does", () => {
    const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
    const holds = (pattern, text) =>
      globMatches(pattern.split("*"), text) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(text);
    fc.assert(fc.property(word("a", "b", "*"), word("a", "b"), holds), { seed: 1, numRuns: 5000 });
  });
});
