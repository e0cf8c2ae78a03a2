import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { createCluster, startLoad } from "../support/cluster.js";
import { evtspool, projectRoot, spawnEvtspool, spoolFiles, whenRunning } from "../support/daemon.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const FORMAT_1 = join(projectRoot, "test/fixtures/format-1");
const DAY = ".evtspool/history/2026-12-31.jsonl";
const stems = (files) => files.map((name) => name.slice(0, name.indexOf(".")));

describe("a spool that joins a cluster", () => {
  it("brings all that it holds in format 1, and leaves again with it", async () => {
    const site = await createCluster({ config: { spool: { keepHistory: "36500d" } } });
    const [first, second] = [site.addNode(), site.addNode()];
    fs.copySync(FORMAT_1, first.spool);
    await first.json("pause");
    const tasks = stems(first.files()).map((name) => name.split("_")[1]);
    for (const id of tasks) site.siebel.add(sampleTask(id), "01");
    site.configure({ spool: { keepHistory: "36500d" }, router: { type: "builtin" } });
    for (const node of site.nodes) node.configure({});
    await first.start();
    await site.leader();
    await second.start();
    await site.untilCaughtUp();
    await first.lose();
    await site.leader();

    function expectWhole() {
      expect(stems(second.files())).to.eql(stems(spoolFiles(FORMAT_1)));
      for (const [index, name] of spoolFiles(FORMAT_1).entries()) {
        const [was, is] = [join(FORMAT_1, name), join(second.spool, second.files()[index])].map((path) =>
          fs.readFileSync(path, "utf8"),
        );
        expect(is.slice(0, was.length), name).to.equal(was);
      }
      expect(fs.readFileSync(join(second.spool, DAY))).to.eql(fs.readFileSync(join(FORMAT_1, DAY)));
    }
    await until(() => !second.files().some((name) => name.endsWith("xevt")));
    expectWhole();
    await second.daemon.stop();
    expect(second.files()).to.eql([]);
    expect((await evtspool(["resume", second.spool])).stderr).to.include("belongs to a cluster");

    const alone = (...args) => spawnEvtspool(["start", second.spool, "--config", site.configFile, ...args]);
    expect((await alone().exited).stderr).to.include("--leave-cluster");
    await (await whenRunning(alone("--leave-cluster"))).stop();
    expectWhole();
    site.configure({ spool: { keepHistory: "36500d" } });
    await whenRunning(alone());
    expect((await second.json("resume")).changed).to.equal(true);
    await site.untilStatus("1-EVT", "02");
    expect((await second.json("show", "1-DONE")).events[0]).to.include({ result: "routed" });
  });

  it("leaves with every task that its node acknowledged until it stopped", async () => {
    const site = await createCluster({ router: { manual: true } });
    const [leader, follower] = await site.startNodes(2);
    const load = startLoad([leader, leader, leader, follower, follower, follower]);
    await load.more(100);
    await follower.daemon.stop();
    await leader.daemon.stop();
    await load.stop();
    await whenRunning(spawnEvtspool(["start", leader.spool, "--config", site.configFile, "--leave-cluster"]));
    await until(() => leader.files().every((name) => name.endsWith(".waiting")));
    expect(stems(leader.files()).map((name) => name.split("_")[1])).to.include.members(load.acknowledged);
  });

  it("is refused at its start, and not at a takeover, if its router module does not load", async () => {
    const site = await createCluster({ files: { "broken.js": "export default function( {" } });
    await site.startNodes(1);
    const { code, stderr } = await site.addNode({ router: { module: "broken.js" } }).spawn().exited;
    expect([code, stderr]).to.match(/^1,Cannot load the router module/);
  });

  it("is refused, and left as it was, if it has events and so has the cluster", async () => {
    const site = await createCluster({ router: { manual: true } });
    const [first] = await site.startNodes(1);
    await first.daemon.post(sampleTask("1-A"));
    const late = site.addNode();
    fs.copySync(FORMAT_1, late.spool);
    expect((await late.spawn().exited).stderr).to.include("has 11 events of its own");
    expect(late.files()).to.eql(spoolFiles(FORMAT_1));
    expect((await late.json("hold", "1-EVT")).counts.changed).to.equal(1);
    expect(await first.role()).to.equal("leader");
  });

  it("is taken by a cluster that runs and has no events, whose history stays", async () => {
    const site = await createCluster({ config: { spool: { keepHistory: "36500d" } }, cluster: { lease: "2s" } });
    const [first] = await site.startNodes(2);
    await first.daemon.post(sampleTask("1-EARLY"));
    await site.untilStatus("1-EARLY", "02");
    await until(async () => (await site.database.query("select from evtspool.files where path <> name")).length === 0);
    const late = site.addNode();
    fs.copySync(FORMAT_1, late.spool);
    site.siebel.add(sampleTask("1-EVT"));
    await late.start();
    await site.untilStatus("1-EVT", "02");
    for (const id of ["1-EARLY", "1-DONE"]) expect((await first.json("show", id)).events, id).to.have.length(1);
  });

  it("is refused by another cluster, and under the name of a node that runs", async () => {
    const site = await createCluster({ cluster: { lease: "2s" } });
    const [, second] = await site.startNodes(2);
    expect((await site.addNode({ cluster: { name: "node-1" } }).spawn().exited).stderr).to.include(
      "Another node runs as node-1",
    );
    await second.daemon.stop();
    second.configure({ cluster: { schema: "other" } });
    expect((await second.spawn().exited).stderr).to.include("belongs to another cluster");
  });
});
