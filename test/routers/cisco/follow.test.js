import { expect } from "chai";
import { ciscoSite, MINUTE } from "./site.js";

const held = (agentId) => ({ type: "routed", agentId, open: true });

describe("following a task at Cisco", () => {
  for (const capitals of [true, false]) {
    it(`reports routed once one agent has held it past the no-answer time (capitals: ${capitals})`, async () => {
      const site = await ciscoSite();
      site.ccp.capitals = capitals;
      const ticket = await site.submit();
      site.take(ticket);
      await site.pass(35_000);
      expect(site.outcomes(ticket)).to.deep.equal([]);
      await site.pass(10_000);
      expect(site.outcomes(ticket)).to.deep.equal([held("1001")]);
      site.ccp.contacts.finish(ticket.contact);
      await site.pass(10_000);
      expect(site.outcomes(ticket)).to.deep.equal([held("1001"), { type: "closed" }]);
      const requests = site.ccp.requests.length;
      await site.pass(MINUTE);
      expect(site.ccp.requests).to.have.length(requests);
    });
  }

  it("reports routed at handled, and again if that could not be stored", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    site.take(ticket);
    site.ccp.contacts.finish(ticket.contact);
    const { report } = site.host;
    site.host.report = () => Promise.reject(new Error("disk full"));
    await site.pass(10_000);
    site.host.report = report;
    await site.pass(10_000);
    expect(site.outcomes(ticket)).to.deep.equal([{ type: "routed", agentId: "1001" }]);
  });

  it("reports nothing for no-answers, even when no poll sees the queue between two offers to one agent", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    for (const agent of ["1001", "1002", "1002", "1002"]) {
      site.ccp.contacts.offer(ticket.contact, agent);
      await site.pass(29_500);
    }
    await site.pass(MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([]);
    expect(site.ccp.titled("1-1").map(({ status }) => status)).to.deep.equal(["queued"]);
  });

  it("leaves a transfer to Cisco, but takes the task back if it is discarded on the way", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    site.take(ticket);
    await site.pass(MINUTE);
    site.ccp.contacts.requeue(ticket.contact);
    await site.pass(MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([held("1001")]);
    site.ccp.contacts.discard(ticket.contact, "NOTIFICATION_NO_SCRIPT");
    await site.pass(10_000);
    expect(site.outcomes(ticket)[1]).to.deep.equal({ type: "returned", reason: "NOTIFICATION_NO_SCRIPT" });
  });

  for (const [reason, type] of Object.entries({
    NOTIFICATION_RATE_LIMITED: "returned",
    NOTIFICATION_CCE_CONNECTION_LOST: "returned",
    NOTIFICATION_MEDIA_ROUTING_DISABLED: "returned",
    NOTIFICATION_CCE_SYSTEM_FAILURE: "returned",
    SOMETHING_NEW: "returned",
    NOTIFICATION_NO_SCRIPT: "failed",
    NOTIFICATION_INVALID_SCRIPT_SELECTOR: "failed",
    NOTIFICATION_INVALID_NEW_TASK_MESSAGE: "failed",
  })) {
    it(`reports ${type} for a discard with ${reason}`, async () => {
      const site = await ciscoSite();
      site.ccp.capitals = false;
      const ticket = await site.submit();
      site.ccp.contacts.discard(ticket.contact, reason);
      await site.pass(20_000);
      expect(site.outcomes(ticket)).to.deep.equal([{ type, reason }]);
      expect(site.alerts()).to.deep.equal([]);
    });
  }

  it("alerts once when a task stays reserved", async () => {
    const site = await ciscoSite({ settings: { reservedTooLong: "5m" } });
    site.take(await site.submit());
    await site.pass(4 * MINUTE);
    expect(site.alerts()).to.deep.equal([]);
    await site.pass(4 * MINUTE);
    expect(site.alerts()).to.deep.equal(["cisco-reserved-too-long"]);
    expect(site.notes).to.have.length(1);
  });

  it("follows a lapsed URL as the administrator", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    await site.restart([ticket], 6 * MINUTE);
    await site.pass(MINUTE);
    site.ccp.contacts.offer(ticket.contact, "1001");
    await site.pass(MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([]);
    site.take(ticket);
    await site.pass(MINUTE);
    site.ccp.contacts.finish(ticket.contact);
    await site.pass(10_000);
    expect(site.outcomes(ticket)).to.deep.equal([held(""), { type: "closed" }]);
    expect(site.alerts()).to.deep.equal([]);
  });

  it("without credentials, alerts once for a lapsed URL, frees its room, and catches up when it gets them", async () => {
    const site = await ciscoSite({ login: false });
    const ticket = await site.submit();
    await site.restart([ticket], 6 * MINUTE);
    await site.pass(20 * MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([]);
    expect(site.alerts()).to.deep.equal(["cisco-fate-unknown"]);
    expect(site.router.limits.inFlight).to.equal(501);
    expect(site.ccp.requests.length).to.be.below(15);
    expect(site.router.find).to.equal(undefined);
    site.ccp.contacts.finish(ticket.contact);
    site.router.reconfigure(site.parse({ username: site.ccp.username, password: site.ccp.password }));
    await site.pass(1000);
    expect(site.outcomes(ticket)).to.deep.equal([{ type: "routed", agentId: "" }]);
    expect(site.router.limits.inFlight).to.equal(500);
    expect(site.router.find).to.be.a("function");
  });

  it("recovers from 404s that CCP gives while it starts", async () => {
    const site = await ciscoSite({ login: false });
    const ticket = await site.submit();
    site.ccp.beforeReply = () => ({ status: 404 });
    await site.pass(20_000);
    site.ccp.beforeReply = undefined;
    site.take(ticket);
    await site.pass(2 * MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([held("1001")]);
    expect(site.router.tasks()[0].doubt).to.equal(undefined);
  });

  it("does not lock the administrator out with a wrong password", async () => {
    const site = await ciscoSite({ settings: { password: "wrong-secret" } });
    const tickets = [];
    while (tickets.length < 10) tickets.push(await site.submit());
    await site.restart(tickets, 6 * MINUTE);
    await site.pass(10 * MINUTE);
    expect(site.ccp.failedLogins).to.equal(1);
    expect(site.alerts().filter((code) => code === "cisco-login-refused")).to.have.length(1);
    expect(JSON.stringify([site.host.noticed, site.host.logged, site.notes])).not.to.include("wrong-secret");
    site.router.reconfigure(site.parse({ password: site.ccp.password }));
    expect(await site.find(tickets[0])).to.equal(tickets[0].reference);
  });

  it("gives one alert for an outage, however many tasks wait", async () => {
    const site = await ciscoSite();
    const tickets = [await site.submit(), await site.submit()];
    await site.pass(10_000);
    await site.ccp.stop();
    await site.pass(7 * MINUTE);
    await site.ccp.start();
    for (const { contact } of tickets) site.ccp.contacts.finish(contact);
    await site.pass(10_000);
    expect(site.alerts()).to.deep.equal(["cisco-polls-failing"]);
    expect(tickets.flatMap(site.outcomes).map(({ type }) => type)).to.deep.equal(["routed", "routed"]);
  });

  it("alerts when one task alone cannot be read", async () => {
    const site = await ciscoSite();
    const [odd] = [await site.submit(), await site.submit()];
    const reply = { status: 200, body: "<Task><status>DRAFT</status></Task>" };
    site.ccp.beforeReply = ({ path }) => (path.endsWith(odd.reference) ? reply : undefined);
    await site.pass(7 * MINUTE);
    expect(site.host.noticed.map(({ code, task }) => [code, task])).to.deep.equal([["cisco-fate-unknown", "1-1"]]);
    expect(site.host.logged.filter(({ code }) => code === "cisco-fate-unknown")).to.have.length(1);
  });
});

describe("canceling at Cisco", () => {
  it("is too late during an offer, and works after the no-answer", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    site.ccp.contacts.offer(ticket.contact, "1001");
    expect(await site.cancel(ticket)).to.equal("too-late");
    await site.pass(31_000);
    expect(await site.cancel(ticket)).to.equal("canceled");
    await site.pass(MINUTE);
    expect(site.outcomes(ticket)).to.deep.equal([]);
  });

  for (const login of [true, false]) {
    describe(login ? "with the administrator's login" : "without a login", () => {
      it("is done only once CCP shows it", async () => {
        const site = await ciscoSite({ login, simulator: { cancelTime: 3000 } });
        const ticket = await site.submit();
        expect([await site.cancel(ticket), ticket.contact.status]).to.deep.equal(["canceled", "discarded"]);
        await site.pass(MINUTE);
        expect([site.outcomes(ticket), site.router.tasks(), site.alerts()]).to.deep.equal([[], [], []]);
      });

      it("is too late if an agent gets the task after the 200", async () => {
        const site = await ciscoSite({ login });
        const ticket = await site.submit();
        site.ccp.beforeReply = ({ method }) => void (method === "DELETE" && site.take(ticket));
        expect(await site.cancel(ticket)).to.equal("too-late");
        await site.pass(MINUTE);
        expect(site.outcomes(ticket)).to.deep.equal([{ type: "routed", agentId: "1001", open: true }]);
      });

      it("is left to the polls if CCE takes long over it", async () => {
        const site = await ciscoSite({ login, simulator: { cancelTime: 6 * MINUTE } });
        const ticket = await site.submit();
        expect(await site.cancel(ticket)).to.equal("too-late");
        await site.pass(5 * MINUTE, 5000);
        expect(site.outcomes(ticket)).to.deep.equal([]);
        await site.pass(2 * MINUTE, 5000);
        expect(site.outcomes(ticket).map(({ type }) => type)).to.deep.equal(["returned"]);
        expect([site.router.tasks(), site.alerts()]).to.deep.equal([[], []]);
      });
    });
  }

  it("does not take a URL that lapsed after the 200 for a canceled task", async () => {
    const site = await ciscoSite({ login: false, simulator: { cancelTime: 60 * MINUTE } });
    const ticket = await site.submit();
    await site.cancel(ticket);
    await site.ccp.stop();
    await site.pass(6 * MINUTE, 5000);
    await site.ccp.start();
    expect(await site.cancel(ticket)).to.equal("too-late");
  });

  it("does not take a lapsed URL for a canceled task", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    await site.restart([], 6 * MINUTE);
    expect(await site.cancel(ticket)).to.equal("too-late");
    site.ccp.contacts.finish(ticket.contact);
    await site.pass(10_000);
    expect(site.outcomes(ticket).map(({ type }) => type)).to.deep.equal(["routed"]);
  });

  it("returns a resumed task that was canceled before a crash", async () => {
    const site = await ciscoSite();
    const ticket = await site.submit();
    await site.cancel(ticket);
    await site.restart([ticket]);
    await site.pass(1000);
    expect(site.outcomes(ticket).map(({ type }) => type)).to.deep.equal(["returned"]);
  });

  it("stops polling a released ticket", async () => {
    const site = await ciscoSite();
    site.router.release((await site.submit()).id);
    await site.pass(MINUTE);
    expect(site.ccp.requests).to.have.length(1);
  });

  it("gives up a call that still waits for the budget, and sends nothing", async () => {
    const site = await ciscoSite({ settings: { requestsPerHour: 100 } });
    const giveUp = new AbortController();
    const canceling = site.router.cancel(site.ticket(), "AB12", { signal: giveUp.signal });
    giveUp.abort();
    expect((await site.failure(canceling)).code).to.equal("UNAVAILABLE");
    expect(site.ccp.requests).to.deep.equal([]);
  });
});
