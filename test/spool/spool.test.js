import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { DiskFault } from "../../src/base/errors.ts";
import { readHistory } from "../../src/spool/history-reader.ts";
import { realDisk } from "../../src/spool/real-disk.ts";
import { spoolSettings } from "../../src/spool/settings.ts";
import { Spool } from "../../src/spool/spool.ts";
import { Gone } from "../../src/spool/transaction.ts";
import { scratchFolder } from "../support/cleanup.js";
import { testContext } from "../support/context.js";
import { withKeys } from "../support/spool.js";
import { fakeClock } from "../support/fake-clock.js";

const DAY = 86_400_000;
const event = (key, more) => ({ kind: "task", key, group: "default", body: {}, ...more });
const failureOf = (promise) =>
  promise.then(
    () => expect.fail("it worked"),
    (error) => error,
  );

async function open({ root = scratchFolder(), disk = realDisk, clock = fakeClock() } = {}) {
  const context = testContext(clock);
  const spool = await Spool.open({ root, disk, settings: spoolSettings.parse({}), simulated: false }, context);
  const finish = async (key) => {
    const entry = await withKeys(spool).create(event(key));
    await withKeys(spool).finish(entry, await withKeys(spool).read(entry), { result: "routed" });
  };
  return { spool, root, clock, context, finish };
}

describe("the spool", () => {
  it("keeps its files and folders from the world", async function () {
    if (process.platform === "win32") this.skip();
    const { spool, root, finish } = await open({ root: join(scratchFolder(), "new") });
    await withKeys(spool).create(event("A"));
    await finish("B");
    const paths = [root, ...fs.readdirSync(root, { recursive: true }).map((name) => join(root, name))];
    expect(paths.length).to.be.above(6);
    expect(paths.filter((path) => fs.statSync(path).mode & 0o007)).to.deep.equal([]);
  });

  it("shares folder syncs among files that are made at once", async () => {
    let syncs = 0;
    const { spool } = await open({
      disk: {
        ...realDisk,
        create: async (path, text) => fs.writeFileSync(path, text),
        syncFolder: async () => void syncs++,
      },
    });
    await spool.makeGroup("default");
    syncs = 0;
    await Promise.all(Array.from({ length: 50 }, (_, n) => withKeys(spool).create(event(`T${n}`))));
    expect(syncs).to.be.within(1, 25);
  });

  it("mends a torn last line before it appends, and never makes a file by appending", async () => {
    const { spool } = await open();
    const entry = await withKeys(spool).create(event("A"));
    fs.appendFileSync(spool.pathOf(entry), '{"fact":"sta');
    const file = await withKeys(spool).read(entry);
    await withKeys(spool).append(entry, file, [{ fact: "note" }]);
    const lines = fs.readFileSync(spool.pathOf(entry), "utf8").trimEnd().split("\n");
    expect(lines.map((line) => JSON.parse(line).fact)).to.deep.equal([undefined, "note"]);

    fs.removeSync(spool.pathOf(entry));
    expect(await failureOf(withKeys(spool).append(entry, file, [{ fact: "note" }]))).to.be.instanceOf(Gone);
    expect(fs.existsSync(spool.pathOf(entry))).to.equal(false);
  });

  it("changes a file only under the lock of its own key", async () => {
    const { spool } = await open();
    const entry = await withKeys(spool).create(event("A"));
    const kept = await spool.withKey(entry.key, async (tx) => tx);
    for (const move of [() => kept.move(entry, "hold"), () => spool.withKey("B", (tx) => tx.move(entry, "hold"))])
      expect((await failureOf(move())).message).to.include("without the lock");
    expect(entry.state).to.equal("evt");
  });

  it("refuses new tasks below its reserve, tells the administrator once, and takes what helps it drain", async () => {
    let free = 199 * 2 ** 20;
    const { spool, clock, context } = await open({ disk: { ...realDisk, freeBytes: async () => free } });
    for (const key of ["A", "B"]) {
      expect(await failureOf(withKeys(spool).create(event(key)))).to.be.instanceOf(DiskFault);
      await clock.advance(1000);
    }
    await withKeys(spool).create(event("C", { urgent: true }));
    expect(context.noticed.filter(({ code }) => code === "low-disk")).to.have.length(1);
    free = 2 ** 30;
    await withKeys(spool).create(event("D"));
    expect([...spool.catalog.all()].map(({ key }) => key)).to.deep.equal(["C", "D"]);
  });

  it("counts inodes in its reserve", async () => {
    let free = 999;
    const { spool, clock, context } = await open({ disk: { ...realDisk, freeInodes: async () => free } });
    expect((await failureOf(withKeys(spool).create(event("A")))).message).to.include("999 inodes free");
    expect(context.noticed.find(({ code }) => code === "low-disk").remedy).to.include("df -i");
    free = 1000;
    await clock.advance(1000);
    await withKeys(spool).create(event("A"));
  });

  it("finds no limit on a filesystem that reports no inodes", async function () {
    if (process.platform !== "linux") this.skip();
    expect(await realDisk.freeInodes("/proc")).to.equal(Infinity);
  });

  it("writes a file of history a day, and reads past a torn line", async () => {
    const { root, clock, finish } = await open();
    const folder = join(root, ".evtspool", "history");
    await finish("kept");
    clock.jump(DAY);
    await finish("before the tear");
    fs.appendFileSync(join(folder, "2026-01-06.jsonl"), '{"id":"2026');
    await (await open({ root, clock })).finish("after the tear");

    expect(fs.readdirSync(folder)).to.deep.equal(["2026-01-05.jsonl", "2026-01-06.jsonl"]);
    const keys = [];
    for await (const { key } of readHistory(realDisk, root)) keys.push(key);
    expect(keys).to.deep.equal(["after the tear", "before the tear", "kept"]);
  });
});
