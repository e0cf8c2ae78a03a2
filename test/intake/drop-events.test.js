import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { writeTaskRecords } from "../../src/soap/task-records.ts";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const removal = (MediaURL) => writeEnvelope(writeTaskRecords("RemoveTask", [{ MediaURL }]));

/** Written a second apart, long ago. */
function drop(site, files) {
  for (const [index, [name, text]] of Object.entries(files).entries()) {
    const path = join(site.spool, "default", `${name}.evt`);
    fs.outputFileSync(path, text);
    fs.utimesSync(path, index + 1, index + 1);
  }
}

describe("dropped files", () => {
  it("keep a removal behind the batch that holds its task", async () => {
    const site = await createSite();
    const tasks = Array.from({ length: 100 }, (_, index) => sampleTask(`T${index}`));
    drop(site, { tasks: JSON.stringify(tasks), removal: removal("T99") });
    await site.start();
    await site.untilStatus("T99", "03");
    await until(() => site.files().length === 99 && site.files().every((name) => name.endsWith(".waiting")));
    expect(site.siebel.statusOf("T99")).to.equal("03");
  });

  it("keep a short removal behind a file that takes long to read", async () => {
    const site = await createSite();
    drop(site, {
      tasks: `[${JSON.stringify(sampleTask("T"))}${`,${JSON.stringify(sampleTask("U"))}${" ".repeat(1e6)}`.repeat(10)}]`,
      removal: removal("T"),
    });
    await site.start();
    await site.untilStatus("T", "03");
    await until(() => site.files().length === 1 && site.files()[0].endsWith("_U.waiting"));
    expect(site.siebel.statusOf("T")).to.equal("03");
  });

  it("hold no worker below the reserve, and keep their order until there is room", async () => {
    const site = await createSite();
    const first = await site.start();
    await first.post(sampleTask("old"));
    await site.fileIn("old", "waiting");
    await first.stop();

    site.configure({ spool: { reserveMegabytes: 1e12 }, worker: { concurrency: 1 } });
    drop(site, { task: JSON.stringify(sampleTask("new")), removal: removal("new") });
    const second = await site.start();
    await site.fileIn("drop+task", "paused");
    await site.fileIn("drop+removal", "paused");
    await second.remove("old");
    await site.untilStatus("old", "03");
    await second.stop();

    site.configure({});
    await site.start();
    await site.untilStatus("new", "03");
    await site.untilEmpty();
  });
});
