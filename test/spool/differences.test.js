import { expect } from "chai";
import fc from "fast-check";
import { Catalog, newEntry } from "../../src/spool/catalog.ts";
import { compareNames } from "../../src/spool/differences.ts";
import { fileName, idSource, makeName, TASK } from "../../src/spool/names.ts";

const FILES = 300;
const CHANGES = {
  renamed: (file) => [{ ...file, name: file.name.replace(/evt$/, "hold") }],
  moved: (file) => [{ ...file, group: "other" }],
  copied: (file) => [file, { ...file, group: "other" }],
  "given another key": (file) => [{ ...file, name: file.name.replace("_T", "_U") }],
  deleted: () => [],
};

describe("comparing the folders' names with the catalog", () => {
  it("points at every name that differs, and at few others", async () => {
    const nextId = idSource();
    const catalog = new Catalog();
    for (let n = 0; n < FILES; n++) catalog.add(newEntry(makeName(nextId(n), TASK, `T${n}`), "default", "evt"));
    const files = Array.from(catalog.all(), (entry) => ({ group: "default", name: fileName(entry, "evt") }));
    const changes = fc.dictionary(fc.nat(FILES - 1).map(String), fc.constantFrom(...Object.keys(CHANGES)));
    const strays = fc.array(fc.string({ minLength: 1, maxLength: 40 }), { maxLength: 3 });

    const property = fc.asyncProperty(changes, strays, async (byIndex, others) => {
      const found = files.flatMap((file, n) => (byIndex[n] ? CHANGES[byIndex[n]](file) : [file]));
      const namesIn = (group) => found.filter((file) => file.group === group).map(({ name }) => name);
      const listings = [
        { group: "", names: [...new Set(others)] },
        ...["default", "other"].map((group) => ({ group, names: namesIn(group) })),
      ];
      const mayDiffer = await compareNames(listings, catalog);
      const differing = [...files.filter((_, n) => byIndex[n]).map(({ name }) => name), ...others];
      expect(differing.filter((name) => !mayDiffer(name))).to.deep.equal([]);
      expect(files.filter(({ name }, n) => !byIndex[n] && mayDiffer(name)).length).to.be.at.most(5);
    });
    await fc.assert(property, { seed: 18, numRuns: 50 });
  });
});
