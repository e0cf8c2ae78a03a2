import { expect } from "chai";
import fc from "fast-check";
import { Catalog, newEntry } from "../../src/spool/catalog.ts";
import { idAt, makeName, oldestFirst } from "../../src/spool/names.ts";

describe("the catalog", () => {
  it("knows its oldest entry, in whatever order they come and go", () => {
    const steps = fc.array(fc.record({ time: fc.nat(9), ask: fc.boolean() }), { maxLength: 40, size: "max" });
    const property = fc.property(steps, (list) => {
      const catalog = new Catalog();
      for (const { time, ask } of list) {
        const name = makeName(`${idAt(time)}-00000000`, "task", "1-A");
        const known = catalog.get(name.id);
        if (known) catalog.delete(known);
        else catalog.add(newEntry(name, "default", "evt"));
        if (ask) expect(catalog.oldest()).to.equal([...catalog.all()].sort(oldestFirst)[0]);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});
