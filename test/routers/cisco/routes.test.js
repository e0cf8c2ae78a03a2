import { expect } from "chai";
import { serveAdmin } from "../../support/builtin.js";
import { memoryStore, testContext } from "../../support/context.js";
import { ciscoSite, MINUTE } from "./site.js";

async function api({ router }) {
  const admin = await serveAdmin({ store: memoryStore(), router, context: testContext() });
  const tasks = `${admin.url}/api/cisco/tasks`;
  const headers = { "content-type": "application/json" };
  return {
    list: async () => (await fetch(tasks)).json(),
    post: async (path, body = {}) =>
      (await fetch(`${tasks}/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).status,
  };
}

describe("the Cisco routes of the admin API", () => {
  it("report routed at once when a desktop says so", async () => {
    const site = await ciscoSite();
    const { post, list } = await api(site);
    const ticket = await site.submit(site.ticket({ MediaURL: "1-A/B 50%" }));
    const path = `${encodeURIComponent("1-A/B 50%")}/accepted`;
    expect(await post(path)).to.equal(400);
    expect(await post("1-NONE/accepted", { agentId: "1001" })).to.equal(404);
    site.take(ticket);
    expect([await post(path, { agentId: "1001" }), await post(path, { agentId: "1001" })]).to.deep.equal([200, 200]);
    expect(site.outcomes(ticket)).to.deep.equal([{ type: "routed", agentId: "1001", open: true, by: "unknown" }]);
    expect(await list()).to.deep.equal([
      { MediaURL: "1-A/B 50%", reference: ticket.reference, state: "routed", agentId: "1001" },
    ]);
    site.ccp.contacts.finish(ticket.contact);
    await site.pass(10_000);
    expect(site.outcomes(ticket)[1]).to.deep.equal({ type: "closed" });
  });

  it("settle only the tasks that are in doubt", async () => {
    const site = await ciscoSite({ login: false });
    const lapsed = [await site.submit(), await site.submit()];
    await site.restart(lapsed, 6 * MINUTE);
    await site.submit();
    await site.pass(1000);
    const { post, list } = await api(site);
    expect((await list()).map(({ doubt }) => doubt)).to.deep.equal(["fate-unknown", "fate-unknown", undefined]);
    expect(await post("1-1/handled", { reference: "an earlier attempt's" })).to.equal(409);
    expect([await post("1-1/handled"), await post("1-2/dropped"), await post("1-3/dropped")]).to.deep.equal([
      200, 200, 409,
    ]);
    expect(lapsed.flatMap(site.outcomes).map(({ type }) => type)).to.deep.equal(["routed", "returned"]);
    expect(await post("1-2/dropped")).to.equal(404);
  });
});
