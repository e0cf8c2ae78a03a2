import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createCluster, faultsOf, startLoad } from "../support/cluster.js";
import { ADDRESS, THEIRS, tracesIn } from "../support/erasure.js";
import { writeDay } from "../support/history.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const IN_DATABASE = ["files", "history"]
  .map((table) => `select from evtspool.${table} where encode(bytes, 'escape') ilike '%quartz%'`)
  .join(" union all ");

describe("a cluster", () => {
  it("erases a customer under load, from its database, each copy, and a node that was away", async () => {
    const site = await createCluster();
    // A day that the first node uploads, in chunks that cut through its lines.
    const { name, text } = writeDay(Date.now() - 86_400_000, ids(3000, "1-OLD"));
    const old = text.replace(/(1-OLD\d*[05]",[^}]*"Sender":")customer@/g, "$1quartz@");
    fs.outputFileSync(join(site.folder, "node-1/.evtspool/history", name), old);
    const [leader, follower, away] = await site.startNodes(3);
    const load = startLoad([leader, follower]);
    await follower.daemon.post(sampleTask("1-DONE", THEIRS));
    await site.untilStatus("1-DONE", "02");
    await follower.daemon.post(sampleTask("1-OPEN", { ...THEIRS, MCA_RouteTimeStamp: "2099-01-01T00:00:00Z" }));
    await until(() => tracesIn(away.spool).length === 3, "the copies");
    await load.more(20);
    await away.daemon.stop();
    await until(async () => (await site.status()).cluster.nodes.some(({ role }) => role === "missing"));

    const { counts, left } = await follower.json("erase", "--sender", ADDRESS, "--yes");
    expect([counts, left[0].name]).to.eql([{ canceled: 1, files: 1, records: 601, left: 1 }, "node-3"]);
    expect([tracesIn(leader.spool), tracesIn(follower.spool), await site.database.query(IN_DATABASE)].flat()).to.eql(
      [],
    );
    await away.start();
    await until(() => tracesIn(away.spool).length === 0, "the copy of the node that was away");
    await load.stop();
    await site.untilDrained();
    await site.untilCaughtUp();
    const days = ({ spool }) => fs.readFileSync(join(spool, ".evtspool/history", name), "utf8");
    expect([days(follower), days(away)].map((each) => each === days(leader))).to.eql([true, true]);

    await leader.lose();
    await site.leader();
    const { events } = await away.json("show", "1-OLD5");
    expect([events[0].fields.Sender, events[0].siebelStatus, site.siebel.statusOf("1-OPEN")]).to.eql(["", "02", "03"]);
    expect(faultsOf(site, load.acknowledged)).to.eql({ lost: [], doubled: [] });
  });

  it("reports each task once through the loss of a leader that had counted some, and a handover", async () => {
    const site = await createCluster();
    const [leader, ...others] = await site.startNodes(3);
    const load = startLoad(others);
    const total = async () => (await others[0].json("report", "--from", "yesterday")).total;
    await load.more(50);
    await total();
    await load.more(50);
    await leader.lose();
    await site.leader();
    await load.more(50);
    await total();
    await others[0].json("cluster handover");
    await load.more(50);
    await load.stop();
    await site.untilDrained();
    const { received, answered } = await total();
    expect([received, answered]).to.eql(Array(2).fill(new Set(load.acknowledged).size));
  });

  it("keeps users, tokens, the team and the audit log through the loss of its leader, and takes a token on any node", async () => {
    const site = await createCluster({ config: { router: { type: "builtin" }, admin: { password: "secret" } } });
    const [leader, follower] = await site.startNodes(2);
    const { token } = await follower.json("token add", "prometheus", "--role", "viewer", "--reason", "for the graphs");
    await follower.daemon.api("PUT", "/api/agents/agent-1", { password: "a long password" });
    const get = (path, authorization) => fetch(follower.daemon.adminUrl + path, { headers: { authorization } });
    await until(async () => (await get("/metrics", `Bearer ${token}`)).ok, "the follower to know the token");
    expect((await get("/api/events", `Bearer ${token}`)).status).to.equal(403);

    await leader.lose();
    await site.leader();
    expect((await get("/api/agents/agent-1", `Basic ${btoa("agent-1:a long password")}`)).status).to.equal(200);
    const { records } = await follower.json("audit");
    expect(records.map(({ via, action, reason = "" }) => `${via} ${action} ${reason}`.trim())).to.eql([
      "command token-add for the graphs",
      "token agent-add",
      "token user-change",
    ]);
  });

  it("opens a database of schema 1 with its history", async () => {
    const site = await createCluster();
    const [first] = await site.startNodes(1);
    await first.daemon.post(sampleTask("1-A"));
    await site.untilDrained();
    await first.daemon.stop();
    for (const statement of [
      "alter table evtspool.history drop revision",
      "alter table evtspool.days drop revision, drop constraint days_name_check",
      "update evtspool.days set name = replace(name, 'history/', '')",
      "update evtspool.cluster set schema = 1",
    ])
      await site.database.query(statement);
    const second = await site.addNode().start();
    await site.leader();
    expect((await second.json("show", "1-A")).events[0].state).to.equal("done");
  });
});
