import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { testCertificates } from "../support/certificates.js";
import { createCluster, faultsOf, startLoad } from "../support/cluster.js";
import { evtspool, projectRoot, spoolFiles } from "../support/daemon.js";
import { startWebhook } from "../support/mail-server.js";
import { freePort, startRelay } from "../support/ports.js";
import { PASSWORD, startPostgres, urlOf } from "../support/postgres.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const checked = async (node) =>
  (await node.json("check", "--config", node.configFile)).checks.find(({ name }) => name === "database");

describe("a cluster's database", () => {
  it("fails over to its synchronous standby under load, and nothing acknowledged is lost", async () => {
    const primary = await startPostgres();
    const standby = await primary.addSynchronousStandby();
    const site = await createCluster({ database: primary, cluster: { url: urlOf(primary.port, standby.port) } });
    const nodes = await site.startNodes(3);
    expect(await checked(nodes[0])).to.include({ result: "ok" });
    const load = startLoad(nodes);
    await load.more(200);
    await primary.kill();
    site.database = standby;
    await standby.promote();
    await load.more(200);
    await load.stop();
    await site.untilDrained();
    expect(faultsOf(site, load.acknowledged)).to.eql({ lost: [], doubled: [] });
  });

  for (const fault of ["is down", "hangs"]) {
    it(`${fault}: every node answers 503 and says why, one alerts, and work goes on when it is back`, async () => {
      const [database, hook] = [await startPostgres(), await startWebhook()];
      const relay = await startRelay(database.port);
      const config = { alerts: { webhook: { url: hook.url } } };
      const site = await createCluster({ database, config, cluster: { url: urlOf(relay.port), lease: "2s" } });
      const nodes = await site.startNodes(3);
      const load = startLoad(nodes);
      await load.more(100);
      await (fault === "hangs" ? relay.cut() : database.kill());
      const body = fs.readFileSync(join(projectRoot, "test/fixtures/requests/new-task.xml"));
      const replies = await Promise.all(nodes.map(({ daemon }) => daemon.soap(body)));
      expect(replies.map(({ status }) => status)).to.eql([503, 503, 503]);
      await load.stop();
      const kinds = () => hook.calls.flatMap(({ alerts }) => alerts.map(({ kind }) => kind));
      await until(() => kinds().includes("database-down"));
      for (const node of nodes) {
        const { healthy, trouble } = await node.json("status");
        expect([healthy, trouble[0].code]).to.eql([false, "database-down"]);
        expect((await fetch(`${node.daemon.adminUrl}/readyz`)).status).to.equal(503);
      }
      expect(kinds().filter((kind) => kind === "database-down")).to.have.length(1);
      // One that starts now knows of no other, and alerts too if the outage lasts.
      await nodes[2].daemon.stop();
      await nodes[2].start();

      await (fault === "hangs" ? relay.mend() : database.start());
      await site.untilCaughtUp();
      await site.untilDrained();
      expect(faultsOf(site, load.acknowledged)).to.eql({ lost: [], doubled: [] });
      await until(() => kinds().includes("recovered"));
    });
  }

  it("that cannot be used stops a start, with the cause and without the password", async () => {
    const site = await createCluster();
    const { url, port } = site.database;
    await site.database.query("create user reader password 'reads'");
    await site.database.query("create database latin owner evtspool encoding 'LATIN1' template template0");
    const wrong = {
      "encoding, LATIN1, cannot hold every mail": url.replace(/evtspool$/, "latin"),
      "password authentication failed": url.replace("s3cret", "s3cret-typo"),
      'database "other" does not exist': url.replace(/evtspool$/, "other"),
      ECONNREFUSED: urlOf(await freePort()),
      "%2F, %3F and %23": `postgres://evtspool:${PASSWORD}@127.0.0.1:${port}/evtspool`,
      "offers no TLS": `${url}?sslmode=require`,
      "Grant the user CREATE": `postgres://reader:reads@127.0.0.1:${port}/evtspool`,
    };
    for (const [cause, given] of Object.entries(wrong)) {
      const node = site.addNode({ cluster: { url: given } });
      const [started, check] = [
        await node.spawn().exited,
        await evtspool(["check", node.spool, "--config", node.configFile]),
      ];
      expect([started.code, check.code], cause).to.eql([1, 3]);
      expect(started.stderr).to.include(cause);
      expect(started.stdout + started.stderr + check.stdout + check.stderr).not.to.match(/s3cret|p@ss|p%40ss/);
    }
  });

  it("that is emptied, and then gets a new cluster, costs the nodes nothing that they hold", async () => {
    const site = await createCluster({ router: { manual: true }, cluster: { lease: "2s" } });
    const nodes = [...(await site.startNodes(3))];
    const held = (node) => [...node.files(), ...spoolFiles(join(node.spool, ".evtspool/copy"))];
    await nodes[0].daemon.post(sampleTask("1-KEPT"));
    await until(() => nodes.every((node) => held(node).length === 1));
    // With their signs of life held up, only the copies can notice.
    await site.database.query(`
      alter schema evtspool rename to lost; create schema evtspool authorization evtspool; set role evtspool;
      ${["cluster", "files", "days", "history", "inbox"].map((name) => `create table evtspool.${name} (like lost.${name} including all);`).join("")}
      insert into evtspool.cluster (schema, secret) values (1, 'new')`);
    for (const node of nodes) {
      expect((await node.daemon.exited).stderr).to.include("holds another cluster");
      expect(held(node), node.name).to.have.length(1);
    }
  });

  it("is verified under TLS, whatever sslmode asks for less", async () => {
    const { ca, server } = await testCertificates();
    const database = await startPostgres({ ssl: "on" }, { "server.crt": server.cert, "server.key": server.key });
    const site = await createCluster({ database, files: { "ca.pem": ca } });
    const unverified = await site.addNode({ cluster: { url: `${database.url}?sslmode=require` } }).spawn().exited;
    expect(unverified.stderr).to.include("check cluster.tls.ca");
    const node = await site.addNode({ cluster: { tls: { ca: "ca.pem" } } }).start();
    await node.daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "02");
    const ours = "select ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name = 'evtspool'";
    expect(new Set((await database.query(ours)).map(({ ssl }) => ssl))).to.eql(new Set([true]));
  });

  it("is checked for durable commits and a standby, and gets no schema from that", async () => {
    const site = await createCluster({ database: await startPostgres({ fsync: "off", synchronous_commit: "off" }) });
    const { result, text } = await checked(site.addNode());
    expect(result).to.equal("warning");
    for (const words of ["fsync is off", "synchronous_commit is off", "no synchronous standby"])
      expect(text).to.include(words);
    expect(await site.database.query("select from pg_namespace where nspname = 'evtspool'")).to.have.length(0);
  });

  it("may give a user just one schema, and is refused once that is newer than the node", async () => {
    const site = await createCluster({ cluster: { schema: "mail" } });
    await site.database.query("create user guest password 'g'; create schema mail authorization guest");
    const node = await site
      .addNode({ cluster: { url: `postgres://guest:g@127.0.0.1:${site.database.port}/evtspool` } })
      .start();
    await site.leader();
    await site.database.query("update mail.cluster set schema = schema + 1");
    for (const run of [await node.daemon.exited, await node.spawn().exited])
      expect([run.code, run.stderr]).to.match(/^1,The database has schema 3, .* upgrade it/);
  });
});
