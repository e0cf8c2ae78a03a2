import { once } from "node:events";
import { createServer } from "node:net";
import { expect } from "chai";
import { button, goBack, inFirefox, link, signIn } from "../support/browser.js";
import { afterTest } from "../support/cleanup.js";
import { until } from "../support/until.js";
import { confirm, region, startConsoleSite, trouble, untilListed, useConsole } from "./console-site.js";

describe("the console's overview", () => {
  const open = useConsole();

  it("shows trouble as it arises, leads to its events, and retries them", async () => {
    const site = await startConsoleSite();
    const page = await open(site.url());
    await page.getByText("All is well").waitFor();
    await site.add(["1-W"]);
    await site.addFailing(["1-A", "1-B"]);
    const item = trouble(page, "2 events in .error");
    await item.getByText("no such account").first().waitFor();
    expect(await item.textContent()).not.to.include("evtspool flush");
    await until(async () => (await page.title()).startsWith("(1 problem)"));
    await link(item, "Show events").click();
    await untilListed(page, ["1-A", "1-B"]);
    await goBack(page);
    await link(page, "default, Waiting: 1").click();
    await untilListed(page, ["1-W"]);
    await goBack(page);
    await link(page, "By age").click();
    await page.getByRole("link", { name: /^billing, (< 1m|1m–5m): 2$/ }).click();
    await page.getByLabel("Newer than").waitFor();
    await untilListed(page, ["1-A", "1-B"]);
    await goBack(page);

    site.mend();
    await button(item, "Retry now").click();
    await page.getByText("2 events in Error or Paused would be tried").waitFor();
    await confirm(page, "Retry now");
    await site.untilCount("waiting", 3);
    await page.getByText("All is well").waitFor();
  });

  it("pauses and resumes a group, a destination and everything", async () => {
    const site = await startConsoleSite();
    const page = await open(site.url());
    const pauses = async () => (await site.daemon.api("GET", "/api/status")).pauses.map(({ name }) => name);
    await button(page, "Pause the group default").click();
    await page.getByText("Paused after this: the group default.").waitFor();
    expect(await pauses()).to.eql([]);
    await confirm(page, "Pause");
    await site.add(["1-A"]);
    await link(page, "default, Queued: 1").waitFor();
    await button(page, "Pause the destination router").click();
    await confirm(page, "Pause");
    await button(trouble(page, "destination router is paused"), "Resume the destination router").click();
    await confirm(page, "Resume");
    expect(await pauses()).to.eql(["default"]);
    await button(page, "Pause all").click();
    await confirm(page, "Pause");
    await button(page, "Pause the destination siebel").click();
    await confirm(page, "Pause");
    await button(page, "Resume all").click();
    await page.getByText("Paused after this: the group default, the destination siebel.").waitFor();
    await confirm(page, "Resume");
    expect(await pauses()).to.eql(["default", "siebel"]);
    for (const name of ["the group default", "the destination siebel"]) {
      await button(page.getByRole("list", { name: "Trouble" }), `Resume ${name}`).click();
      await confirm(page, "Resume");
    }
    await link(page, "default, Waiting: 1").waitFor();
  });

  it("draws the daemon's samples, anew when the colours change", async () => {
    const site = await startConsoleSite();
    await site.add(["1-A", "1-B", "1-C"]);
    const page = await open(site.url("#/?span=1h"), { colorScheme: "light" });
    const chart = page.getByRole("figure").filter({ hasText: "Events in the spool" });
    await chart.getByText("Events 3").waitFor({ timeout: 50_000 });
    await page.getByRole("figure").filter({ hasText: "Events a minute" }).getByText("Received 3").waitFor();
    expect(await link(page, "1 h").getAttribute("aria-current")).to.equal("true");
    const isFilledWith = (colour) =>
      chart.locator("canvas").evaluate((canvas, wanted) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.join().includes(wanted);
      }, colour);
    await until(() => isFilledWith("230,237,253,255"));
    // Its driver cannot change the scheme.
    if (inFirefox) return;
    await page.emulateMedia({ colorScheme: "dark" });
    await until(() => isFilledWith("31,46,80,255"));
  }).timeout(120_000);

  it("counts a steady four tasks a minute as four, at every moment", async () => {
    const site = await startConsoleSite();
    const page = await open(site.url());
    const samples = Array.from({ length: 30 }, (_, index) => ({
      at: new Date(Date.UTC(2030, 0, 1, 9, 0, 10 * index)).toISOString(),
      stored: Number(index % 3 > 0),
      finished: 0,
      errors: 0,
      total: 1,
      oldestMs: 5000 * index,
    }));
    // Five minutes would be too long to wait for.
    let taken = 27;
    await page.route("**/api/series*", (route) => {
      const after = new URL(route.request().url()).searchParams.get("after") ?? "";
      return route.fulfill({
        json: { stepMs: 10_000, samples: samples.slice(0, taken).filter(({ at }) => at > after) },
      });
    });
    await page.reload();
    for (const oldest of ["2 min 15 s", "2 min 20 s", "2 min 25 s"]) {
      taken++;
      await page.getByText(`Oldest ${oldest}`).waitFor();
      expect(await page.getByText(/^Received \d+$/).textContent()).to.equal("Received 4");
    }
  });

  it("keeps the numbers in view on a phone, beside a long group name", async () => {
    const name = "billing-and-payments-for-business-customers-in-western-europe";
    const site = await startConsoleSite({ config: { groups: [{ name, match: { Destination: "*" } }] } });
    await site.add(["1-A"]);
    const page = await open(site.url(), { viewport: { width: 420, height: 800 } });
    await link(page, `${name}, Waiting: 1`).waitFor();
    const { x, width } = await page
      .getByRole("link", { name: `${name}, ` })
      .first()
      .boundingBox();
    expect(x + width).to.be.below(420);
  });

  it("shows the built-in router's agents and queues", async () => {
    const site = await startConsoleSite({
      config: { router: { type: "builtin", agents: [{ id: "a" }, { id: "b" }] } },
    });
    await site.add(["1-A"]);
    const page = await open(site.url());
    await trouble(page, "No agent is ready").waitFor();
    await region(page, "Agents").getByText("None").waitFor();
    await site.daemon.api("PUT", "/api/agents/a/ready", { ready: true });
    await link(page, "1 of 2 ready").click();
    await link(page, "b").waitFor();
    await link(page, "Events").click();
    await untilListed(page, ["1-A"]);
  });

  it("shows that Kafka's brokers are down", async () => {
    const broker = createServer((socket) => socket.destroy());
    await once(broker.listen(0, "127.0.0.1"), "listening");
    afterTest(() => void broker.close());
    const kafka = { brokers: `127.0.0.1:${broker.address().port}`, topics: [{ name: "mail", action: "NewTask" }] };
    const page = await open((await startConsoleSite({ config: { kafka } })).url());
    await trouble(page, "Kafka's brokers are down").waitFor();
    await region(page, "Kafka").getByText("Down", { exact: true }).waitFor();
  });

  it("shows Kafka's lag by topic", async () => {
    const site = await startConsoleSite();
    const page = await open(site.url());
    await region(page, "Destinations").waitFor();
    expect(await region(page, "Kafka").count()).to.equal(0);
    // These tests have no broker, so its part of the status is supplied here.
    const lag = [200, 1300].map((messages, partition) => ({ topic: "activities", partition, messages }));
    const status = {
      ...(await site.daemon.api("GET", "/api/status")),
      kafka: { brokers: "up", lag },
    };
    await page.route("**/api/status/events", (route) => route.fulfill({ body: `data: ${JSON.stringify(status)}\n\n` }));
    await page.reload();
    await region(page, "Kafka").getByText("activities").waitFor();
    const cells = await region(page, "Kafka").getByRole("cell").allTextContents();
    expect(cells).to.eql(["2", "1,500 messages", "partition 1, by 1,300"]);
  });

  it("says when the daemon is dead, and recovers, with a password", async () => {
    const site = await startConsoleSite({ config: { admin: { password: "secret" } } });
    const page = await open(site.url(), { signedInTo: undefined });
    await signIn(page, "admin", "secret");
    await page.getByText("All is well").waitFor();
    await site.daemon.kill();
    await page.getByRole("alert").getByText("connection to evtspool is lost").waitFor();
    expect(await page.getByText("All is well").count()).to.equal(0);
    expect(await button(page, "Pause all").isDisabled()).to.equal(true);
    await link(page, "Events").click();
    await site.startAgain();
    await page.getByText("No event matches").waitFor();
    expect(await page.getByRole("alert").count()).to.equal(0);
  });

  it("says when the daemon hangs", async function () {
    if (process.platform === "win32") this.skip();
    const site = await startConsoleSite();
    const page = await open(site.url());
    await page.getByText("All is well").waitFor();
    site.daemon.child.kill("SIGSTOP");
    await page.getByText("connection to evtspool is lost").waitFor();
    site.daemon.child.kill("SIGCONT");
    await page.getByText("All is well").waitFor();
  });
});
