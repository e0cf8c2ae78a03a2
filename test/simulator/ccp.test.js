import { expect } from "chai";
import { startCcpSimulator } from "../../src/simulator/ccp.ts";
import { afterTest } from "../support/cleanup.js";
import { fakeClock } from "../support/fake-clock.js";

async function simulator(options) {
  const clock = fakeClock();
  const ccp = await startCcpSimulator({ clock, ...options });
  afterTest(() => ccp.close());
  const post = (inside = "<name>n</name><title>t</title><scriptSelector>Email</scriptSelector>") =>
    fetch(ccp.feedUrl, { method: "POST", body: `<Task>${inside}</Task>` });
  const create = async (inside) => (await post(inside)).headers.get("location");
  const administer = (path, password = ccp.password) =>
    fetch(`${ccp.url}/ccp-webapp/ccp/${path}`, {
      headers: { authorization: `Basic ${btoa(`${ccp.username}:${password}`)}` },
    });
  return { ccp, clock, post, create, administer };
}

const read = async (url) => (await fetch(url)).text();
const withVariable = (name, value, selector = "Email") =>
  `<name>n</name><title>t</title><scriptSelector>${selector}</scriptSelector>` +
  `<variables><variable><name>${name}</name><value>${value}</value></variable></variables>`;

describe("the CCP simulator", () => {
  it("creates a task on a GET of the feed", async () => {
    const { ccp } = await simulator();
    expect((await fetch(ccp.feedUrl)).status).to.equal(201);
    expect(ccp.contacts.all.size).to.equal(1);
  });

  it("answers a bad request with 400, but shows what CCE refuses only in a poll", async () => {
    const { ccp, post, create } = await simulator({ selectors: ["Email"], eccVariables: [] });
    expect(await (await post("<title>t</title>")).text()).to.include("<errorData>name</errorData>");
    expect((await post("<title>")).status).to.equal(400);
    expect(await read(await create(withVariable("cv_1", "x", "Other")))).to.include("INVALID_SCRIPT_SELECTOR");
    expect(await read(await create(withVariable("cv_1", "😀")))).to.include("INVALID_NEW_TASK_MESSAGE");
    expect(await read(await create(withVariable("cv_1", "x".repeat(41))))).to.include("INVALID_NEW_TASK_MESSAGE");
    expect(await read(await create(withVariable("user_unknown", "😀")))).to.include("UNREAD");
    expect(ccp.titled("t").at(-1).variables).to.deep.equal({});
  });

  it("discards the sixth task in a second, and refuses requests past the hour's budget", async () => {
    const { ccp, clock, post } = await simulator({ requestsPerHour: 6 });
    for (let n = 0; n < 6; n++) await post();
    expect(ccp.contacts.waiting.size).to.equal(5);
    expect(ccp.titled("t")[5].reason).to.equal("NOTIFICATION_RATE_LIMITED");
    expect((await post()).status).to.equal(503);
    await clock.advance(3_600_000);
    expect((await post()).status).to.equal(201);
  });

  it("lets a URL lapse while the task lives on", async () => {
    const { ccp, clock, create, administer } = await simulator();
    const url = await create();
    await clock.advance(299_000);
    expect((await fetch(url)).status).to.equal(200);
    await clock.advance(300_000);
    expect([(await fetch(url)).status, (await fetch(url, { method: "DELETE" })).status]).to.deep.equal([404, 404]);
    expect(await (await administer(`socialcontact/${ccp.titled("t")[0].id}`)).text()).to.include("<status>queued");
  });

  it("locks the administrator out after five failed logins", async () => {
    const { clock, administer } = await simulator();
    for (let n = 0; n < 5; n++) await administer("search/contacts", "wrong");
    expect((await administer("search/contacts")).status).to.equal(401);
    await clock.advance(30 * 60_000);
    expect((await administer("search/contacts")).status).to.equal(200);
  });

  it("loses a task without requeueOnRecovery in an outage", async () => {
    const { ccp, create } = await simulator();
    await create();
    await ccp.stop();
    expect(ccp.titled("t")[0].status).to.equal("discarded");
  });

  it("has automatic agents, and ends the tasks of an earlier run", async () => {
    const { clock, create, administer } = await simulator({ agents: "automatic" });
    const url = await create();
    await clock.advance(3000);
    expect(await read(url))
      .to.include("<status>HANDLED</status>")
      .and.include("<agentID>agent-1</agentID>");
    expect(await (await administer("socialcontact/AB12")).text()).to.include("<status>discarded");
  });
});
