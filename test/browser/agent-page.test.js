import { expect } from "chai";
import { signIn, useBrowser } from "../support/browser.js";
import { builtinSite, parseBuiltin, serveAdmin } from "../support/builtin.js";
import { until } from "../support/until.js";

const config = {
  agents: [{ id: "agent-1", password: "pässword", capacity: 2 }, { id: "agent-2" }],
  queues: { Billing: {} },
  activityUrl: "https://siebel.example.org/show?id={MediaURL}",
};

const button = (page, name) => page.getByRole("button", { name, exact: true });
const readySwitch = (page, checked) => page.getByRole("switch", { name: "Ready", checked });
const happened = (site) => site.reports.map(({ type, reason }) => reason ?? type);

describe("the agent page", () => {
  const open = useBrowser();

  async function atDesk(options) {
    const site = await builtinSite(config, { ready: ["agent-1"] });
    const admin = await serveAdmin(site, { password: "secret" });
    const page = await open(`${admin.url}/agent`, options);
    await signIn(page, "agent-1", "pässword");
    await readySwitch(page, true).waitFor();
    return { site, admin, page };
  }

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
    await press("Tab", "b", "Tab", "Enter");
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
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).to.equal(360);
  });

  it("does not reject the next offer with the second half of a double click", async () => {
    const { site, page } = await atDesk();
    for (const id of ["1", "2"]) await site.add(id);
    await button(page, "Reject").nth(1).waitFor();
    await button(page, "Reject").first().click();
    await button(page, "Reject").nth(1).waitFor({ state: "detached" });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button(page, "Accept").click();
    await button(page, "Done").waitFor();
    expect(happened(site)).to.eql(["REJECT", "routed"]);
  });

  it("drops a withdrawn offer, and explains a missed one", async () => {
    const { site, page } = await atDesk();
    const ticket = await site.add("1");
    await button(page, "Accept").waitFor();
    await site.router.cancel(ticket);
    await button(page, "Accept").waitFor({ state: "detached" });
    await site.add("2");
    await site.clock.advance(30_000);
    await page.getByText("You missed an offer").waitFor();
    expect(await readySwitch(page).isChecked()).to.equal(false);
  });

  it("says when the daemon is away, and carries on when it is back", async () => {
    const { site, admin, page } = await atDesk();
    await admin.close();
    await page.getByText("connection to evtspool is lost").waitFor();
    await site.restart();
    await site.add("1");
    await serveAdmin(site, { password: "secret", port: Number(new URL(admin.url).port) });
    await button(page, "Accept").waitFor();
    expect(await page.getByRole("alert").count()).to.equal(0);
  });

  it("makes an agent who signs out not ready", async () => {
    const { site, page } = await atDesk();
    await button(page, "Sign out").click();
    await button(page, "Sign in").waitFor();
    expect(site.router.desk("agent-1").agent.ready).to.equal(false);
    expect(await page.evaluate(() => sessionStorage.length)).to.equal(0);
  });

  it("asks for the password again when it has changed", async () => {
    const { site, page } = await atDesk();
    site.router.reconfigure(parseBuiltin({ agents: [{ id: "agent-1", password: "new" }] }));
    await signIn(page, "agent-1", "new");
    expect(await readySwitch(page).isChecked()).to.equal(true);
  });

  it("lets the administrator choose a desk, with no password on loopback", async () => {
    const site = await builtinSite(config);
    const page = await open(`${(await serveAdmin(site)).url}/agent`);
    await page.getByRole("link", { name: "agent-2" }).click();
    await readySwitch(page, false).click();
    await readySwitch(page, true).waitFor();
    expect(site.router.agents().map(({ ready }) => ready)).to.eql([false, true]);
  });
});
