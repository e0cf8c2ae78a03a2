import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { historyFolder } from "../../src/spool/history-reader.ts";
import { ownPath } from "../../src/spool/layout.ts";
import { encodeKey } from "../../src/spool/names.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { scratchFolder } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { writeDay } from "../support/history.js";
import { withKeys } from "../support/spool.js";

const DAY = 86_400_000;
const keysOf = (prefix, length) => Array.from({ length }, (_, n) => `${prefix}${n}`);

function createSite() {
  const [root, clock] = [scratchFolder(), fakeClock()];
  const [folder, indexFolder] = [historyFolder(root), ownPath(root, "history-index")];
  const site = {
    clock,
    bytesRead: 0,
    days: () => fs.readdirSync(folder),
    indexes: () => (fs.existsSync(indexFolder) ? fs.readdirSync(indexFolder) : []).map((n) => join(indexFolder, n)),
    put(daysAgo, keys, more) {
      const day = writeDay(clock.now() - daysAgo * DAY, keys, more);
      fs.outputFileSync(join(folder, day.name), day.text, { flag: "a" });
      return { ...day, path: join(folder, day.name) };
    },
    async start({ simulated = false } = {}) {
      site.bytesRead = 0;
      async function read(path, ...range) {
        const bytes = await realDisk.read(path, ...range);
        if (path.endsWith(".jsonl")) site.bytesRead += bytes.length;
        return bytes;
      }
      const options = { root, disk: { ...realDisk, read }, settings: spoolSettings.parse({}), simulated };
      site.spool = await Spool.open(options, testContext(clock));
      await site.spool.history.load();
      await site.spool.history.idle();
      return site.spool.history;
    },
    async finish(key, ending) {
      const spool = withKeys(site.spool);
      const entry = await spool.create({ kind: "task", key, group: "default", body: {} });
      await spool.finish(entry, await spool.read(entry), { result: "routed", ...ending });
      await site.spool.history.idle();
      return entry;
    },
  };
  return site;
}

