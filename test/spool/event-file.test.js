import { expect } from "chai";
import fc from "fast-check";
import { NotOurs, parseEventFile, Unreadable, writeLines } from "../../src/spool/event-file.ts";

const seeded = { seed: 1, numRuns: 300 };
const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom('}\n{"', "\\", "\ufffd", "\r\n", "café 😀"));
const records = fc
  .tuple(text, fc.array(text, { maxLength: 4 }))
  .map(([Subject, notes]) => [
    { format: 1, event: "e", task: { Subject } },
    ...notes.map((note) => ({ fact: "note", note })),
  ]);
const read = (bytes) => {
  const { header, facts } = parseEventFile(bytes);
  return [header, ...facts];
};

describe("an event's file", () => {
  const savedBy = {
    evtspool: (all) => Buffer.from(writeLines(all)),
    "Notepad, with a BOM and CRLF": (all) => Buffer.from(`\ufeff${writeLines(all).replaceAll("\n", "\r\n")}`),
    "Notepad, as UTF-16": (all) => Buffer.from(`\ufeff${writeLines(all)}`, "utf16le"),
    "a pretty-printer": (all) => Buffer.from(all.map((each) => JSON.stringify(each, null, 2)).join("\n")),
  };
  for (const [writer, save] of Object.entries(savedBy)) {
    it(`reads the same when saved by ${writer}`, () => {
      fc.assert(
        fc.property(records, (all) => void expect(read(save(all))).to.deep.equal(all)),
        seeded,
      );
    });
  }

  it("gives exactly its whole records when it is cut at any byte, with or without zeros after", () => {
    const property = fc.property(records, fc.nat(), fc.nat(20), (all, place, zeros) => {
      const bytes = Buffer.from(writeLines(all));
      const cut = place % bytes.length;
      const whole = all.filter((_, n) => Buffer.byteLength(writeLines(all.slice(0, n + 1))) - 1 <= cut);
      const torn = Buffer.concat([bytes.subarray(0, cut), Buffer.alloc(zeros)]);
      if (whole.length === 0) expect(() => read(torn)).to.throw(Unreadable);
      else expect(read(torn)).to.deep.equal(whole);
    });
    fc.assert(property, { ...seeded, numRuns: 2000 });
  });

  it("is unreadable, and nothing worse, when it holds any bytes at all", () => {
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => void expect(() => read(bytes)).to.throw(Unreadable)),
      seeded,
    );
  });

  it("names a record that was spoilt by hand, without quoting it", () => {
    const spoilt = Buffer.from('{"format":1,"event":"e"}\n{"fact":"note", secret}\n{"fact":"note"}\n');
    expect(() => read(spoilt)).to.throw(Unreadable, /^record 2 is not valid JSON$/);
  });

  it("is not ours in a later format, whatever follows", () => {
    expect(() => read(Buffer.from('{"format":2,\0\0'))).to.throw(NotOurs, "format 2");
  });
});
