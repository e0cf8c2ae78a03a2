import { userInfo } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { newTaskXml } from "../intake/support.js";
import { button, goBack, link } from "../support/browser.js";
import { evtspool } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { startConsoleSite, useConsole } from "./console-site.js";

const ME = process.env.SUDO_USER || userInfo().username;

const region = (page, name) => page.getByRole("region", { name, exact: true });

/** Written long ago, so that nothing waits for its writer. */
function drop(site, name, text) {
  const draft = join(site.folder, "draft");
  fs.writeFileSync(draft, text);
  fs.utimesSync(draft, 1, 1);
  fs.renameSync(draft, join(site.spool, "default", name));
}

/** Each line about a hold, and whether it has a time. */
async function untilHolds(page, wanted) {
  const lines = region(page, "Timeline")
    .getByRole("listitem")
    .filter({ hasText: /^(Put on hold|Released)/ });
  const read = () =>
    lines.evaluateAll((items) =>
      items.map((item) => item.children[1].textContent + (item.children[2].textContent ? "" : ", untimed")),
    );
  let shown;
  await until(
    async () => String((shown = await read())) === String(wanted),
    () => `${wanted}, not ${shown}`,
  );
}

describe("the console's page of one event", () => {
  const open = useConsole();

  it("shows each hold and release, by button, command and hand, also while no daemon runs", async () => {
    const site = await startConsoleSite();
    const rename = async (from, to) => {
      const path = await site.fileIn("1-A", from);
      fs.renameSync(path, path.replace(/\w+$/, to));
    };
    await site.add(["1-A"]);
    await site.untilCount("waiting", 1);
    const page = await open(site.url("#/event?id=1-A"));
    const lines = [];
    const untilNext = (line) => untilHolds(page, lines.push(line) && lines);
    await button(page, "Hold").click();
    await untilNext(`Put on hold by ${ME}`);
    await evtspool(["release", site.spool, "1-A"]);
    await untilNext(`Released by ${ME}`);
    await rename("waiting", "hold");
    await untilNext("Put on hold by renaming its file");
    await rename("hold", "evt");
    await untilNext("Released by renaming its file");
    await rename("waiting", "hold");
    await untilNext("Put on hold by renaming its file");
    await site.daemon.stop();
    await rename("hold", "evt");
    await site.startAgain();
    await untilNext("Released by renaming its file, untimed");
  });

  it("names the line of a bare & in a large dropped file, in .failed and on hold, and links it to its tasks once mended", async () => {
    const site = await startConsoleSite({ config: { worker: { firstRetry: "100ms", failUnreadableAfter: "100ms" } } });
    const tasks = ["<b>1</b>", ...ids(101)].map((id) => sampleTask(id, { Value1: "x".repeat(3000) }));
    const xml = newTaskXml(tasks).replaceAll("<RoutingAdapterTask>", "\n$&");
    drop(site, "batch 7.evt", xml.replace("xx<", "Q & A<"));
    await site.untilCount("failed", 1);
    const page = await open(site.url(`#/event?id=${site.files()[0].match(/\d{8}T\d{9}-\w{8}/)[0]}`));
    const cause = page.getByText(/line 2, column \d+: write this & as &amp;/);
    await cause.waitFor();
    await button(page, "Hold").click();
    await untilHolds(page, [`Put on hold by ${ME}`]);
    expect(await cause.count()).to.equal(1);

    const [held] = fs.readdirSync(join(site.spool, "default"));
    fs.writeFileSync(join(site.spool, "default", held), xml);
    await cause.waitFor({ state: "detached" });
    await button(page, "Release").click();
    await page.getByText("Imported, with 102 tasks").waitFor();
    await untilHolds(page, [`Put on hold by ${ME}`, `Released by ${ME}`]);
    const { stdout } = await evtspool(["show", site.spool, "batch 7.evt"]);
    expect(stdout).to.include(`evtspool show ${site.spool} '<b>1</b>'`).and.include("and 92 more");

    await link(region(page, "Its tasks"), "<b>1</b>").click();
    await page.getByText("Received (file batch 7)").waitFor();
    await goBack(page);
    await link(page, "List the file's tasks").click();
    await link(page, "<b>1</b>").waitFor();
  });
});