describe("the history", () => {
  it("knows each of 70,000 events of a day and no other, and reads them only at the first start @volume", async () => {
    const site = createSite();
    const keys = keysOf("T", 70_000);
    const { ids } = site.put(1, keys);
    for (const isFirst of [true, false]) {
      const history = await site.start();
      expect(keys.filter((key, n) => history.latest(key)?.id !== ids[n] || !history.has(ids[n]))).to.eql([]);
      expect(keys.filter((key, n) => history.latest(`${key}x`) || history.has(`1${ids[n].slice(1)}`))).to.eql([]);
      expect(site.bytesRead > 10_000).to.equal(isFirst);
    }
  });

  it("gives a key's last ending, also for a long key and after the clock was set back", async () => {
    const site = createSite();
    let history = await site.start();
    const long = "é".repeat(80);
    await site.finish(long, { status: "99" });
    site.clock.jump(40 * DAY);
    await site.finish("A", { status: "03" });
    site.clock.jump(-40 * DAY);
    const before = history.count;
    const { id } = await site.finish("A", { status: "02", unconfirmed: true });
    expect(history.latest("A").number).to.be.above(before);
    expect(history.latest(encodeKey("task", long)).number).to.be.within(1, before);
    for (let starts = 0; starts < 2; starts++, history = await site.start()) {
      expect(history.latest("A")).to.include({ id, status: "02", unconfirmed: true });
      expect(history.latest(encodeKey("task", long))).to.include({ status: "99", unconfirmed: undefined });
      const records = await Promise.all(history.all("A").map((known) => history.read(known)));
      expect(records.map(({ status }) => status)).to.eql(["03", "02"]);
    }
    expect(history.latest("A").number).to.equal(0);
  });

  it("indexes what it writes, so that a start after a kill has little to read", async () => {
    const site = createSite();
    const history = await site.start();
    const lines = writeDay(site.clock.now(), keysOf("T", 10_000)).text.trimEnd().split("\n");
    await Promise.all(lines.map((line) => JSON.parse(line)).map((record) => history.add(record, record.key)));
    await history.idle();
    expect((await site.start()).latest("T9999")).to.include({ status: "02" });
    expect(site.bytesRead).to.be.below(10_000);
  });

  describe("believes the days' files and not the index", () => {
    const edit = (path, change) => fs.writeFileSync(path, change(fs.readFileSync(path, "latin1")), "latin1");
    const without = (key) => (text) => text.replace(new RegExp(`.*"key":"${key}".*\n`), "");
    const ALL = ["T0", "T500", "T999"];
    const cases = {
      "a missing index": [({ index }) => fs.rmSync(index), ALL],
      "a torn index": [({ index }) => fs.truncateSync(index, 9000), ALL],
      "an index with a hole": [({ index }) => edit(index, (t) => t.slice(0, 999).padEnd(t.length, "\0")), ALL],
      "a day that has grown": [({ site }) => site.put(0, ["U"]), [...ALL, "U"]],
      "a day that has lost its end": [({ path, text }) => fs.truncateSync(path, text.length - 20), ["T0", "T500"]],
      "a day that has lost its last line break": [({ path, text }) => fs.truncateSync(path, text.length - 1), ALL],
      "a deleted day": [({ path }) => fs.rmSync(path), []],
      "a day that was deleted and has grown again": [
        ({ site, path }) => (fs.rmSync(path), site.put(0, [...keysOf("V", 1100), "U"])),
        ["U"],
      ],
      "a line taken out, and more added": [
        ({ site, path }) => (edit(path, without("T500")), site.put(0, ["U", "V"])),
        ["T0", "T999", "U"],
      ],
      "a line changed in place": [
        ({ path }) => (edit(path, (text) => text.replaceAll("T500", "W500")), fs.utimesSync(path, 1, 1)),
        ["T0", "T999"],
      ],
    };
    for (const [name, [harm, expected]] of Object.entries(cases)) {
      it(`with ${name}`, async () => {
        const site = createSite();
        const day = site.put(0, keysOf("T", 1000));
        await site.start();
        harm({ site, ...day, index: site.indexes()[0] });
        const history = await site.start();
        expect([...ALL, "U"].filter((key) => history.latest(key))).to.eql(expected);
      });
    }

    it("with the index of a real run, in a simulated one", async () => {
      const site = createSite();
      site.put(0, keysOf("T", 1000));
      await site.start();
      expect((await site.start({ simulated: true })).latest("T0")).to.equal(undefined);
    });
  });

  it("goes on when its days are deleted under it, and drops their indexes", async () => {
    const site = createSite();
    const days = [site.put(1, keysOf("T", 1000)), site.put(0, ["A"])];
    const history = await site.start();
    expect(site.indexes()).to.have.length(1);
    await site.finish("B");
    for (const { path } of days) fs.rmSync(path);
    await site.finish("C");
    expect(["T0", "A", "B", "C"].filter((key) => history.latest(key))).to.eql(["C"]);
    expect(site.indexes()).to.eql([]);
  });

  describe("with 30 days kept", () => {
    async function afterAMonth() {
      const site = createSite();
      for (let ago = 30; ago >= 0; ago--) site.put(ago, [`D${ago}`]);
      await site.start();
      return site;
    }

    it("deletes a day each day, and forgets it", async () => {
      const site = await afterAMonth();
      site.clock.jump(DAY);
      await site.finish("A");
      expect(site.days()).to.have.length(31);
      expect(["D30", "D29"].filter((key) => site.spool.history.latest(key))).to.eql(["D29"]);
    });

    for (const restarts of [false, true]) {
      it(`deletes none when the clock jumps 40 days ahead and back${restarts ? ", across restarts" : ""}`, async () => {
        const site = await afterAMonth();
        const before = site.days();
        for (const jump of [40 * DAY, 0, -40 * DAY]) {
          site.clock.jump(jump);
          if (restarts) await site.start();
          await site.finish("A");
          expect(site.days()).to.include.members(before);
        }
      });
    }

    it("deletes the old days on the seventh day of work after a long stop", async () => {
      const site = await afterAMonth();
      site.clock.jump(100 * DAY);
      for (let day = 1; day <= 7; day++, site.clock.jump(DAY)) {
        await site.start();
        await site.finish("A");
      }
      expect(site.days()).to.have.length(7);
    });

    it("or after seven days of running, however little work there is", async () => {
      const site = await afterAMonth();
      site.clock.jump(100 * DAY);
      await site.start();
      await site.clock.advance(7 * DAY);
      await site.finish("A");
      expect(site.days()).to.have.length(1);
    });

    it("keeps a day that has stood in for a later one", async () => {
      const site = createSite();
      site.put(31, ["late"], { finished: new Date(site.clock.now() - 20 * DAY).toISOString() });
      const history = await site.start();
      await site.clock.advance(7 * DAY);
      await site.finish("A");
      expect(history.latest("late")).not.to.equal(undefined);
    });
  });
});
