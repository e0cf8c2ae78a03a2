import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { button, link, signIn, useBrowser } from "../support/browser.js";
import { createSite } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { confirm } from "./console-site.js";

const PASSWORD = "a long password";

describe("the pages, by role", () => {
  const open = useBrowser();

  async function startAs(role) {
    const site = await createSite({ config: { router: { agents: [{ id: "fixed" }] } } });
    const daemon = await site.start();
    await daemon.api("POST", "/api/users/add", { name: "user-1", role, password: PASSWORD });
    const page = await open(`${daemon.adminUrl}/`);
    await signIn(page, "user-1", PASSWORD);
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    return { site, daemon, page };
  }
  const offered = async (page) => [
    ...new Set(await page.locator("nav a, main button, main a.button").allTextContents()),
  ];

  it("tell a visitor with no credentials how to get in", async () => {
    const daemon = await (await createSite()).start();
    const page = await open(`${daemon.adminUrl}/`);
    await page.getByText("evtspool console").waitFor();
    expect(await page.locator("input").count()).to.equal(0);
    const once = await daemon.signInLink();
    await page.goto(once);
    await link(page, "Audit").waitFor();
    await (await open(once)).getByText("That link has been used").waitFor();
  });

  it("offer each role just what it may do, and follow a change of role", async () => {
    const { daemon, page } = await startAs("viewer");
    await daemon.api("POST", "/api/pause", { group: "default" });
    await page.getByText("The group default is paused").waitFor();
    await page.getByRole("table", { name: "Queues" }).waitFor();
    expect([await offered(page), await page.locator('a[href*="event"], input').count()]).to.eql([[], 0]);
    const becomes = async (role, shows) => {
      await daemon.api("POST", "/api/users/change", { name: "user-1", role });
      await link(page, shows).waitFor();
      await link(page, "Show events").waitFor();
      return offered(page);
    };
    const ofSupervisor = ["Overview", "Events", "Floor", "Reports", "Agents", "Retry now", "Show events"];
    expect(await becomes("supervisor", "Agents")).to.have.members(ofSupervisor);
    expect(await becomes("administrator", "Audit")).to.have.members([
      ...ofSupervisor,
      "Audit",
      "Sync with Siebel",
      "Pause all",
      "Pause",
      "Resume",
    ]);
  });

  it("let a supervisor add, change, import and remove agents, and change their own password", async () => {
    const { site, daemon, page } = await startAs("supervisor");
    const row = (name) => page.getByRole("row").filter({ has: link(page, name) });
    await link(page, "Agents").click();
    await button(page, "Add an agent").click();
    for (const [label, text] of Object.entries({
      "Id:": "NIGHT1",
      Name: "Night <b>Desk",
      Skills: "billing, German",
      Capacity: "lots",
    }))
      await page.getByLabel(label).fill(text);
    await button(page, "Add").click();
    await page.getByRole("alert").getByText("write a number").waitFor();
    await page.getByLabel("Capacity").fill("Email - Inbound: 3; *: 1");
    await confirm(page, "Add");
    await button(page, "Change NIGHT1").click();
    await page.getByLabel("Skills").fill("sales");
    await confirm(page, "Save");
    await row("Night <b>Desk").getByText("sales").waitFor();
    expect(await row("Night <b>Desk").textContent()).to.include("Email - Inbound: 3; *: 1");
    expect(await row("fixed").getByRole("button").count()).to.equal(0);

    const choose = (name, text) => (
      fs.writeFileSync(join(site.folder, name), text),
      page.getByLabel("A CSV file").setInputFiles(join(site.folder, name))
    );
    await button(page, "Import a team").click();
    await choose("bad.csv", "id;capacity\r\nDAY1;2\r\nDAY2;two\r\n");
    await page.getByText('Line 3: its capacity is "two"').waitFor();
    await choose("team.csv", "\ufeffid;name;capacity\r\nDAY1;Büro;2\r\nDAY2;;2\r\n");
    await page.getByText("The team would have 2 added.").waitFor();
    expect(await daemon.api("GET", "/api/agents")).to.have.length(2);
    await confirm(page, "Import");
    await row("Büro").waitFor();
    await button(page, "Remove DAY2").click();
    await confirm(page, "Remove");
    await row("DAY2").waitFor({ state: "detached" });

    await button(page, "Change password").click();
    await page.getByLabel("Present password").fill(PASSWORD);
    for (const label of ["New password, of", "once more"]) await page.getByLabel(label).fill("an even longer one");
    await confirm(page, "Change");
    await page.reload();
    await row("Büro").waitFor();
  });

  it("show an administrator the audit log, by person, task and time, with the reason that was typed", async () => {
    const { daemon, page } = await startAs("administrator");
    await daemon.api("POST", "/api/submit", { tasks: [sampleTask("1-A")] });
    for (let n = 0; n < 50; n++) await daemon.api("POST", "/api/flush");
    await link(page, "Events").click();
    await link(page, "1-A").click();
    await button(page, "Cancel").click();
    await page.getByLabel("Reason").fill("<i>spam</i>");
    await confirm(page, "Cancel 1 task");
    const shows = (wanted) =>
      until(
        async () => String(await page.locator(".audit .badge").allTextContents()) === String(wanted),
        String(wanted),
      );
    await link(page, "Audit").click();
    await shows(["cancel", ...Array(49).fill("flush")]);
    await link(page, "Older").click();
    await shows(["flush", "submit", "sign-in", "user-add"]);
    async function search(label, text) {
      await page.getByLabel(label).fill(text);
      await button(page, "Search").click();
    }
    await search("Task", "1-A");
    await shows(["cancel", "submit"]);
    await search("Person", "user-1");
    await shows(["cancel"]);
    expect(await page.locator(".audit tbody").textContent()).to.match(
      /user-1 \(administrator\)127\.0\.0\.1, password.*1-A <i>spam<\/i>/,
    );
    await search("Until", "2020-01-01T00:00");
    await page.getByText("No record matches.").waitFor();
  });
});
