import { expect } from "chai";
import { createCiscoRouter } from "../../../src/routers/cisco/router.ts";
import { ciscoSettings } from "../../../src/routers/cisco/settings.ts";
import { routerContract } from "../../../src/routers/contract/contract.ts";
import { startCcpSimulator } from "../../../src/simulator/ccp.ts";

const QUICK = {
  perSecond: 1000,
  requestsPerHour: 3e6,
  pollInterval: "10ms",
  noAnswerTime: "30ms",
  searchDelay: "200ms",
};

async function ciscoDriver() {
  const ccp = await startCcpSimulator({ perSecond: Infinity, indexDelay: 100 });
  const { feedUrl, username, password, contacts } = ccp;
  const contactOf = (ticket) => ccp.titled(ticket.task.MediaURL).at(-1);
  return {
    start: (host) =>
      createCiscoRouter(ciscoSettings.parse({ type: "cisco", feedUrl, username, password, ...QUICK }), host),
    accept(ticket) {
      contacts.offer(contactOf(ticket), "agent-1");
      contacts.accept(contactOf(ticket));
      return "agent-1";
    },
    finish: (ticket) => contacts.finish(contactOf(ticket)),
    giveBack: (ticket) => contacts.discard(contactOf(ticket), "NOTIFICATION_CCE_CONNECTION_LOST"),
    outage: (down) => (down ? ccp.stop() : ccp.start()),
    count: (mediaUrl) => ccp.titled(mediaUrl).length,
    stop: () => ccp.close(),
  };
}

describe("the Cisco router keeps the router contract", () => {
  for (const check of routerContract(ciscoDriver)) {
    it(check.name, async () => expect(await check.run()).to.equal("passed"));
  }
});
