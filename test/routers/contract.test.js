import { expect } from "chai";
import { routerContract } from "../../src/routers/contract/contract.ts";

/** The least that a router can be: no resume, find or ready, and its queue outlives it. */
function plainDriver(change = () => ({})) {
  const queue = new Map();
  let host;
  const router = {
    async submit({ id }) {
      queue.set(id, "waiting");
      return id;
    },
    cancel: async (_ticket, reference) => (queue.get(reference) === "accepted" ? "too-late" : "canceled"),
  };
  return {
    patience: 100,
    start(newHost) {
      host = newHost;
      return { ...router, ...change(router, newHost) };
    },
    async accept({ id }) {
      queue.set(id, "accepted");
      await host.report(id, { type: "routed", agentId: "agent-1" });
      return "agent-1";
    },
  };
}

async function results(change) {
  const checks = routerContract(() => plainDriver(change));
  return Promise.all(checks.map(({ name, run }) => run().catch(() => `failed: ${name}`)));
}

describe("the router contract", () => {
  it("passes a router that has only submit and cancel", async () => {
    expect(new Set(await results())).to.deep.equal(new Set(["passed", "skipped"]));
  });

  for (const [fault, check, change] of [
    ["cancels what an agent has", "says too-late", () => ({ cancel: async () => "canceled" })],
    ["gives one reference for all", "keeps several", () => ({ submit: async () => "same" })],
    ["finds what it never had", "does not find", () => ({ find: async () => "ghost" })],
    ["has no room", "has limits", () => ({ limits: { inFlight: 0 } })],
    [
      "changes the ticket",
      "awkward text",
      (router) => ({ submit: (ticket) => router.submit(Object.assign(ticket, { recovered: true })) }),
    ],
    [
      "reports a canceled ticket",
      "reports nothing more",
      (_router, host) => ({ cancel: ({ id }) => host.report(id, { type: "closed" }).then(() => "canceled") }),
    ],
  ]) {
    it(`fails a router that ${String(fault)}`, async () => {
      expect((await results(change)).join("\n")).to.match(new RegExp(`^failed: .*${String(check)}`, "m"));
    });
  }
});
