import { expect } from "chai";
import fs from "fs-extra";
import { button, goBack, link, scrollsSideways } from "../support/browser.js";
import { ids } from "../support/ledger-site.js";
import { until } from "../support/until.js";
import { confirm, reported, startConsoleSite, untilListed, useConsole } from "./console-site.js";

const HTML = '</p><img src=x onerror="alert(1)"><script>alert(2)</script><a href="javascript:alert(3)">&amp;</a>';

async function tabTo(page, target) {
  await target.waitFor();
  const isBehind = (element) =>
    document.activeElement.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_PRECEDING;
  const key = (await target.evaluate(isBehind)) ? "Shift+Tab" : "Tab";
  for (let presses = 0; presses < 80; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press(key);
  }
  throw new Error(`Tab never reaches ${String(target)}`);
}

describe("the console's events", () => {
  const open = useConsole();

  it("searches the spool and the history, in pages that can be bookmarked", async () => {
    const site = await startConsoleSite();
    const all = ids(60);
    await site.add(all);
    await site.add(["1-DONE"], { Subject: "Größe & Preis, 100%?" });
    await site.untilCount("waiting", 61);
    site.answer("1-DONE");
    await until(() => site.files().length === 60 && site.files().length === 60);
    const page = await open(site.url("#/events"));
    await untilListed(page, all.slice(0, 50));
    await button(page, "Next").click();
    await untilListed(page, all.slice(50));
    await untilListed(await open(page.url()), all.slice(50));
    await button(page, "Previous").click();
    await untilListed(page, all.slice(0, 50));

    const search = page.getByRole("textbox", { name: "Search" });
    await search.fill(" größe & preis, 100% ");
    await search.press("Enter");
    await link(page, "Look in the history too").click();
    await untilListed(page, ["1-DONE"]);
    await page.reload();
    expect(await search.inputValue()).to.equal("größe & preis, 100%");
    await link(page, "1-DONE").click();
    await page.getByText("It was routed to").waitFor();
    await page.getByText("Set to 02 (routed) in Siebel").waitFor();
    expect(await button(page, "Cancel").count()).to.equal(0);
  });

  it("gives a text search its total and no empty last page, and says that the history is left out", async () => {
    const site = await startConsoleSite();
    const all = ids(100);
    await site.add(all, { Subject: "Invoice" });
    await site.add(["1-OTHER"]);
    const page = await open(site.url("#/events?text=invoice"));
    await page.getByText("50 events shown · 100 matching in all").waitFor();
    await link(page, "Look in the history too").waitFor();
    await button(page, "Next").click();
    await untilListed(page, all.slice(50));
    expect(await button(page, "Next").isDisabled()).to.equal(true);
  });

  it("comes Back to the same place with the same ticks, and closes a dialog on the way", async () => {
    const site = await startConsoleSite();
    await site.add(ids(45));
    const page = await open(site.url("#/events?state=hold"));
    await page.getByText("No event matches").waitFor();
    await link(page, "Events").click();
    await page.getByLabel("Select 1-T40").check();
    await link(page, "1-T41").scrollIntoViewIfNeeded();
    const scrolled = () => page.evaluate(() => Math.round(scrollY));
    const before = await scrolled();
    expect(before).to.be.above(500);
    await link(page, "1-T41").click();
    await page.getByRole("region", { name: "Timeline" }).waitFor();
    await goBack(page);
    await page.getByRole("checkbox", { name: "Select 1-T40", checked: true }).waitFor();
    expect(await scrolled()).to.equal(before);
    await button(page, "Cancel").click();
    await button(page, "Cancel 1 task").waitFor();
    await goBack(page);
    await page.getByText("No event matches").waitFor();
    expect(await page.getByRole("dialog").count()).to.equal(0);
  });

  it("follows its rows after an action, until they come to rest", async () => {
    const site = await startConsoleSite();
    await site.addFailing(["1-A"]);
    await site.untilCount("error", 1);
    const page = await open(site.url("#/events"));
    await page.getByLabel("Select 1-A").check();
    site.mend();
    site.siebel.callMs = 1500;
    await button(page, "Requeue").click();
    await page.getByRole("row").getByText("Waiting", { exact: true }).waitFor();
  });

  it("explains a bad filter and an unknown task, and offers no action", async () => {
    const site = await startConsoleSite();
    const page = await open(site.url("#/events?olderThan=yesterday"));
    await page.getByRole("alert").getByText('"yesterday" is not an age').waitFor();
    await page.goto(site.url("#/events?state=eror"));
    await page.getByRole("alert").getByText("state").waitFor();
    expect(await button(page, "Cancel").count()).to.equal(0);
    await page.goto(site.url("#/event?id=1-NONE"));
    await page.getByText("neither the spool nor the history").waitFor();
  });

  it("follows one task from its error through hold, release and requeue to its cancellation", async () => {
    const site = await startConsoleSite();
    await site.addFailing(["1-A"]);
    const page = await open(site.url("#/event?id=1-A"));
    await page.getByText("A step failed, and is tried again").waitFor();
    await page.getByText(/^in \d+ min, on /).waitFor();
    await page.getByRole("region", { name: "Timeline" }).getByText("failed: no such account").waitFor();
    await page.getByRole("region", { name: "Fields" }).getByText("billing@example.com").waitFor();
    await button(page, "Hold").click();
    await site.fileIn("1-A", "hold");
    await button(page, "Release").click();
    await reported(page, "1-A was released.");
    await site.fileIn("1-A", "error");
    site.mend();
    await button(page, "Requeue").click();
    await page.getByText("it waits for an agent").waitFor();
    await button(page, "Cancel").click();
    await page.getByText("1 task would be canceled.").waitFor();
    await confirm(page, "Go back");
    expect(site.calls("cancel")).to.eql([]);
    await button(page, "Cancel").click();
    await confirm(page, "Cancel 1 task");
    await page.getByText("It was canceled before an agent took it.").waitFor();
    expect(site.siebel.statusOf("1-A")).to.equal("03");
  });

  it("says when the file of the task in view is deleted", async () => {
    const site = await startConsoleSite();
    await site.addFailing(["1-A"]);
    const file = await site.fileIn("1-A", "error");
    const page = await open(site.url("#/event?id=1-A"));
    await button(page, "Hold").waitFor();
    fs.removeSync(file);
    await page.getByText("Its file has been deleted").waitFor();
  });

  it("cancels all that match, beyond the page, but nothing that came after the dry run", async () => {
    const site = await startConsoleSite();
    await site.add(["1-KEEP"]);
    await site.add([...ids(55), "1-TAKEN"], { Subject: "You have won" });
    await site.untilCount("waiting", 57);
    site.answer("1-TAKEN", { type: "routed", agentId: "agent-7", open: true });
    await site.untilStatus("1-TAKEN", "02");
    const page = await open(site.url("#/events?subject=won"));
    await button(page, "Cancel").click();
    await page.getByText("55 tasks would be canceled, and 1 left alone.").waitFor();
    await page.getByText("Left alone: agent-7 already has it").waitFor();
    await site.add(["1-LATE"], { Subject: "We won the tender" });
    await confirm(page, "Cancel 55 tasks");
    await reported(page, "55 events being canceled; 1 left alone.");
    await until(() => site.files().length === 3 && site.files().length === 3);
    expect(ids(55).filter((id) => site.siebel.statusOf(id) !== "03")).to.eql([]);
    await button(page, "Refresh").click();
    await untilListed(page, ["1-TAKEN", "1-LATE"]);
  });

  it("holds a selection by keyboard alone", async () => {
    const site = await startConsoleSite();
    await site.add(["1-A", "1-B", "1-C", "2-D"]);
    await site.untilCount("waiting", 4);
    const page = await open(site.url());
    const press = async (target, key) => {
      await tabTo(page, target);
      await page.keyboard.press(key);
    };
    await tabTo(page, page.getByRole("searchbox"));
    await page.keyboard.type("order\n");
    await untilListed(page, ["1-A", "1-B", "1-C", "2-D"]);
    for (const id of ["1-A", "1-C"]) await press(page.getByLabel(`Select ${id}`), "Space");
    await press(button(page, "Hold"), "Enter");
    await button(page, "Hold 2 events").waitFor();
    // The focus is on the way out, and returns to where it was.
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(site.files().filter((name) => name.endsWith(".hold"))).to.eql([]);
    await page.keyboard.press("Enter");
    await press(button(page, "Hold 2 events"), "Enter");
    await reported(page, "2 events put on hold.");
    await press(page.getByRole("checkbox", { name: "On hold" }), "Space");
    await untilListed(page, ["1-A", "1-C"]);
    await press(link(page, "1-C"), "Enter");
    await press(button(page.getByRole("article"), "Release"), "Enter");
    await site.fileIn("1-C", "waiting");
  });

  it("shows HTML as text and long fields within a phone's width, on every page", async () => {
    const site = await startConsoleSite();
    const key = `<b>#?&/..${HTML}`;
    const subject = `Re: ${HTML}`;
    await site.addFailing([key], HTML, { Subject: subject, Sender: HTML });
    await site.addFailing(["W".repeat(1000)], "W".repeat(2000), { Subject: "W".repeat(32_768) });
    await site.untilCount("error", 2);
    const page = await open(site.url(), { viewport: { width: 360, height: 800 } });
    async function isSafeAndFits(text) {
      await page.getByText(text).first().waitFor();
      expect(await page.locator("main :is(img, script, b, [href^=javascript])").count()).to.equal(0);
      expect(await scrollsSideways(page)).to.equal(false);
    }
    await isSafeAndFits(HTML);
    await link(page, "Events").click();
    await isSafeAndFits("2 events shown");
    expect(await page.locator("tbody [dir=auto]").first().textContent()).to.equal(subject);
    await button(page, "Cancel").click();
    await isSafeAndFits("2 tasks would be canceled");
    await confirm(page, "Go back");
    await link(page, key).click();
    await link(page, "Every event with this key").click();
    await page.waitForURL(/id=%3Cb/);
    await isSafeAndFits(`failed: ${HTML}`);
    expect(await page.getByRole("heading", { level: 2 }).textContent()).to.equal(subject);
    await link(page, "Events").click();
    await link(page, "W".repeat(1000)).click();
    await button(page.getByRole("article"), "Hold").click();
    await isSafeAndFits("was put on hold.");
  });
});
