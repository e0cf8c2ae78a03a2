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

describe("files that are deleted by hand", () => {
  async function open(files, groups) {
    const root = scratchFolder();
    const place = (n) => ({ group: "g0", name: `${idOf(n)}_1-T${n}.waiting` });
    const pathOf = (n, group = "g0") => join(root, group, place(n).name);
    for (let n = 0; n < groups; n++) fs.mkdirSync(join(root, `g${n}`));
    for (let n = 0; n < files; n++) fs.writeFileSync(pathOf(n), "");
    const count = { calls: 0 };
    const counting = ([name, call]) => [name, (...args) => (count.calls++, call(...args))];
    const disk = Object.fromEntries(Object.entries(realDisk).map(counting));
    const context = testContext(fakeClock());
    const spool = await Spool.open({ root, disk, settings: spoolSettings.parse({}), simulated: false }, context);
    count.calls = 0;
    return { spool, reconciler: new Reconciler(spool, () => true, context), count, place, pathOf };
  }
  const numbers = Array.from({ length: 401 }, (_, n) => n);
  const locate = (spool, entry) => spool.withKey(entry.key, (tx) => tx.locate(entry));
  const noticers = {
    "a rescan": ({ reconciler }) => reconciler.scan(),
    "the watcher": ({ reconciler, place }) => reconciler.lookAtAll(numbers.map(place)),
    "their runs": ({ spool }) => Promise.all(Array.from(spool.catalog.all(), (entry) => locate(spool, entry))),
  };

  for (const [name, notice] of Object.entries(noticers)) {
    it(`share a search of 500 groups when found missing by ${name}, and one that was moved is followed`, async () => {
      const site = await open(401, 500);
      for (let n = 0; n < 400; n++) fs.rmSync(site.pathOf(n));
      fs.renameSync(site.pathOf(400), site.pathOf(400, "g499"));
      await notice(site);
      expect(Array.from(site.spool.catalog.all(), ({ group }) => group)).to.eql(["g499"]);
      expect(site.count.calls).to.be.below(10_000);
    });
  }

  it("cause no listing of a large spool with few groups", async () => {
    const { spool, pathOf } = await open(500, 2);
    const listed = [];
    const list = spool.disk.list.bind(spool.disk);
    spool.disk.list = (folder) => (listed.push(folder), list(folder));
    fs.rmSync(pathOf(0));
    fs.renameSync(pathOf(1), pathOf(1, "g1"));
    for (const n of [0, 1]) expect(await locate(spool, spool.catalog.get(idOf(n)))).to.equal(n === 1);
    expect(listed).to.eql([spool.root, spool.root]);
  });
});
