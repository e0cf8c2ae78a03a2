import { createBuiltinRouter } from "../../../src/routers/builtin/router.ts";
import { routerContract } from "../../../src/routers/contract/contract.ts";
import { parseBuiltin } from "../../support/builtin.js";

function createDriver() {
  const agents = ["agent-1", "agent-2"].map((id) => ({ id, capacity: 10 }));
  let router;
  const holder = (ticket) =>
    agents.find(({ id }) => router.desk(id).tasks.some(({ ticketId }) => ticketId === ticket.id)).id;
  return {
    async start(host) {
      router = await createBuiltinRouter(parseBuiltin({ agents }), host);
      for (const { id } of agents) await router.setReady(id, true);
      return router;
    },
    async accept(ticket) {
      await router.accept(holder(ticket), ticket.id);
      return holder(ticket);
    },
    finish: (ticket) => router.done(holder(ticket), ticket.id),
    giveBack: (ticket) => router.reject(holder(ticket), ticket.id),
  };
}

describe("built-in router: the router contract", () => {
  for (const check of routerContract(createDriver)) {
    it(check.name, async function () {
      if ((await check.run()) === "skipped") this.skip();
    });
  }
});
