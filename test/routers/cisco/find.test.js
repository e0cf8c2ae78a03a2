import { expect } from "chai";
import { call, ciscoSite, MINUTE } from "./site.js";

/** CCP creates the task, and its reply never comes. */
async function submitUnanswered(site) {
  const ticket = site.ticket();
  site.ccp.beforeReply = () => "drop";
  expect((await site.failure(site.router.submit(ticket, call()))).code).to.equal("UNAVAILABLE");
  site.ccp.beforeReply = undefined;
  return { ...ticket, maybeSubmittedAt: site.clock.now() };
}

describe("finding a task at Cisco", () => {
  it("waits for the search index", async () => {
    const site = await ciscoSite({ simulator: { indexDelay: 100_000 } });
    const ticket = await submitUnanswered(site);
    expect(await site.find(ticket)).to.equal(site.ccp.titled("1-1")[0].id);
  });

  it("waits past searchDelay while a later task is missing from the index too, and alerts", async () => {
    const site = await ciscoSite({ simulator: { indexDelay: 20 * MINUTE } });
    const ticket = await submitUnanswered(site);
    site.router.release((await site.submit()).id);
    expect(await site.find(ticket)).to.equal(site.ccp.titled("1-1")[0].id);
    expect(site.alerts()).to.deep.equal(["cisco-search-behind"]);
  });

  it("counts the delay from the end of an outage", async () => {
    const site = await ciscoSite({ simulator: { indexDelay: 11 * MINUTE } });
    const ticket = await submitUnanswered(site);
    expect((await site.failure(site.router.find(ticket, call()))).code).to.equal("TOO_EARLY");
    await site.ccp.stop();
    await site.pass(2 * MINUTE);
    expect((await site.failure(site.router.find(ticket, call()))).code).to.equal("UNAVAILABLE");
    await site.pass(8 * MINUTE);
    await site.ccp.start();
    expect(await site.find(ticket)).to.equal(site.ccp.titled("1-1")[0].id);
  });

  it("says absent after the delay, though new tasks keep coming", async () => {
    const site = await ciscoSite();
    const ticket = site.ticket({}, { maybeSubmittedAt: site.clock.now() });
    const early = await site.failure(site.router.find(ticket, call()));
    expect(early.retryAt).to.equal(ticket.maybeSubmittedAt + 2 * MINUTE);
    await site.pass(2 * MINUTE);
    await site.submit();
    const again = await site.failure(site.router.find(ticket, call()));
    await site.pass(again.retryAt - site.clock.now());
    await site.submit();
    expect(await site.run(site.router.find(ticket, call()))).to.equal(undefined);
  });

  it("says absent at once when the connection was refused", async () => {
    const site = await ciscoSite();
    const ticket = site.ticket();
    await site.ccp.stop();
    await site.failure(site.router.submit(ticket, call()));
    await site.ccp.start();
    expect(await site.router.find({ ...ticket, maybeSubmittedAt: site.clock.now() }, call())).to.equal(undefined);
  });

  it("finds another host's live task among the finished ones of that MediaURL", async () => {
    const site = await ciscoSite();
    const round = () => site.submit(site.ticket({ MediaURL: "1-A" }));
    site.ccp.contacts.finish((await round()).contact);
    site.ccp.contacts.discard((await round()).contact, "NOTIFICATION_RATE_LIMITED");
    const live = await round();
    await site.restart();
    const recovered = site.ticket({ MediaURL: "1-A" }, { recovered: true });
    expect(await site.find(recovered)).to.equal(live.reference);
    expect(site.alerts()).to.deep.equal([]);
    site.ccp.contacts.finish(live.contact);
    expect(await site.find(recovered)).to.equal(undefined);
    expect(site.alerts()).to.deep.equal(["cisco-maybe-doubled"]);
  });

  for (const reply of [
    { status: 200, body: "<html><body>Sign in</body></html>" },
    { status: 200, body: "<feed><entry><title>1-1</title></entry></feed>" },
    { status: 200, body: "<feed><entry>" },
    { status: 404 },
    { status: 401 },
  ]) {
    it(`does not take ${reply.body ?? reply.status} for absent`, async () => {
      const site = await ciscoSite({ settings: { searchDelay: "0s" } });
      site.ccp.beforeReply = () => reply;
      expect(await site.failure(site.router.find(site.ticket(), call()))).to.be.an("error");
    });
  }

  it("without credentials, alerts when a submit may double a task", async () => {
    const site = await ciscoSite({ login: false });
    const refused = site.ticket();
    await site.ccp.stop();
    await site.failure(site.router.submit(refused, call()));
    await site.ccp.start();
    await site.submit({ ...refused, maybeSubmittedAt: site.clock.now() });
    expect(site.alerts()).to.deep.equal([]);
    await site.submit(await submitUnanswered(site));
    expect(site.alerts()).to.deep.equal(["cisco-maybe-doubled"]);
  });
});
