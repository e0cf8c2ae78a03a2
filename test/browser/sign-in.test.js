import { expect } from "chai";
import { button, openTab, signIn, useBrowser } from "../support/browser.js";
import { adminCaller, basic, parseBuiltin } from "../support/builtin.js";
import { deskOpener, readySwitch } from "./desk-site.js";

const isReady = (site) => site.router.desk("agent-1").agent.ready;

describe("a sign-in", () => {
  const atDesk = deskOpener(useBrowser());

  it("leaves nothing for a script to read, and ends in every tab", async () => {
    const { site, page } = await atDesk();
    const kept = await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length]);
    expect(kept).to.eql(["", 0, 0]);
    const other = await openTab(page);
    await button(other, "Sign out").click();
    for (const tab of [other, page]) await button(tab, "Sign in").waitFor();
    await page.reload();
    await button(page, "Sign in").waitFor();
    expect(isReady(site)).to.equal(false);
  });

  it("says that a sign-out is not done while the daemon is away, and finishes it after a restart", async () => {
    const { site, admin, page, serveAgain } = await atDesk();
    await admin.close();
    await button(page, "Sign out").click();
    await page.getByText("You are not signed out yet.").waitFor();
    expect(await readySwitch(page).count()).to.equal(0);
    await site.restart();
    await serveAgain();
    await button(page, "Sign in").waitFor();
    expect(isReady(site)).to.equal(false);
  });

  it("goes on while someone else's wrong passwords block the name", async () => {
    const { site, admin, page } = await atDesk();
    const guess = adminCaller(admin.url, basic("agent-1", "guess"));
    for (let count = 0; count < 10; count++) await guess("GET", "/api/me");
    expect((await guess("GET", "/api/me")).status).to.equal(429);
    await site.add("1");
    await page.reload();
    await button(page, "Accept").click();
    await button(page, "Done").waitFor();
  });

  it("says that it ended because the password was changed", async () => {
    const { site, page } = await atDesk();
    site.router.reconfigure(parseBuiltin({ agents: [{ id: "agent-1", password: "new" }] }));
    await page.getByText("You were signed out, because your password was changed.").waitFor();
    await signIn(page, "agent-1", "new");
    expect(await readySwitch(page).isChecked()).to.equal(true);
  });
});
