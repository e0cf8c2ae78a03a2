import { expect } from "chai";
import { button, useBrowser } from "../support/browser.js";
import { adminCaller, basic } from "../support/builtin.js";
import { until } from "../support/until.js";
import { deskOpener, happened } from "./desk-site.js";

const card = (page, hasText) => page.getByRole("article").filter({ hasText });

/** Gives a function that clicks where the button is now. */
async function aimAt(target) {
  await target.hover();
  const { x, y, height } = await target.boundingBox();
  return () => target.page().mouse.click(x + 20, y + height / 2);
}

describe("the cards on a desk", () => {
  const atDesk = deskOpener(useBrowser());

  async function withTwoTasks({ accepted }) {
    const desk = await atDesk({ viewport: { width: 1280, height: 1000 } });
    for (const id of ["First", "Second"]) {
      await desk.site.add(id, { Subject: id });
      if (accepted) await desk.site.router.accept("agent-1", id);
    }
    await desk.page.reload();
    await button(desk.page, accepted ? "Done" : "Accept")
      .nth(1)
      .waitFor();
    return desk;
  }

  it("do not let a second click on Done close the next task", async () => {
    const { site, page } = await withTwoTasks({ accepted: true });
    const click = await aimAt(button(page, "Done").first());
    await click();
    await button(page, "Undo").waitFor();
    await click();
    await site.clock.advance(5000);
    await card(page, "First").getByText("Marked done.", { exact: true }).waitFor();
    await click();
    await card(page, "First").waitFor({ state: "detached" });
    await click();
    await site.clock.advance(5000);
    expect(site.accepted("agent-1")).to.eql(["Second"]);
    expect(await button(page, "Undo").count()).to.equal(0);
  });

  it("let Done be undone, by keyboard", async () => {
    const { site, page } = await withTwoTasks({ accepted: true });
    await button(page, "Done").first().click();
    await button(page, "Undo").waitFor();
    await site.clock.advance(4000);
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await button(page, "Done").nth(1).waitFor();
    await site.clock.advance(60_000);
    expect(happened(site)).to.eql(["routed", "routed"]);
  });

  it("say so if a Done cannot be recorded", async () => {
    const { site, page } = await withTwoTasks({ accepted: true });
    site.disk.write = () => Promise.reject(new Error("the file cannot be read"));
    await button(page, "Done").first().click();
    await button(page, "Undo").waitFor();
    await site.clock.advance(5000);
    await card(page, "First").getByText("evtspool could not record it").waitFor();
  });

  it("keep the place of a withdrawn offer, so that a click meant for it accepts no other", async () => {
    const { site, page } = await withTwoTasks({ accepted: false });
    const click = await aimAt(button(page, "Accept").first());
    await site.router.cancel({ ...site.tickets.get("First"), removedBy: "siebel" });
    await card(page, "First").getByText("Withdrawn by Siebel.").waitFor();
    await click();
    await button(page, "Reject").click();
    await card(page, "Second").getByText("Rejected.").waitFor();
    expect(happened(site)).to.eql(["REJECT"]);
  });

  it("say that an offer timed out, or that the administrator took a task away", async () => {
    const { site, admin, page } = await withTwoTasks({ accepted: false });
    await button(card(page, "First"), "Accept").click();
    await button(page, "Done").waitFor();
    await site.clock.advance(30_000);
    await card(page, "Second").getByText("Timed out, and back in its queue.").waitFor();
    await adminCaller(admin.url, basic("admin", "secret"))("POST", "/api/agents/agent-1/tasks/First/transfer", {});
    await page.getByText("Taken away by admin: transferred.").waitFor();
  });

  it("show a failure on the card that it is about, and only until that card leaves", async () => {
    const { site, page } = await withTwoTasks({ accepted: true });
    site.disk.write = () => Promise.reject(Object.assign(new Error("no space left"), { code: "ENOSPC" }));
    await button(card(page, "Second"), "Transfer…").click();
    await button(page, "Transfer").click();
    await card(page, "Second").getByRole("alert").waitFor();
    site.disk.write = async () => {};
    await site.router.done("agent-1", "Second");
    await card(page, "Second").getByText("Marked done.").waitFor();
    await until(async () => (await page.getByRole("alert").count()) === 0, "no banner", 2000);
  });
});
