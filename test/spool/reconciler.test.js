import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { idAt } from "../../src/spool/names.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { Reconciler } from "../../src/spool/reconciler.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { scratchFolder } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { withKeys } from "../support/spool.js";
import { fakeClock } from "../support/fake-clock.js";

const FILES = 12_000;
const idOf = (n) => `${idAt(n)}-00000000`;

describe("a rescan of a large folder", () => {
  it("finds each change by hand, also after scans that found nothing", async () => {
    const root = scratchFolder();
    const pathOf = (n, state, group = "default") => join(root, group, `${idOf(n)}_1-T${n}.${state}`);
    for (const group of ["default", "other"]) fs.mkdirSync(join(root, group));
    for (let n = 0; n < FILES; n++) fs.writeFileSync(pathOf(n, "waiting"), "");
    const context = testContext(fakeClock());
    const settings = spoolSettings.parse({});
    const spool = await Spool.open({ root, disk: realDisk, settings, simulated: false }, context);
    const reconciler = new Reconciler(spool, () => true, context);
    async function after(change) {
      for (let scans = 0; scans < 2; scans++) await reconciler.scan();
      await change();
      await reconciler.scan();
      return spool.catalog.get(idOf(7));
    }

    expect(await realDisk.list(join(root, "default"), true)).to.have.length(FILES);
    expect(await after(() => fs.rename(pathOf(7, "waiting"), pathOf(7, "hold")))).to.include({ state: "hold" });
    expect(await after(() => fs.rename(pathOf(7, "hold"), pathOf(7, "hold", "other")))).to.include({ group: "other" });
    const undone = async () => {
      await withKeys(spool).move(spool.catalog.get(idOf(7)), "evt");
      await fs.rename(pathOf(7, "evt", "other"), pathOf(7, "hold", "other"));
    };
    expect(await after(undone), "a move of ours, undone by hand").to.include({ state: "hold" });
    expect(await after(() => fs.remove(pathOf(7, "hold", "other")))).to.equal(undefined);
    expect(spool.catalog.size).to.equal(FILES - 1);
  });
});
