// Times the console on a large spool: node --import=tsx test/browser/measure.js [files]
import { loadavg } from "node:os";
import { join } from "node:path";
import fs from "fs-extra";
import { fileName, idSource, makeName, TASK } from "../../src/spool/names.ts";
import { launchChromium } from "../support/browser.js";
import { cleanUp } from "../support/cleanup.js";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { button, link } from "./console-site.js";

const FILES = Number(process.argv[2] ?? 100_000);
const COUNT = FILES.toLocaleString("en");

/** A backlog behind an outage, copied from one real file. */
async function createBacklog() {
  const site = await createSite();
  await site.siebel.stop();
  const first = await site.start();
  await first.post(sampleTask("1-0"));
  await first.stop();
  const model = join(site.spool, site.files()[0]);
  const header = JSON.parse(fs.readFileSync(model, "utf8").split("\n")[0]);
  fs.removeSync(model);
  const nextId = idSource();
  const start = Date.now() - FILES * 100;
  for (let index = 1; index <= FILES; index++) {
    const task = sampleTask(`1-${index}`, { Subject: `Order ${index} has not arrived` });
    const name = makeName(nextId(start + index * 100), TASK, task.MediaURL);
    const line = JSON.stringify({ ...header, event: name.stem, task });
    fs.writeFileSync(join(site.spool, "default", fileName(name, "evt")), `${line}\n`);
  }
  return site;
}

async function time(what, act, shown) {
  const start = performance.now();
  await act();
  await shown.first().waitFor();
  console.log(`${((performance.now() - start) / 1000).toFixed(1).padStart(6)} s  ${what}`);
}

const browser = await launchChromium();
try {
  const { adminUrl } = await (await createBacklog()).start();
  const page = await browser.newPage();
  page.setDefaultTimeout(600_000);
  const press = (name) => () => button(page, name).click();
  const search = async (text) => {
    await page.getByRole("textbox", { name: "Search" }).fill(text);
    await press("Search")();
  };
  await time("open the overview", () => page.goto(adminUrl), link(page, `default, Total: ${COUNT}`));
  await time("the list's first page", () => link(page, "Events").click(), link(page, "1-50"));
  await time("the next page", press("Next"), link(page, "1-100"));
  await time("a task's page", () => page.goto(`${adminUrl}/#/event?id=1-${FILES}`), page.getByText("Timeline"));
  await link(page, "Events").click();
  await time("find the last file by its subject", () => search(`Order ${FILES} `), link(page, `1-${FILES}`));
  await link(page, "Clear").click();
  await link(page, "1-50").waitFor();
  await time("the dry run of holding all", press("Hold"), button(page, `Hold ${COUNT} events`));
  await time("hold all", press(`Hold ${COUNT} events`), page.getByText(`${COUNT} events put on hold`));
  console.log(`${COUNT} files; load average ${loadavg()[0].toFixed(1)}`);
} finally {
  await browser.close();
  await cleanUp();
}
