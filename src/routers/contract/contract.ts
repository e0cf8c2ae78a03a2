// What the workflow relies on in a router, as checks that run in any test runner.
import assert from "node:assert/strict";
import { codeOf } from "../../base/errors.ts";
import { bareTask } from "../../task/task.ts";
import { Rig, type RouterDriver } from "./rig.ts";
import type { Ticket } from "../router.ts";

export type { RouterDriver };

/** `run` rejects if the router breaks the contract. It gives "skipped" if router or driver lacks an optional part. */
export type ContractCheck = { name: string; run: () => Promise<"passed" | "skipped"> };

type Check = (rig: Rig) => Promise<"skipped" | void>;

/** Takes a new ticket from start to end, which gives the router time to say what it should not. */
async function completeAnother(rig: Rig): Promise<void> {
  const ticket = rig.ticket();
  await rig.submit(ticket);
  await rig.complete(ticket);
}

async function submitted(rig: Rig, ticket = rig.ticket()): Promise<[Ticket, string]> {
  return [ticket, await rig.submit(ticket)];
}

const CHECKS: Record<string, Check> = {
  async "reports routed, with the agent, once an agent has accepted"(rig) {
    const [ticket] = await submitted(rig);
    assert.deepEqual(rig.outcomes(ticket), [], "nothing may be reported before an agent accepts");
    await rig.complete(ticket);
    await rig.assertGivenOnce(ticket);
  },

  async "keeps several tickets apart"(rig) {
    const held = [await submitted(rig), await submitted(rig), await submitted(rig)];
    assert.equal(new Set(held.map(([, reference]) => reference)).size, 3, "each ticket needs its own reference");
    for (const [ticket] of held) {
      assert.deepEqual(rig.outcomes(ticket), [], "another ticket's outcome was reported for this one");
      await rig.complete(ticket);
    }
  },

  async "routes a task with awkward text, and leaves the ticket as it was"(rig) {
    const Subject = `<b>&amp; "😀" ]]> Привет\r\n\u0000${"long ".repeat(2000)}`;
    const ticket = rig.ticket({ Subject, Sender: "", Key1: "pv1", Value1: Subject });
    const before = structuredClone(ticket);
    await rig.submit(ticket);
    await rig.complete(ticket);
    assert.deepEqual(ticket, before);
  },

  async "has limits above zero, if any"(rig) {
    const { perSecond = 1, inFlight = 1 } = rig.router.limits ?? {};
    assert(perSecond > 0 && inFlight >= 1, "with these limits no ticket would ever be submitted");
  },

  async "cancels a ticket that waits, and reports nothing more of it"(rig) {
    const [ticket, reference] = await submitted(rig);
    assert.equal(await rig.cancel(ticket, reference), "canceled");
    await completeAnother(rig);
    assert.deepEqual(rig.outcomes(ticket), []);
  },

  async "cancels a ticket of which only the MediaURL is left"(rig) {
    const [ticket, reference] = await submitted(rig);
    assert.equal(await rig.cancel({ ...ticket, task: bareTask(ticket.task.MediaURL) }, reference), "canceled");
  },

  async "takes a cancel again, also after a restart"(rig) {
    const [ticket, reference] = await submitted(rig);
    assert.equal(await rig.cancel(ticket, reference), "canceled");
    assert.equal(await rig.cancel(ticket, reference), "canceled");
    await rig.start();
    assert.equal(await rig.cancel(ticket, reference), "canceled");
  },

  async "says too-late to the cancel of a ticket that an agent has accepted"(rig) {
    const [ticket, reference] = await submitted(rig);
    await rig.driver.accept(ticket);
    assert.equal(await rig.cancel(ticket, reference), "too-late");
    await rig.finish(ticket);
  },

  async "routes a waiting ticket after a restart, without a second submit"(rig) {
    const held = await submitted(rig);
    await rig.start([held]);
    await rig.complete(held[0]);
    await rig.assertGivenOnce(held[0]);
  },

  async "takes a resume of a ticket that it holds already"(rig) {
    if (!rig.router.resume) return "skipped";
    const [ticket, reference] = await submitted(rig);
    await rig.router.resume(ticket, reference);
    await rig.complete(ticket);
    await completeAnother(rig);
    await rig.assertGivenOnce(ticket);
  },

  async "closes an open ticket after a restart"(rig) {
    const held = await submitted(rig);
    if (!(await rig.route(held[0])).open) return "skipped";
    await rig.start([held]);
    await rig.finish(held[0]);
  },

  async "finds a ticket whose reference was lost in a crash, or no longer holds it"(rig) {
    if (!rig.router.find) return "skipped";
    const [ticket] = await submitted(rig);
    await rig.start();
    const reference = await rig.find(ticket);
    if (reference === undefined) await rig.submit(ticket);
    else await rig.router.resume?.(ticket, reference);
    await rig.complete(ticket);
    await rig.assertGivenOnce(ticket);
  },

  async "does not find a ticket that was never submitted, though its task once was"(rig) {
    if (!rig.router.find) return "skipped";
    assert.equal(await rig.find(rig.ticket()), undefined);
    const [earlier] = await submitted(rig);
    await rig.complete(earlier);
    for (const recovered of [false, true]) {
      assert.equal(await rig.find({ ...rig.ticket(earlier.task), recovered }), undefined);
    }
  },

  async "routes a new ticket for a task that it returned"(rig) {
    if (!rig.driver.giveBack) return "skipped";
    const [first] = await submitted(rig);
    await rig.driver.giveBack(first);
    const returned = await rig.reported(first, "returned");
    assert(returned.reason, "returned needs a reason");
    const [second] = await submitted(rig, { ...rig.ticket(first.task), outcomes: [returned] });
    await rig.complete(second);
    assert.deepEqual(rig.outcomes(first), [returned]);
  },

  async "throws UNAVAILABLE in an outage, and loses no ticket to it"(rig) {
    if (!rig.driver.outage) return "skipped";
    const [ticket, reference] = await submitted(rig);
    const unavailable = (error: unknown) => codeOf(error) === "UNAVAILABLE";
    await rig.driver.outage(true);
    await assert.rejects(rig.submit(rig.ticket()), unavailable);
    await assert.rejects(rig.cancel(ticket, reference), unavailable);
    if (rig.router.find) await assert.rejects(rig.find(ticket), unavailable);
    if (rig.router.probe) await assert.rejects(rig.router.probe(rig.call), unavailable);
    await rig.driver.outage(false);
    await rig.router.probe?.(rig.call);
    await rig.complete(ticket);
    await rig.assertGivenOnce(ticket);
  },
};

/** `createDriver` is called once for each check that runs. */
export function routerContract(createDriver: () => RouterDriver | Promise<RouterDriver>): ContractCheck[] {
  return Object.entries(CHECKS).map(([name, check]) => ({
    name,
    async run() {
      const rig = new Rig(await createDriver());
      try {
        await rig.start();
        return (await check(rig)) ?? "passed";
      } finally {
        await rig.close().finally(() => rig.driver.stop?.());
      }
    },
  }));
}
