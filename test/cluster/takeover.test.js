import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import fs from "fs-extra";
import { button, useBrowser } from "../support/browser.js";
import { createCluster, faultsOf, startLoad } from "../support/cluster.js";
import { inState } from "../support/ledger-site.js";
import { startWebhook } from "../support/mail-server.js";
import { startRelay } from "../support/ports.js";
import { urlOf } from "../support/postgres.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const NO_FAULTS = { lost: [], doubled: [] };
const alertsOf = (hook, kind) => hook.calls.flatMap(({ alerts }) => alerts).filter((alert) => alert.kind === kind);

async function finish(site, ...loads) {
  await Promise.all(loads.map((load) => load.stop()));
  site.siebel.callMs = 0;
  await site.untilDrained();
  expect(
    faultsOf(
      site,
      loads.flatMap(({ acknowledged }) => acknowledged),
    ),
  ).to.eql(NO_FAULTS);
}

describe("a cluster whose leader", () => {
  const open = useBrowser();

  it("is killed with its folder, under load, refuses nothing, goes on within 10 s and routes each task once", async () => {
    const hook = await startWebhook();
    const site = await createCluster({ config: { alerts: { webhook: { url: hook.url } } } });
    const [first, ...others] = await site.startNodes(3);
    const [atLeader, elsewhere] = [startLoad([first], "1-A"), startLoad(others, "1-B")];
    await atLeader.more(100);
    expect(others.flatMap((node) => node.files())).to.eql([]);
    const lostAt = Date.now();
    await first.lose();
    const { length } = site.submitted();
    await until(() => site.submitted().length > length);
    expect(Date.now() - lostAt).to.be.below(10_000);
    await elsewhere.more(100);
    await finish(site, atLeader, elsewhere);
    expect(elsewhere.refused).to.eql([]);

    await until(() => alertsOf(hook, "node-missing").length > 0);
    const second = await site.leader();
    await second.json("cluster handover");
    await until(() => alertsOf(hook, "leader-changed").length > 1);
    await first.start();
    await site.untilCaughtUp();
    expect(alertsOf(hook, "node-missing")).to.have.length(1);
    expect(alertsOf(hook, "leader-changed").map(({ message }) => message)).to.eql([
      `The node ${second.name} has taken over from node-1.`,
      `The node ${(await site.leader()).name} has taken over from ${second.name}.`,
    ]);
  });

  it("is killed with its folder keeps ages, holds, pauses, history, sign-ins and desks", async () => {
    const agents = [{ id: "agent-1", password: "secret", capacity: 1 }];
    const groups = [{ name: "sales", match: { Destination: "sales@*" } }];
    const site = await createCluster({ config: { router: { type: "builtin", agents }, groups } });
    const [first, second] = await site.startNodes(3);
    const page = await open(second.daemon.adminUrl, { signedInTo: second.daemon });
    const desk = await open(`${second.daemon.adminUrl}/agent`);
    await desk.request.post(`${second.daemon.adminUrl}/api/sign-in`, {
      data: { username: "agent-1", password: "secret" },
    });
    await desk.reload();
    await desk.getByRole("switch").click();
    for (const id of ["1-DONE", "1-TAKEN"]) {
      await second.daemon.post(sampleTask(id, { Subject: id }));
      await desk.getByRole("article").filter({ hasText: id }).getByRole("button", { name: "Accept" }).click();
      if (id === "1-DONE") await button(desk, "Done").click();
    }
    await site.untilStatus("1-TAKEN", "02");
    for (const id of ["1-HELD", "1-RENAMED", "1-NEXT"]) await second.daemon.post(sampleTask(id, { Subject: id }));
    const renamed = join(
      first.spool,
      await until(() => first.files().find((name) => name.endsWith("1-RENAMED.waiting"))),
    );
    await until(() => first.files().filter((name) => name.endsWith(".waiting")).length === 4);
    fs.renameSync(renamed, inState(renamed, "hold"));
    await second.json("hold", "1-HELD");
    await second.json("pause", "--group", "sales");
    await until(
      async () => (await site.database.query("select from evtspool.files where path like '%.hold'")).length === 2,
    );
    await until(() => first.files().filter((name) => name.endsWith(".waiting")).length === 2);
    const before = first.files();

    await first.lose();
    const leader = await site.leader();
    await until(
      () => String(leader.files()) === String(before),
      () => `${before}, not ${leader.files()}`,
    );
    expect((await second.json("status")).pauses.map(({ name }) => name)).to.eql(["sales"]);
    expect((await second.json("show", "1-DONE")).events[0]).to.include({ result: "routed", agentId: "agent-1" });
    await button(desk, "Done").click();
    await desk.getByRole("article").filter({ hasText: "1-NEXT" }).getByRole("button", { name: "Accept" }).click();
    await site.untilStatus("1-NEXT", "02");
    await button(desk, "Sign out").waitFor();
    const nodes = page.getByRole("region", { name: "Cluster" });
    await nodes.getByRole("row", { name: /node-1 Missing/ }).waitFor();
    await nodes.getByRole("row", { name: `${leader.name} Leader` }).waitFor();
  });

  it("is frozen past its lease hears nothing more from it, and gets it back as a follower", async () => {
    const site = await createCluster({ cluster: { lease: "2s" } });
    const atSiebel = await startRelay(Number(new URL(site.siebel.url).port));
    const url = site.siebel.url.replace(/:\d+/, `:${atSiebel.port}`);
    const [first, ...others] = await site.startNodes(3, (index) => (index === 0 ? { siebel: { url } } : {}));
    site.siebel.callMs = 300;
    const load = startLoad(others);
    await load.more(100);
    first.daemon.child.kill("SIGSTOP");
    await site.leader(others);
    await load.more(100);
    const sent = { siebel: atSiebel.sentBytes, router: site.callsBy(first.daemon) };
    expect(Math.min(sent.siebel, sent.router)).to.be.above(0);
    first.daemon.child.kill("SIGCONT");
    await until(async () => (await first.role()) === "follower" && first.files().length === 0);
    await site.untilCaughtUp();
    const thawed = startLoad([first], "1-T");
    await thawed.more(20);
    await finish(site, load, thawed);
    expect({ siebel: atSiebel.sentBytes, router: site.callsBy(first.daemon) }).to.eql(sent);
  });

  it("is cut off from the database, and not from Siebel, hears nothing more from it, and gets it back", async () => {
    const site = await createCluster({ cluster: { lease: "2s" } });
    const [atSiebel, atDatabase] = await Promise.all(
      [Number(new URL(site.siebel.url).port), site.database.port].map(startRelay),
    );
    const own = {
      siebel: { url: site.siebel.url.replace(/:\d+/, `:${atSiebel.port}`) },
      cluster: { url: urlOf(atDatabase.port) },
    };
    const [first, ...others] = await site.startNodes(3, (index) => (index === 0 ? own : {}));
    site.siebel.callMs = 300;
    const [atLeader, elsewhere] = [startLoad([first], "1-A"), startLoad(others, "1-B")];
    await atLeader.more(50);
    atDatabase.cut();
    await site.leader(others);
    const sent = { siebel: atSiebel.sentBytes, router: site.callsBy(first.daemon) };
    expect(await first.role()).to.equal("cut-off");
    await elsewhere.more(100);
    expect(atLeader.refused.map(({ cause }) => cause.slice(0, 3))).to.include("503");
    atDatabase.mend();
    await atLeader.more(20);
    await site.untilCaughtUp();
    expect([await first.role(), first.files()]).to.eql(["follower", []]);
    await finish(site, atLeader, elsewhere);
    expect(elsewhere.refused).to.eql([]);
    expect({ siebel: atSiebel.sentBytes, router: site.callsBy(first.daemon) }).to.eql(sent);
  });

  it("loses the lead while a router module's report is on its way keeps that node", async () => {
    const site = await createCluster({ cluster: { lease: "2s" }, router: { manual: true } });
    const relay = await startRelay(site.database.port);
    const [first] = await site.startNodes(1, () => ({ cluster: { url: urlOf(relay.port) } }));
    await first.daemon.post(sampleTask("1-A"));
    await until(() => first.files().some((name) => name.endsWith(".waiting")));
    relay.cut();
    site.answer("1-A");
    await until(() => first.files().length === 0 && first.files().length === 0);
    relay.mend();
    await site.leader();
    expect(site.siebel.statusOf("1-A")).to.equal("01");
    site.answer("1-A");
    await site.untilStatus("1-A", "02");
  });

  it("is killed by a task parks that task after two leaders, and goes on", async () => {
    const step = `export default async ({ MediaURL }) => { if (MediaURL === "1-POISON") process.kill(process.pid, "SIGKILL"); };`;
    const config = { groups: [{ name: "default", steps: ["./step.js"] }] };
    const site = await createCluster({ config, cluster: { lease: "2s" }, files: { "step.js": step } });
    const nodes = await site.startNodes(3);
    const load = startLoad(nodes);
    await load.more(50);
    await nodes[0].daemon.post(sampleTask("1-POISON")).catch(() => {});
    const last = await until(() => nodes.find((node) => node.files().some((name) => name.endsWith("1-POISON.crash"))));
    await load.more(20);
    await load.stop();
    expect(nodes.filter((node) => node.isRunning())).to.eql([last]);
    await until(
      () => last.files().length === 1 && last.files().length === 1,
      () => last.files().join(" "),
    );
    await until(() => faultsOf(site, load.acknowledged).lost.length === 0);
    expect(faultsOf(site, load.acknowledged)).to.eql(NO_FAULTS);
  });

  it("stops, or is asked to hand over, passes the lead on at once and refuses nothing", async () => {
    // No lease could run out within this test.
    const site = await createCluster({ cluster: { lease: "10m" } });
    const [first, second, third] = await site.startNodes(3);
    const load = startLoad([first, second]);
    await load.more(50);
    expect(await second.json("cluster handover", "--to", "node-3")).to.eql({ from: "node-1", to: "node-3" });
    expect(await third.role()).to.equal("leader");
    await load.more(50);
    expect((await third.daemon.stop()).code).to.equal(0);
    await site.leader();
    await load.more(50);
    await finish(site, load);
    expect(load.refused).to.eql([]);
    expect(
      site.nodes.flatMap(({ daemon }) => daemon.log).filter(({ message }) => message.includes("caused crash")),
    ).to.eql([]);
  });

  it("loses its folder while it runs ends, and deletes nothing from the cluster", async () => {
    const site = await createCluster({ router: { manual: true } });
    const [first, second] = await site.startNodes(2);
    await first.daemon.post(["1-A", "1-B"].map((id) => sampleTask(id)));
    await until(() => first.files().filter((name) => name.endsWith(".waiting")).length === 2);
    fs.renameSync(first.spool, `${first.spool}.unmounted`);
    expect((await first.daemon.exited).stderr).to.include("deleted or unmounted");
    await site.leader();
    await setTimeout(500);
    expect(second.files()).to.have.length(2);
  });
});
