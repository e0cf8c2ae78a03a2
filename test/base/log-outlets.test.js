import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import fs from "fs-extra";
import { FileOutlet } from "../../src/base/log-outlets.ts";
import { afterTest, scratchFolder } from "../support/cleanup.js";

function logIn(folder, { bytes, keep, file = join(folder, "a.log") }) {
  const complaints = [];
  const outlet = new FileOutlet((message) => complaints.push(message));
  const rotation = { file, maxMegabytes: bytes / 2 ** 20, keep };
  outlet.use(rotation);
  afterTest(async () => {
    await outlet.add("");
    outlet.use(undefined);
  });
  const read = (name) => fs.readFileSync(join(folder, name), "utf8");
  const contents = () => Object.fromEntries(fs.readdirSync(folder).map((name) => [name, read(name)]));
  return { outlet, rotation, complaints, read, contents };
}

describe("the log file", () => {
  it("rotates by size, counting what an earlier run wrote, and keeps the newest", async () => {
    const folder = scratchFolder();
    fs.writeFileSync(join(folder, "a.log"), "0\n");
    const { outlet, contents } = logIn(folder, { bytes: 4, keep: 2 });
    for (let line = 1; line <= 8; line++) await outlet.add(`${line}\n`);
    expect(contents()).to.eql({ "a.log": "8\n", "a1.log": "6\n7\n", "a2.log": "4\n5\n" });
    for (const name of fs.readdirSync(folder)) expect(fs.statSync(join(folder, name)).mode & 0o137).to.equal(0);
  });

  it("holds every line once and in order, whenever rotations, reloads and last writes fall", async () => {
    const { outlet, rotation, complaints, contents } = logIn(scratchFolder(), { bytes: 30_000, keep: 60 });
    let sent = "";
    for (let turn = 0; turn < 600; turn++) {
      const text = `${turn} ${"é".repeat(turn % 97 === 0 ? 20_000 : 300)}\n`;
      sent += text;
      const added = outlet.add(text);
      if (turn % 41 === 0) outlet.use(rotation);
      if (turn % 53 === 0) outlet.writeNow();
      await (turn % 100 === 99 ? added : turn % 3 === 0 ? Promise.resolve() : setImmediate());
    }
    const age = ([name]) => Number(/\d+/.exec(name) ?? 0);
    const files = Object.entries(contents()).sort((a, b) => age(b) - age(a));
    expect(files.length).to.be.above(2);
    expect(files.map(([, text]) => text).join("") === sent).to.equal(true);
    expect(complaints).to.eql([]);
  });

  it("goes on in the old file if a new one cannot be opened", async () => {
    const folder = scratchFolder();
    const { outlet, rotation, contents } = logIn(folder, { bytes: 100, keep: 1 });
    expect(() => outlet.use({ ...rotation, file: folder })).to.throw("EISDIR");
    await outlet.add("1\n");
    expect(contents()).to.eql({ "a.log": "1\n" });
  });

  it("says so, and loses no line, while it cannot rotate", async () => {
    const folder = scratchFolder();
    fs.mkdirSync(join(folder, "a1.log"));
    const { outlet, complaints, contents } = logIn(folder, { bytes: 4, keep: 1 });
    for (const line of [1, 2, 3]) await outlet.add(`${line}\n`);
    expect(complaints).to.have.length(1).and.property(0).includes("Cannot rotate log.file");
    fs.rmdirSync(join(folder, "a1.log"));
    for (const line of [4, 5]) await outlet.add(`${line}\n`);
    expect(contents()).to.eql({ "a.log": "5\n", "a1.log": "1\n2\n3\n4\n" });
  });

  for (const [cause, target] of [
    ["ENOSPC", "/dev/full"],
    ["EISDIR", "."],
  ]) {
    it(`says ${cause} once, keeps nothing back, and writes again when it can`, async function () {
      if (!fs.existsSync(target)) this.skip();
      const folder = scratchFolder();
      const { outlet, rotation, complaints, read } = logIn(folder, { bytes: 2 ** 20, keep: 1 });
      fs.rmSync(rotation.file);
      fs.symlinkSync(target, rotation.file);
      for (const line of [1, 2, 3]) await outlet.add(`${line}\n`);
      expect(complaints).to.have.length(1).and.property(0).includes(cause);
      fs.unlinkSync(rotation.file);
      await outlet.add("4\n");
      expect(read("a.log")).to.equal("4\n");
    });
  }
});
