import { expect } from "chai";
import { button, goBack, link, openTab } from "../support/browser.js";
import { until } from "../support/until.js";
import { confirm, region, reported, startConsoleSite, trouble, untilListed, useConsole } from "./console-site.js";

const builtin = { router: { type: "builtin", agents: [{ id: "a" }] } };

describe("trouble on the pages", () => {
  const open = useConsole();

  it("shows from the sync that finds Siebel down, keeps its time through a restart, and goes with its cause", async () => {
    const site = await startConsoleSite();
    await site.untilSynced();
    const page = await open(site.url());
    await page.getByText("All is well").waitFor();
    site.siebel.databaseDown = true;
    await button(page, "Sync with Siebel").click();
    await page.getByRole("dialog").getByText("cannot reach its database").waitFor();
    await confirm(page, "Close");
    await region(page, "Destinations").getByText("Down", { exact: true }).waitFor();
    const began = () => trouble(page, "siebel is down").locator("time").getAttribute("datetime");
    const first = await began();

    await site.daemon.stop();
    await page.getByText("connection to evtspool is lost").waitFor();
    await site.startAgain();
    await page.reload();
    expect(await began()).to.equal(first);
    await site.add(["1-A"]);
    await link(trouble(page, "siebel is down"), "Show events").click();
    await untilListed(page, ["1-A"]);
    await goBack(page);

    await button(trouble(page, "siebel is down"), "Retry now").click();
    await button(page.getByRole("dialog"), "Retry now").waitFor();
    // Only as the request leaves, or the daemon's own next test could be the first to find Siebel up.
    await page.route("**/api/flush", (route) => ((site.siebel.databaseDown = false), route.continue()));
    await confirm(page, "Retry now");
    await reported(page, "siebel answers again.");
    await page.getByText("All is well").waitFor();
  });

  it("stays while a task that keeps failing is tried again, also after a restart in the middle of a try", async () => {
    const site = await startConsoleSite({ config: { worker: { firstRetry: "4m", shutdownGrace: "0s" } } });
    await site.addFailing(["1-A"]);
    await site.untilCount("error", 1);
    site.slowDown();
    await site.daemon.api("POST", "/api/flush", {});
    await site.untilCount("xevt", 1);
    const page = await open(site.url());
    await trouble(page, "no such account").waitFor();
    expect(site.files()[0]).to.match(/\.xevt$/);
    await site.daemon.stop();
    await site.startAgain();
    await page.reload();
    await trouble(page, "no such account").waitFor();
  });

  it("ends for a step that is down, once no task waits for it", async () => {
    const site = await startConsoleSite();
    await site.addFailing(["1-A"], "UNAVAILABLE");
    const page = await open(site.url());
    await trouble(page, "./look-up.js is down").waitFor();
    await site.daemon.api("POST", "/api/cancel", { ids: ["1-A"] });
    await page.getByText("All is well").waitFor();
  });

  it("tests Siebel on Retry now while an earlier test hangs, and gives the outcome", async () => {
    const site = await startConsoleSite({ config: { worker: { firstRetry: "200ms" } } });
    await site.untilSynced();
    site.siebel.databaseDown = true;
    await site.add(["1-A"]);
    const page = await open(site.url());
    const retry = async () => {
      await button(trouble(page, "siebel is down"), "Retry now").click();
      await confirm(page, "Retry now");
    };
    await retry();
    await reported(page, /siebel is still down: .*ORA-/);
    Object.assign(site.siebel, { hang: true, databaseDown: false });
    const before = JSON.stringify(site.siebel.calls);
    await until(() => JSON.stringify(site.siebel.calls) !== before);
    site.siebel.hang = false;
    await retry();
    await reported(page, "siebel answers again.");
    await site.untilStatus("1-A", "01");
  });

  it("says whether Siebel took the login that was tried again", async () => {
    const login = { username: "EAIUSER", password: "right" };
    const site = await startConsoleSite({ config: { siebel: login }, siebel: { ...login, password: "other" } });
    await site.add(["1-A"]);
    const page = await open(site.url());
    const logIn = async () => {
      await button(page, "Log in again").click();
      await confirm(page, "Log in");
    };
    await logIn();
    await reported(page, "The login did not work.");
    site.siebel.setPassword("right");
    await logIn();
    await reported(page, "Siebel has accepted the login.");
    await site.untilStatus("1-A", "01");
    await site.daemon.api("POST", "/api/pause", { destination: "siebel" });
    const { pauses } = await site.daemon.api("POST", "/api/resume", { destination: "siebel", keepPause: true });
    expect(pauses).to.have.length(1);
  });

  it("counts a rejected task that waits for Siebel in its queue, and tells the desk", async () => {
    const site = await startConsoleSite({ config: builtin });
    await site.add(["1-A"]);
    const desk = await open(site.url("agent?id=a"));
    await desk.getByRole("switch").click();
    await button(desk, "Reject").waitFor();
    await site.untilStatus("1-A", "01");
    site.siebel.databaseDown = true;
    await button(desk, "Reject").click();
    await desk.getByText("Routing waits for Siebel.").waitFor();
    const overview = await openTab(desk, site.url());
    await region(overview, "Agents").getByRole("cell", { name: "1 for Siebel 1" }).waitFor();
    site.siebel.databaseDown = false;
    await site.daemon.api("POST", "/api/flush", {});
    await desk.getByText("Routing waits for Siebel.").waitFor({ state: "detached" });
  });

  it("shows on a card that Siebel wants the task removed, with a button that says what it does", async () => {
    const site = await startConsoleSite({ config: builtin });
    await site.add(["1-A"]);
    const desk = await open(site.url("agent?id=a"));
    await desk.getByRole("switch").click();
    await button(desk, "Accept").click();
    await button(desk, "Transfer…").click();
    await site.daemon.remove("1-A");
    await desk.getByText("Siebel has asked to remove this task.").waitFor();
    expect(await desk.getByRole("button", { name: "Transfer" }).count()).to.equal(0);
    await button(desk, "Cancel task…").click();
    await button(desk, "Cancel task").click();
    await desk.getByText("Canceled, since its removal was asked for.").waitFor();
    await site.untilStatus("1-A", "03");
  });
});
