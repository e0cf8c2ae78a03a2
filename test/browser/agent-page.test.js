import { expect } from "chai";
import { button, openTab, scrollsSideways, signIn, useBrowser } from "../support/browser.js";
import { builtinSite, serveAdmin } from "../support/builtin.js";
import { until } from "../support/until.js";
import { config, deskOpener, happened, readySwitch } from "./desk-site.js";

describe("the agent page", () => {
  const open = useBrowser();
  const atDesk = deskOpener(open);

  it("signs an agent in, and takes a task from the offer to done", async () => {
    const site = await builtinSite(config);
    const page = await open(`${(await serveAdmin(site, { password: "secret" })).url}/agent`);
    await signIn(page, "agent-1", "wrong");
    await page.getByText("Wrong name or password.").waitFor();
    await signIn(page, "agent-1", "pässword");
    await site.add("1-58DME");
    await readySwitch(page, false).click();
    await page.getByRole("heading", { name: "Where is my order?" }).waitFor();
    await until(async () => (await page.title()).startsWith("(1) New offer"));
    await page
      .getByRole("timer")
      .getByText(/^2\d s left$/)
      .waitFor();
    await button(page, "Accept").click();
    const link = await page.getByRole("link", { name: "Open in Siebel" }).getAttribute("href");
    expect(link).to.equal("https://siebel.example.org/show?id=1-58DME");
    await page.reload();
    await button(page, "Done").click();
    await button(page, "Undo").waitFor();
    await site.clock.advance(5000);
    await until(() => site.tickets.size === 0);
    expect(happened(site)).to.eql(["routed", "closed"]);
  });

  it("rejects and transfers by keyboard alone", async () => {
    const { site, page } = await atDesk();
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await site.add("1");
    await button(page, "Reject").waitFor();
    await readySwitch(page).focus();
    await press("Tab", "Tab", "Enter");
    await button(page, "Reject").waitFor({ state: "detached" });
    await site.add("2");
    await button(page, "Accept").waitFor();
    await press("Tab", "Enter");
    await button(page, "Done").waitFor();
    await press("Tab", "Tab", "Tab", "Enter");
    await page.getByLabel("Transfer to").waitFor();
    await press("Tab", "Tab", "b", "Tab", "Enter");
    await until(() => site.reports.length === 3);
    expect(happened(site)).to.eql(["REJECT", "routed", "REROUTE"]);
    expect(site.reports[2].scriptSelector).to.equal("Billing");
  });

  it("shows a subject full of HTML as text, and a very long one within a phone's width", async () => {
    const { site, page } = await atDesk({ viewport: { width: 360, height: 800 } });
    const html = '</h3><img src=x onerror="alert(1)"><script>alert(2)</script><a href="javascript:alert(3)">&amp;</a>';
    await site.add("1", { Subject: html, Sender: html, ChannelType: html, Key1: html, Value1: html });
    await site.add("2", { Subject: "W".repeat(32_768) });
    const cards = page.getByRole("article");
    await cards.nth(1).waitFor();
    expect(await cards.first().getByRole("heading").textContent()).to.equal(html);
    expect(await cards.locator("img, script, a").count()).to.equal(0);
    expect((await cards.nth(1).boundingBox()).height).to.be.below(400);
    expect(await scrollsSideways(page)).to.equal(false);
  });

  it("has three offers in view at once, and begins a long right-to-left subject at its beginning", async () => {
    const agents = [{ ...config.agents[0], capacity: 3 }];
    const { site, page } = await atDesk({ viewport: { width: 1280, height: 720 } }, { agents });
    for (const id of ["1", "2", "3"]) await site.add(id, { Subject: "שלום, איפה ההזמנה שלי? ".repeat(30) });
    const { y, height } = await button(page, "Accept").nth(2).boundingBox();
    expect(y + height).to.be.below(720);
    const firstWordIsShown = (heading) => {
      const range = new Range();
      range.setStart(heading.firstChild, 0);
      range.setEnd(heading.firstChild, 4);
      const [word, box] = [range, heading].map((each) => each.getBoundingClientRect());
      return Math.abs(word.right - box.right) < 2 && word.bottom <= box.bottom + 2;
    };
    expect(await page.getByRole("heading", { level: 3 }).first().evaluate(firstWordIsShown)).to.equal(true);
  });

  it("names the colleague who passed a task on", async () => {
    const { site, page } = await atDesk();
    await site.router.setReady("agent-2", true);
    await site.add("1", { MCA_PreferredAgentID: "agent-2" });
    await site.router.reject("agent-2", "1");
    await page.getByText("Rejected by Night Desk").waitFor();
  });

  it("still says why the agent is not ready after a restart", async () => {
    const { site, page, admin, serveAgain } = await atDesk();
    await site.add("1");
    await site.clock.advance(30_000);
    await page.getByText("You missed an offer").waitFor();
    await admin.close();
    await site.restart();
    await serveAgain();
    await page.reload();
    await page.getByText("You missed an offer").waitFor();
    expect(await readySwitch(page).isChecked()).to.equal(false);
  });

  it("works in eight tabs, though a browser has only six connections", async () => {
    const { site, page } = await atDesk();
    const tabs = [page];
    while (tabs.length < 8) tabs.push(await openTab(page));
    await site.add("1");
    for (const tab of tabs) await button(tab, "Accept").waitFor();
    await page.bringToFront();
    await button(page, "Accept").click();
    for (const tab of tabs) await button(tab, "Done").waitFor();
    expect(happened(site)).to.eql(["routed"]);
  });

  it("makes an agent not ready a minute after their last tab is closed", async () => {
    const { site, page } = await atDesk();
    const isReady = () => site.router.desk("agent-1").agent.ready;
    const other = await openTab(page);
    await readySwitch(other, true).waitFor();
    await page.close();
    await site.clock.advance(90_000);
    expect(isReady()).to.equal(true);
    const [context, url] = [other.context(), other.url()];
    await other.close();
    await until(() => site.clock.advance(10_000).then(() => !isReady()));
    const later = await context.newPage();
    await later.goto(url);
    await later.getByText("This page was closed for a minute").waitFor();
  });

  it("says when the daemon is away, and carries on with no stale error when it is back", async () => {
    const { site, admin, page, serveAgain } = await atDesk();
    await admin.close();
    await page.getByText("connection to evtspool is lost").waitFor();
    await readySwitch(page).click();
    await page.getByText("evtspool did not answer that.").waitFor();
    await site.restart();
    await site.add("1");
    await serveAgain();
    await button(page, "Accept").waitFor();
    await until(async () => (await page.getByRole("alert").count()) === 0, "no banner", 3000);
  });

  it("lets the administrator choose a desk, with no password on loopback", async () => {
    const site = await builtinSite(config);
    const page = await open(`${(await serveAdmin(site)).url}/agent`);
    await page.getByRole("link", { name: "Night Desk" }).click();
    await readySwitch(page, false).click();
    await readySwitch(page, true).waitFor();
    expect(site.router.agents().map(({ ready }) => ready)).to.eql([false, true]);
  });
});
