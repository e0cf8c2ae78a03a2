import { expect } from "chai";
import fs from "fs-extra";
import { button, link, scrollsSideways, signIn, useBrowser } from "../support/browser.js";
import { createSite } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { confirm, region, reported, trouble } from "./console-site.js";

const router = {
  agents: [
    { id: "agent-1", password: "secret", capacity: 2 },
    { id: "agent-2", name: "Night Desk", capacity: 2 },
  ],
  queues: { mail: { assign: true, conversations: true } },
};
const groups = [{ name: "mail", match: { MediaURL: "*" }, answerWithin: "4h", perSenderHour: 3 }];

describe("a team's pages", () => {
  const open = useBrowser();

  async function startWith(tasks) {
    const site = await createSite({ config: { router, groups } });
    const daemon = await site.start();
    await daemon.api("PUT", "/api/agents/agent-1/ready", { ready: true });
    for (const id of tasks) await daemon.post(sampleTask(id, { Subject: `About ${id}` }));
    const heldBy = async (agent) =>
      (await daemon.api("GET", `/api/agents/${agent}`)).tasks.map(({ task }) => task.MediaURL);
    const untilHeld = (agent, wanted) => until(async () => String(await heldBy(agent)) === String(wanted));
    await until(async () => (await heldBy("agent-1")).length === 2);
    return { site, daemon, untilHeld };
  }

  it("let a supervisor return an absent agent's tasks, give one to a colleague, and read the day's report", async () => {
    const { site, daemon, untilHeld } = await startWith(["1-A", "1-B"]);
    const page = await open(`${daemon.adminUrl}/#/floor`, { signedInTo: daemon });
    await link(region(page, "Working"), "1-B").waitFor();
    await region(page, "Queues").getByText("100%").waitFor();
    await button(page, "Return the tasks of agent-1").click();
    await page.getByLabel("Reason").fill("ill");
    await confirm(page, "Return 2 tasks");
    await region(page, "Not ready").getByText("Not ready: ill").waitFor();
    for (const id of ["1-A", "1-B"]) await site.untilStatus(id, "01");

    await page.goto(`${daemon.adminUrl}/#/event?id=1-B`);
    await page.getByText("answered in time").waitFor();
    await button(page, "Priority…").click();
    await page.getByRole("spinbutton").fill("5");
    await confirm(page, "Change");
    await reported(page, "1-B has priority 5.");
    await button(page, "Give to…").click();
    await page.getByRole("combobox").selectOption({ label: "Night Desk (not ready)" });
    await confirm(page, "Give");
    await daemon.api("PUT", "/api/agents/agent-2/ready", { ready: true });
    await untilHeld("agent-2", ["1-B", "1-A"]);

    await link(page, "Reports").click();
    await link(page, "Agent").click();
    await page.getByRole("row", { name: /^agent-1 2 2 0 100%/ }).waitFor();
    await page.getByRole("figure").filter({ hasText: "Received 2" }).locator("canvas").waitFor();
    const csv = await link(page, "Download CSV").evaluate(async ({ href }) => (await fetch(href)).text());
    expect(csv).to.match(/^Agent,Received[^]*\nagent-2,2,/);
    await page.setViewportSize({ width: 360, height: 700 });
    await until(async () => !(await scrollsSideways(page)));
  });

  it("let a supervisor cancel a flood from its notice", async () => {
    const { site, daemon } = await startWith(ids(9));
    const page = await open(`${daemon.adminUrl}/`, { signedInTo: daemon });
    await button(trouble(page, "One sender has sent 9 tasks"), "Cancel").click();
    await confirm(page, "Cancel 7 tasks");
    await site.untilStatus("1-T8", "03");
    await until(() => fs.readdirSync(`${site.spool}/mail`).length === 2);
  });

  it("let an agent see a customer's other mail, park, pass on, give a reason, and sign out with a task", async () => {
    const { site, daemon, untilHeld } = await startWith(["1-A", "1-B"]);
    const page = await open(`${daemon.adminUrl}/agent`);
    await signIn(page, "agent-1", "secret");
    const card = (id) =>
      page.locator("article:not(.faded)").filter({ has: page.getByRole("heading", { name: `About ${id}` }) });
    await region(card("1-A"), "From the same customer").getByText("About 1-B").waitFor();

    await button(card("1-A"), "Park…").click();
    await button(card("1-A"), "Park").click();
    await untilHeld("agent-1", ["1-B"]);
    await button(region(page, "Parked"), "Take now").click();
    await untilHeld("agent-1", ["1-B", "1-A"]);

    await button(card("1-B"), "Transfer…").click();
    await card("1-B").getByRole("combobox").selectOption({ label: "Night Desk (not ready)" });
    await button(card("1-B"), "Transfer").press("Enter");
    await untilHeld("agent-1", ["1-A"]);

    await page.getByRole("switch", { name: "Ready" }).click();
    await page.getByLabel("Why not ready").selectOption("Training");
    await until(async () => (await daemon.api("GET", "/api/agents"))[0].note === "Training");
    await button(page, "Sign out").click();
    await page.getByRole("heading", { name: "You have 1 task in progress" }).waitFor();
    await confirm(page, "Sign out");
    await page.getByLabel("Password").waitFor();
    await untilHeld("agent-1", []);
    await site.untilStatus("1-A", "01");
  });
});
