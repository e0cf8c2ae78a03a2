// fixtures/format-1 was written by the first release. It never changes: every later release must open it.
import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { STATES } from "../../src/spool/states.ts";
import { evtspool, projectRoot } from "../support/daemon.js";
import { createLedgerSite, inState } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

describe("a spool of format 1", () => {
  it("opens whole, and each file goes on from its state", async () => {
    const site = await createLedgerSite({ config: { spool: { keepHistory: "36500d" } } });
    fs.copySync(join(projectRoot, "test/fixtures/format-1"), site.spool);
    const left = () => site.files().map((name) => name.split("_")[1]);
    expect(new Set(left().map((name) => name.slice(name.indexOf(".") + 1)))).to.have.all.keys(STATES);
    const tasks = left().map((name) => name.split(".")[0]);
    for (const id of tasks) site.siebel.add(sampleTask(id), "01");

    await site.start();
    const parked = ["1-CRASH.crash", "1-FAILED.failed", "1-HOLD.hold", "1-RETRYX.crash"];
    await until(
      () => left().sort().join() === parked.join(),
      () => left().join(" "),
    );
    for (const name of site.files()) {
      const path = join(site.spool, name);
      if (name.endsWith(".failed")) fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace('"json" ', '"json",'));
      fs.renameSync(path, inState(path, "evt"));
    }
    await site.untilEmpty();

    for (const id of tasks) expect(site.siebel.statusOf(id), id).to.equal(id === "1-REMOVED" ? "03" : "02");
    const stillToSubmit = tasks.filter((id) => id !== "1-REMOVED" && id !== "1-WAITING");
    expect(site.submitted()).to.have.members(stillToSubmit);
    const [done] = JSON.parse((await evtspool(["show", site.spool, "1-DONE", "--json"])).stdout).events;
    expect(done).to.include({ result: "routed", subject: "Café & <crème>" });
  });
});
