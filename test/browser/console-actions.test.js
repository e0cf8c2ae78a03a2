import { expect } from "chai";
import { startCcpSimulator } from "../../src/simulator/ccp.ts";
import { button, link } from "../support/browser.js";
import { afterTest } from "../support/cleanup.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { confirm, reported, startConsoleSite, trouble, untilListed, useConsole } from "./console-site.js";

describe("the console's actions", () => {
  const open = useConsole();

  it("take no older event that has come to match since the dry run, and account for one that got away", async () => {
    const site = await startConsoleSite();
    const [older, shown] = [
      ["1-A", "1-B", "1-C"],
      ["1-D", "1-E"],
    ];
    await site.add([...older, ...shown]);
    await site.untilCount("waiting", 5);
    await site.daemon.api("POST", "/api/hold", { ids: shown });
    const page = await open(site.url("#/events?state=hold"));
    await button(page, "Cancel").click();
    await page.getByText("2 tasks would be canceled.").waitFor();
    await site.daemon.api("POST", "/api/hold", { ids: older });
    await site.daemon.api("POST", "/api/release", { ids: ["1-E"] });
    await site.untilCount("waiting", 1);
    site.answer("1-E", { type: "routed", agentId: "agent-7", open: true });
    await site.untilStatus("1-E", "02");
    await confirm(page, "Cancel 2 tasks");
    await reported(page, "1 event being canceled; 1 left alone. 1 had changed since the dry run:");
    await page.getByRole("group", { name: "Left alone" }).getByText("agent-7 already has it").waitFor();
    await site.untilStatus("1-D", "03");
    expect([...older, "1-E"].map((id) => site.siebel.statusOf(id))).to.eql(["01", "01", "01", "02"]);
  });

  it("name the tasks of a sync, and take over just those", async () => {
    const site = await startConsoleSite();
    await site.untilSynced();
    for (const id of ["1-A", "1-B"]) site.siebel.add(sampleTask(id, { Subject: `About ${id}` }));
    const page = await open(site.url());
    await button(page, "Sync with Siebel").click();
    await page.getByRole("dialog").getByText("About 1-B").waitFor();
    site.siebel.add(sampleTask("1-LATE"));
    site.siebel.setStatus("1-B", "03");
    await confirm(page, "Sync");
    await reported(page, "1 added to the spool.");
    await page.getByRole("group", { name: "Left alone" }).getByText("About 1-B").waitFor();
    await site.fileIn("1-A", "waiting");
    expect(site.files()).to.have.length(1);
  });

  it("find an error by a word that is also the subject, and no error that has passed", async () => {
    const site = await startConsoleSite();
    await site.addFailing(["1-A", "1-B"], "no Invoice on file", { Subject: "Invoice" });
    await site.untilCount("error", 2);
    site.mend();
    await site.daemon.api("POST", "/api/requeue", { ids: ["1-A"] });
    await site.untilCount("waiting", 1);
    const page = await open(site.url("#/events?error=no+invoice"));
    await untilListed(page, ["1-B"]);
    await button(page, "Cancel").click();
    await page.getByText("1 task would be canceled.").waitFor();
    expect(site.daemon.stdout).to.include("[value][subject][value]").and.not.to.include("Invoice");
  });

  it("say that a task is being canceled until Siebel has the 03", async () => {
    const site = await startConsoleSite();
    await site.add(["1-A"]);
    await site.untilCount("waiting", 1);
    await site.untilStatus("1-A", "01");
    site.siebel.databaseDown = true;
    const page = await open(site.url("#/event?id=1-A"));
    await button(page, "Cancel").click();
    await confirm(page, "Cancel 1 task");
    await reported(page, "1-A is being canceled");
    await site.fileIn("1-A", "paused");
    await page.reload();
    await page.getByRole("article").getByText("It is being canceled.").waitFor();
    site.siebel.databaseDown = false;
    await site.daemon.api("POST", "/api/flush", {});
    await page.getByText("It was canceled before an agent took it.").waitFor();
    expect(site.siebel.statusOf("1-A")).to.equal("03");
  });

  it("settle Cisco's tasks in doubt", async () => {
    const ccp = await startCcpSimulator({ perSecond: Infinity, requestsPerHour: Infinity, noAnswerTime: 600_000 });
    afterTest(() => ccp.close());
    const { feedUrl, username, password, contacts } = ccp;
    const timing = {
      perSecond: 500,
      requestsPerHour: 2e6,
      pollInterval: "100ms",
      searchDelay: "100ms",
      noAnswerTime: "10m",
      reservedTooLong: "500ms",
    };
    const router = { type: "cisco", feedUrl, username, password, ...timing };
    const site = await startConsoleSite({ config: { router, worker: { firstRetry: "200ms" } } });
    await site.add(["1-A", "1-B"]);
    await until(() => [...contacts.waiting].length === 2);
    for (const contact of Array.from(contacts.waiting)) contacts.offer(contact, "1001");
    const page = await open(site.url());
    await button(page, "Mark answered: 1-A").click();
    await confirm(page, "Mark answered");
    await site.untilStatus("1-A", "02");
    await link(trouble(page, "reserved for very long"), "1-B").click();
    await button(page.getByRole("article"), "Route again: 1-B").click();
    await confirm(page, "Route again");
    await until(() => ccp.titled("1-B").length === 2);
    expect(ccp.titled("1-A")).to.have.length(1);
  });
});
