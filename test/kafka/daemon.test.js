// The real process, with a server in the broker's place that hangs up on every caller.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { afterTest } from "../support/cleanup.js";
import { evtspool, spawnEvtspool, whenRunning } from "../support/daemon.js";
import { createLedgerSite, linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { activityTopic, propertySet, structure1, structure2 } from "./samples.js";

async function brokenBroker() {
  const broker = { calls: 0 };
  const server = createServer((socket) => (broker.calls++, socket.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const brokers = `127.0.0.1:${server.address().port}`;
  return Object.assign(broker, { kafka: { brokers, topics: [activityTopic("tasks")], statusTopic: "statuses" } });
}

/** Only CommonJS is listed: of the Kafka client, that is its dependencies, such as mnemonist. */
const LIST_PACKAGES = `process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));`;

describe("Kafka in the daemon", function () {
  this.timeout(120_000);

  it("is loaded only if the config names it, and a reload says that this takes a restart", async () => {
    const { kafka } = await brokenBroker();
    const site = await createLedgerSite({ files: { "list.cjs": LIST_PACKAGES } });
    const start = () => site.start([], { env: { NODE_OPTIONS: `--require "${join(site.folder, "list.cjs")}"` } });
    async function reload(daemon, config) {
      site.configure(config);
      daemon.child.kill("SIGHUP");
      return (await until(() => daemon.log.find(({ message }) => message.includes("after a restart")))).message;
    }
    let daemon = await start();
    expect(await reload(daemon, { kafka })).to.match(/restart: kafka\.$/);
    expect((await daemon.stop()).stderr).not.to.match(/mnemonist|avsc/);

    daemon = await start();
    expect(await reload(daemon, { kafka: { ...kafka, structure: 2 } })).to.match(/restart: kafka\.structure\.$/);
    expect((await daemon.stop()).stderr).to.match(/mnemonist/);
  });

  it("calls no broker in a simulated run", async () => {
    const broker = await brokenBroker();
    const site = await createLedgerSite();
    fs.writeJsonSync(site.configFile, { kafka: broker.kafka });
    const ports = ["--port", "0", "--admin-port", "0"];
    const daemon = await whenRunning(
      spawnEvtspool(["start", site.spool, "--simulate", "--config", site.configFile, ...ports]),
    );
    await until(() => daemon.log.some(({ message }) => message.startsWith("Finished")));
    expect((await daemon.stop()).code).to.equal(0);
    expect(broker.calls).to.equal(0);
    expect(site.files().join()).not.to.include("kafka-out");
    expect((await evtspool(["send-event", site.spool], { input: propertySet() })).stderr).to.match(/simulated run/);
  });

  it("routes while no broker answers, says so, and keeps what is to be published", async () => {
    const { kafka } = await brokenBroker();
    const site = await createLedgerSite({ config: { kafka } });
    const daemon = await site.start();
    await daemon.post(sampleTask("1-A"));
    await site.untilStatus("1-A", "02");
    await until(async () =>
      /closed the connection|ECONNRESET/.test((await daemon.api("GET", "/api/status")).kafka.cause),
    );
    expect(await daemon.api("GET", "/api/status")).to.include({ healthy: false });
    expect((await daemon.stop()).code).to.equal(0);

    expect((await evtspool(["send-event", site.spool], { input: propertySet() })).stdout).to.match(/^Queued/);
    const pending = site.files().map((name) => linesOf(join(site.spool, name))[0].message);
    expect(pending.map(({ topic }) => topic)).to.deep.equal(["statuses", "statuses", "CreateContactEvent"]);
    expect(JSON.parse(pending[2].value)).to.deep.equal(structure1);
  });

  it("send-event shows a payload, and names what is wrong with its arguments", async () => {
    const { spool, folder } = await createLedgerSite({
      files: { "set.txt": Buffer.from(`\ufeff${propertySet()}`, "utf16le") },
    });
    const env = { SIEBEL_EVENT_PUBSUB_PAYLOAD_STRUCT: "2" };
    const send = (...args) => evtspool(["send-event", spool, ...args], { cwd: folder, env });
    expect(JSON.parse((await send("set.txt", "--dry-run")).stdout)).to.deep.equal(structure2);
    expect((await send("set.txt")).stderr).to.match(/is not a spool/);
    expect((await send("set.txt", "--wait")).stderr).to.match(/no Kafka to send to/);
    expect((await send("absent.txt")).stderr).to.match(/Cannot read absent.txt/);
  });
});
