import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { LogFile } from "../../src/base/log-file.ts";
import { afterTest, scratchFolder } from "../support/cleanup.js";

describe("the log file", () => {
  it("rotates by size, counting what an earlier run wrote, and keeps the newest", () => {
    const folder = scratchFolder();
    const file = join(folder, "log");
    fs.writeFileSync(file, "0\n");
    const log = new LogFile({ file, maxMegabytes: 4 / 2 ** 20, keep: 2 });
    afterTest(() => log.close());
    for (let line = 1; line <= 8; line++) log.write(`${line}\n`);
    const contents = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "utf8")]);
    expect(Object.fromEntries(contents)).to.eql({ log: "8\n", "log.1": "6\n7\n", "log.2": "4\n5\n" });
  });
});
