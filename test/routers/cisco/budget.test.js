import { expect } from "chai";
import { Budget } from "../../../src/routers/cisco/budget.ts";
import { fakeClock } from "../../support/fake-clock.js";
import { call, ciscoSite, MINUTE } from "./site.js";

function longestPollGap({ requests }) {
  const last = new Map();
  let longest = 0;
  for (const { method, path, at } of requests) {
    if (method !== "GET") continue;
    longest = Math.max(longest, at - (last.get(path) ?? at));
    last.set(path, at);
  }
  return longest;
}

describe("Cisco's limits", () => {
  it("are kept for an hour that starts with full savings, two thirds going to polls", async () => {
    const clock = fakeClock();
    const budget = new Budget(15_000, clock);
    await clock.advance(60 * MINUTE);
    const stop = new AbortController();
    const taken = { poll: 0, call: 0 };
    const spenders = ["poll", "poll", "call", "call"].map(async (lane) => {
      for (; !stop.signal.aborted; taken[lane] += 1) await budget.take(lane, stop.signal);
    });
    await clock.advance(60 * MINUTE);
    expect(taken.poll + taken.call).to.be.within(14_500, 15_000);
    expect(taken.poll / taken.call).to.be.closeTo(2, 0.1);
    stop.abort();
    await Promise.all(spenders);
  });

  it("are kept when submits come all at once", async () => {
    const site = await ciscoSite();
    await site.pass(MINUTE);
    await site.run(Promise.all(Array.from({ length: 40 }, () => site.router.submit(site.ticket(), call()))));
    expect(site.ccp.contacts.waiting.size).to.equal(40);
  });

  it("let no URL lapse at a full house, through steady submits and a restart @volume", async () => {
    const site = await ciscoSite({ login: false });
    const held = [];
    while (held.length < site.router.limits.inFlight) held.push(await site.submit());
    const end = site.clock.now() + 5 * MINUTE;
    while (site.clock.now() < end) site.router.release((await site.submit()).id);
    await site.restart(held.toReversed(), MINUTE);
    const busyUntil = site.clock.now() + 4 * MINUTE;
    while (site.clock.now() < busyUntil) site.router.release((await site.submit()).id);
    expect(site.alerts()).to.deep.equal([]);
    expect(longestPollGap(site.ccp)).to.be.below(5 * MINUTE);
    const { requests } = site.ccp;
    expect(requests.length / ((requests.at(-1).at - requests[0].at) / (60 * MINUTE))).to.be.below(15_000);
  });
});
