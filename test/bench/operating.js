// How long an administrator waits for the commands and the console, with a backlog behind a Siebel outage.
import { setTimeout } from "node:timers/promises";
import { readAnnouncement } from "../../src/api/announcement.ts";
import { askForLink } from "../../src/cli/shared/remote.ts";
import { numberText } from "../../src/base/counts.ts";
import { button, launchChromium, link } from "../support/browser.js";
import { afterTest } from "../support/cleanup.js";
import { evtspool } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { spoolOf } from "./backlog.js";
import { startSiebel } from "./siebel.js";
import { startEvtspool } from "./systems.js";

const PATIENCE = 600_000;
const SETTLING = 5000;
/** The newest task and the only one of its sender, so that a search for it reads every file. */
const SOUGHT = sampleTask("1-SOUGHT", { Sender: "sought@example.org" });

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Throws unless it prints `expected`, so that a quick failure cannot pass for a figure. */
async function command(args, expected, options) {
  const { stdout, stderr } = await evtspool(args, options);
  if (!stdout.includes(expected)) throw new Error(`evtspool ${args.join(" ")} printed:\n${stdout}${stderr}`);
}

async function backlogOf(count) {
  const spool = spoolOf(count - 1, "evt");
  await command(["submit", spool, "-", "--group", "default"], "1 task stored", { input: JSON.stringify(SOUGHT) });
  return spool;
}

/** Waits until a daemon has started and is at rest with this many files. */
export async function atRest(spool, count) {
  const { adminUrl, token } = await until(
    () => readAnnouncement(spool).catch(() => {}),
    "the daemon's start",
    PATIENCE,
  );
  const status = () =>
    fetch(`${adminUrl}/api/status`, { headers: { authorization: `Bearer ${token}` } }).then((reply) => reply.json());
  await until(async () => (await status()).total === count, `${count} files`, PATIENCE);
  await setTimeout(SETTLING);
}

async function startInOutage(spool, count) {
  const siebel = await startSiebel();
  siebel.stop();
  await startEvtspool(siebel, { spool });
  await atRest(spool, count);
}

/** From each command's start to its exit. `count` is at least 101. */
export async function commandsWith(count) {
  const spool = await backlogOf(count);
  const commands = {
    status: [["status", spool], numberText(count)],
    show: [["show", spool, SOUGHT.MediaURL], SOUGHT.Sender],
    "list --limit 100": [["list", spool, "--limit", "100"], "1-B99"],
    "list --sender": [["list", spool, "--sender", SOUGHT.Sender], SOUGHT.MediaURL],
  };
  const times = {};
  for (const daemon of ["stopped", "running"]) {
    if (daemon === "running") await startInOutage(spool, count);
    for (const [name, [args, expected]] of Object.entries(commands)) {
      times[`${name}, daemon ${daemon}, ms`] = await timed(() => command(args, expected));
    }
  }
  return times;
}

/** From each click until Chromium shows the result. `count` is at least 101. */
export async function consoleWith(count) {
  const spool = await backlogOf(count);
  await startInOutage(spool, count);
  const { url } = await askForLink(spool);
  const browser = await launchChromium();
  afterTest(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE);
  const untilLink = (name, act) => timed(() => act().then(() => link(page, name).first().waitFor()));
  const search = async () => {
    await page.getByRole("textbox", { name: "Search" }).fill(SOUGHT.Sender);
    await button(page, "Search").click();
  };
  return {
    "the overview, ms": await untilLink(`default, Total: ${numberText(count)}`, () => page.goto(url)),
    "a list's first page, ms": await untilLink("1-B49", () => link(page, "Events").click()),
    "its next page, ms": await untilLink("1-B99", () => button(page, "Next").click()),
    "a search through every file, ms": await untilLink(SOUGHT.MediaURL, search),
  };
}
