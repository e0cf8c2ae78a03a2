import { expect } from "chai";
import fc from "fast-check";
import {
  fileName,
  idSource,
  decodeKey,
  encodeKey,
  makeName,
  parseFileName,
  receivedAt,
} from "../../src/spool/names.ts";
import { STATES } from "../../src/spool/states.ts";

const seeded = { seed: 1, numRuns: 1000 };
const awkward = fc.constantFrom(
  "../x",
  "a/b",
  "a\\b",
  ".",
  "..",
  "CON",
  "a.evt",
  "a+b",
  "%41",
  "~",
  "é",
  "e\u0301",
  " ",
);
const key = fc.oneof(
  awkward,
  fc.string({ unit: "binary", minLength: 1, maxLength: 300, size: "max" }),
  fc.string({ minLength: 1 }),
);
const kind = fc.constantFrom("task", "drop", "kafka");
const time = fc.integer({ min: Date.UTC(2000, 0), max: Date.UTC(2100, 0) });

describe("file names", () => {
  it("keep an ordinary MediaURL readable", () => {
    const name = makeName(idSource()(Date.UTC(2026, 0, 5, 9, 30)), "task", "1-58DME");
    expect(fileName(name, "retry.evt")).to.match(/^20260105T093000000-\w{8}_1-58DME\.retry\.evt$/);
  });

  it("are portable, and parse back to what made them", () => {
    const property = fc.property(time, kind, key, key, fc.constantFrom(...STATES), (now, of, text, label, state) => {
      const name = makeName(idSource()(now), of, text, of === "task" ? undefined : label);
      expect(fileName(name, state)).to.match(/^[\w%~+-]{1,240}(\.retry)?\.[a-z]+$/);
      expect(parseFileName(fileName(name, state))).to.deep.equal({ ...name, state });
      expect(receivedAt(name.id)).to.equal(now);
      if (!name.key.includes("~")) expect(decodeKey(name)).to.equal(text);
    });
    fc.assert(property, seeded);
  });

  it("never give two keys one line, however long their common start", () => {
    const property = fc.property(
      key,
      key,
      key,
      (start, a, b) => a === b || encodeKey("task", start + a) !== encodeKey("task", start + b),
    );
    fc.assert(property, seeded);
  });

  it("rise while the clock stands still or is set back a little, and always follow a given one", () => {
    const property = fc.property(
      time,
      fc.array(fc.integer({ min: -500, max: 2 }), { maxLength: 100 }),
      (start, steps) => {
        const nextId = idSource();
        let now = start;
        const ids = steps.map((step) => nextId((now += step)));
        expect(ids).to.deep.equal([...new Set(ids)].sort());
        const last = nextId(now);
        expect(nextId(now - 86_400_000, last) > last).to.equal(true);
      },
    );
    fc.assert(property, seeded);
  });

  it("are not seen in other files", () => {
    const stem = "20260105T093000000-00abcdef_1-A";
    for (const name of ["notes.evt", `${stem}.evt.bak`, `${stem}.txt`, `.${stem}.evt`, `${stem} (2).evt`]) {
      expect(parseFileName(name), name).to.equal(undefined);
    }
  });
});
