import { expect } from "chai";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { adminCaller, basic, builtinSite, parseBuiltin, serveAdmin } from "../../support/builtin.js";
import { until } from "../../support/until.js";

const DESK = "/api/agents/agent-1";
const authorization = basic("agent-1", "one");
const config = {
  agents: [{ id: "agent-1", password: "one" }],
  queues: { Billing: {} },
  activityUrl: "https://siebel.example.org/show?id={MediaURL}",
};

async function serve() {
  const site = await builtinSite(config);
  const admin = await serveAdmin(site);
  return { site, admin, call: adminCaller(admin.url, authorization) };
}

async function follow({ url }) {
  const stop = new AbortController();
  const response = await fetch(`${url}${DESK}/events`, { headers: { authorization }, signal: stop.signal });
  const stream = { events: [], ended: false, stop: () => stop.abort() };
  const write = ({ event, data }) => void stream.events.push({ event, ...JSON.parse(data) });
  void response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write }))
    .catch(() => {})
    .then(() => (stream.ended = true));
  await until(() => stream.events.length > 0);
  return stream;
}

describe("the agents' API", () => {
  it("takes an agent through ready, accept, done, reject and transfer", async () => {
    const { site, call } = await serve();
    for (const id of ["1/?", "2", "3"]) await site.add(id);
    const { body: desk } = await call("PUT", `${DESK}/ready`, { ready: true });
    expect(desk.queues).to.eql(["Billing", "default"]);
    expect(desk.tasks[0]).to.include({ ticketId: "1/?", state: "offered", expiresInMs: 30_000, queue: "default" });
    expect(desk.tasks[0].activityUrl).to.equal("https://siebel.example.org/show?id=1%2F%3F");

    expect((await call("POST", `${DESK}/tasks/1%2F%3F/accept`)).body.tasks[0].state).to.equal("accepted");
    for (const step of ["1%2F%3F/done", "2/reject", "3/accept"]) await call("POST", `${DESK}/tasks/${step}`);
    await call("POST", `${DESK}/tasks/3/transfer`, { queue: "Billing" });
    expect(site.reports.map(({ type, reason }) => reason ?? type)).to.eql([
      "routed",
      "closed",
      "REJECT",
      "routed",
      "REROUTE",
    ]);
  });

  it("shows the administrator the agents and queues, with no password", async () => {
    const { site, admin } = await serve();
    await site.add("1", { selector: "Billing", ageMs: 5000 });
    const call = adminCaller(admin.url);
    expect((await call("GET", "/api/agents")).body).to.eql([
      {
        id: "agent-1",
        name: "agent-1",
        ready: false,
        skills: [],
        capacity: { "*": 1 },
        inConfig: true,
        offered: 0,
        accepted: 0,
        tasks: [],
      },
    ]);
    expect((await call("GET", "/api/queues")).body[0]).to.include({ name: "Billing", waiting: 1, oldestMs: 5000 });
    expect((await call("GET", "/api/agents/nobody/events")).status).to.equal(404);
  });

  it("names the cause of a refusal", async () => {
    const { call } = await serve();
    for (const body of ["{", { ready: "yes" }, undefined]) {
      const error = 'the body must be JSON such as {"ready": true}';
      expect(await call("PUT", `${DESK}/ready`, body)).to.deep.include({ status: 400, body: { error } });
    }
    expect((await call("POST", `${DESK}/tasks/1/accept`)).status).to.equal(409);
  });

  it("streams the desk at once and on each change, and repeats it in quiet times", async () => {
    const { site, admin } = await serve();
    const { events } = await follow(admin);
    expect(events[0]).to.deep.include({ event: "desk", tasks: [] });
    await site.router.setReady("agent-1", true);
    const ticket = await site.add("1", { Subject: "two\n\ndata: lines" });
    await until(() => events.at(-1).tasks[0]?.task.Subject === "two\n\ndata: lines");
    await site.clock.advance(15_000);
    await until(() => events.at(-1).tasks[0].expiresInMs === 15_000);
    await site.router.cancel(ticket);
    await until(() => events.at(-1).tasks.length === 0);
  });

  it("stops watching for a client that has gone", async () => {
    const { site, admin, call } = await serve();
    const watch = site.router.watch.bind(site.router);
    let watching = 0;
    site.router.watch = (...args) => {
      const stop = watch(...args);
      watching++;
      return () => void (watching--, stop());
    };
    await call("HEAD", `${DESK}/events`);
    const stream = await follow(admin);
    expect(watching).to.equal(1);
    stream.stop();
    await until(() => watching === 0);
  });

  it("ends the stream of an agent whose password has changed", async () => {
    const { site, admin } = await serve();
    const stream = await follow(admin);
    site.router.reconfigure(parseBuiltin({ agents: [{ id: "agent-1", password: "another" }] }));
    await until(() => stream.ended);
    expect(stream.events).to.have.length(1);
  });

  it("closes while a stream is open", async () => {
    const { admin } = await serve();
    const stream = await follow(admin);
    await admin.close();
    expect(await until(() => stream.ended)).to.equal(true);
  });
});
