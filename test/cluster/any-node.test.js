import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fs from "fs-extra";
import { basic } from "../support/builtin.js";
import { afterTest } from "../support/cleanup.js";
import { createCluster, faultsOf, startLoad } from "../support/cluster.js";
import { evtspool, projectRoot } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { freePort, isOpen } from "../support/ports.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

describe("any node of a cluster", () => {
  it("keeps a NewTask and its RemoveTask in order, whichever nodes they reach", async () => {
    const site = await createCluster({ router: { manual: true } });
    const nodes = await site.startNodes(3);
    const pairs = nodes.flatMap((one) => nodes.map((other) => [one.daemon, other.daemon]));
    const [removed, sentAgain] = [ids(27, "1-R"), ids(27, "1-S")];
    await Promise.all(
      [...removed, ...sentAgain].map(async (id, index) => {
        const [one, other] = pairs[index % pairs.length];
        await one.post(sampleTask(id));
        await other.remove(id);
        if (sentAgain.includes(id)) await one.post(sampleTask(id));
      }),
    );
    const left = () => nodes[0].files().map((name) => name.split("_")[1]);
    await until(
      () => String(left().sort()) === String(sentAgain.map((id) => `${id}.waiting`).sort()),
      () => left().join(" "),
    );
    expect(removed.filter((id) => site.siebel.statusOf(id) !== "03")).to.eql([]);
    expect(await nodes[0].daemon.post(sampleTask("1-S0"))).to.include({ repeats: 1 });
  });

  it("has a task routed again whose NewTask crossed our 02, however long that then waits for a leader", async () => {
    const site = await createCluster();
    const [leader, follower] = await site.startNodes(2);
    const again = sampleTask("1-A", { Subject: "It has still not come" });
    site.siebel.beforeCommit = async ([{ MCA_RouteStatus }]) => {
      if (MCA_RouteStatus !== "02") return;
      site.siebel.beforeCommit = undefined;
      site.siebel.add(again);
      await setTimeout(700);
    };
    await leader.daemon.post(sampleTask("1-A"));
    await until(async () => (await site.database.query("select from evtspool.history")).length > 0);
    await leader.lose();
    await follower.daemon.post(again);
    await site.leader();
    await site.untilDrained();
    expect(site.submitted()).to.eql(["1-A", "1-A"]);
  });

  it("has a task routed again whose NewTask crossed a late 01, though the snapshot sees that first", async () => {
    const site = await createCluster({ config: { siebel: { timeout: "1s" } } });
    const [leader, follower] = await site.startNodes(2);
    const again = sampleTask("1-A", { Subject: "It has still not come" });
    let commitLate;
    site.siebel.beforeCommit = () => !commitLate && new Promise((resolve) => (commitLate = resolve));
    await leader.daemon.post(sampleTask("1-A"));
    await until(async () => (await site.database.query("select from evtspool.history")).length > 0);
    await leader.lose();
    delete site.siebel.faults.QueryTaskByStatus;
    site.siebel.add(again);
    await follower.daemon.post([...ids(1000).map((id) => sampleTask(id)), again]);
    commitLate();
    await site.leader();
    await site.untilDrained();
    expect(site.submitted().filter((id) => id === "1-A")).to.have.length(2);
  });

  it("takes dropped files, and the leader keeps one that it cannot read", async () => {
    const groups = [{ name: "sales", match: { Destination: "sales@*" } }];
    const site = await createCluster({ config: { groups }, router: { manual: true } });
    const [leader, follower] = await site.startNodes(2);
    const drop = (name, text, ageMs) => {
      const path = join(follower.spool, name);
      fs.writeFileSync(`${path}.tmp`, text);
      fs.utimesSync(`${path}.tmp`, new Date(), new Date(Date.now() - ageMs));
      fs.renameSync(`${path}.tmp`, path);
    };
    drop("sales/new.evt", JSON.stringify([sampleTask("1-A\u00e9")]), 0);
    drop("default/nonsense.evt", Buffer.from([0xff, 0, 0xfe]), 60_000);
    await until(() => leader.files().some((name) => /^sales\/.*_1-A%C3%A9\.waiting$/.test(name)));
    const kept = await until(() => leader.files().find((name) => name.endsWith("drop+nonsense.error")));
    expect([...fs.readFileSync(join(leader.spool, kept))]).to.eql([0xff, 0, 0xfe]);
    expect(follower.files()).to.eql([]);
  });

  it("sends a large file to the database once, however often it is renamed", async () => {
    const site = await createCluster({ cluster: { lease: "2s" } });
    const [leader, follower] = await site.startNodes(2);
    const written = async () => (await site.database.query("select pg_current_wal_lsn() - '0/0' as bytes"))[0].bytes;
    const [path, bytes, before] = [join(leader.spool, "default/large.evt"), randomBytes(4 * 2 ** 20), await written()];
    fs.writeFileSync(`${path}.tmp`, bytes);
    fs.utimesSync(`${path}.tmp`, 0, 0);
    fs.renameSync(`${path}.tmp`, path);
    const isKept = async () =>
      (await site.database.query("select from evtspool.files where path like '%.failed'")).length;
    await until(isKept);
    expect((await written()) - before).to.be.within(bytes.length, 1.5 * bytes.length);
    await leader.lose();
    await site.leader();
    expect(follower.files()).to.match(/^default\/[^,]*drop\+large\.failed$/);
    expect(fs.readFileSync(join(follower.spool, follower.files()[0])).equals(bytes)).to.equal(true);
  });

  it("asks for its own password, takes its own token, and shows the nodes in the status and the metrics", async () => {
    const site = await createCluster();
    const groups = [{ name: "sales", match: { Destination: "sales@*" } }];
    const [leader, follower] = await site.startNodes(2, (index) =>
      index ? { admin: { password: "secret" }, groups } : {},
    );
    const get = (path, authorization) =>
      fetch(follower.daemon.adminUrl + path, { headers: authorization && { authorization } });
    const { token } = fs.readJsonSync(join(follower.spool, ".evtspool/daemon.json"));
    expect((await get("/api/events")).status).to.equal(401);
    expect((await get("/api/events", `Bearer ${token}`)).status).to.equal(200);
    const metrics = await (await get("/metrics", basic("admin", "secret"))).text();
    expect(metrics)
      .to.include("evtspool_cluster_leader 0")
      .and.match(/node_up{node="node-1",version="[\d.]+"} 1/);

    const { code, stdout } = await evtspool(["status", follower.spool]);
    expect(stdout).to.match(/node-1 +leader +[\d.]+\nnode-2 +follower +[\d.]+ +up to date/);
    expect(stdout).to.match(/^Version +[\d.]+\nNode +node-1$/m);
    expect([code, stdout]).to.match(/^3,[^]*node-2 differs from the leader's in groups\./);
    follower.configure({});
    follower.daemon.child.kill("SIGHUP");
    await until(async () => !(await site.status()).trouble.some((each) => each.code === "config-differs"));

    await follower.daemon.stop();
    await until(async () => (await site.status()).trouble.some((each) => each.code === "node-missing"));
    expect((await evtspool(["cluster", "handover", leader.spool])).stderr).to.include("No other node is running");
    await leader.json("cluster forget", "node-2");
    await until(async () => (await site.status()).cluster.nodes.length === 1);
  });

  it("serves behind the HAProxy of the docs, which sends a task on when the leader dies", async () => {
    const site = await createCluster({ cluster: { lease: "2s" } });
    const nodes = await site.startNodes(3);
    const [intake, admin] = [await freePort(), await freePort()];
    const config = fs
      .readFileSync(join(projectRoot, "docs/examples/haproxy.cfg"), "utf8")
      .replace("bind :8080", `bind 127.0.0.1:${intake}`)
      .replace("bind :8081", `bind 127.0.0.1:${admin}`)
      .replace(
        /node-(\d)\.example\.org:808(\d)/g,
        (_, number, which) => new URL(nodes[number - 1].daemon[which === "0" ? "intakeUrl" : "adminUrl"]).host,
      );
    fs.writeFileSync(join(site.folder, "haproxy.cfg"), config);
    const haproxy = spawn("haproxy", ["-f", join(site.folder, "haproxy.cfg")], {
      stdio: "ignore",
      env: { PATH: `${process.env.PATH}:/usr/sbin` },
    });
    afterTest(() => void haproxy.kill());
    await until(() => isOpen(intake));
    async function post(task) {
      const reply = await fetch(`http://127.0.0.1:${intake}/tasks`, { method: "POST", body: JSON.stringify(task) });
      if (!reply.ok) throw new Error(await reply.text());
    }
    const load = startLoad(Array.from({ length: 3 }, () => ({ daemon: { post } })));
    await load.more(100);
    await nodes[0].lose();
    await load.more(100);
    const { token } = await nodes[1].json("token add", "reader", "--role", "supervisor");
    const headers = { authorization: `Bearer ${token}` };
    expect((await fetch(`http://127.0.0.1:${admin}/api/events`, { headers })).status).to.equal(200);
    await load.stop();
    await site.untilDrained();
    expect({ ...faultsOf(site, load.acknowledged), refused: load.refused }).to.eql({
      lost: [],
      doubled: [],
      refused: [],
    });
  });
});
