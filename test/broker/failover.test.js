import { setTimeout } from "node:timers/promises";
import { expect } from "chai";
import { activity, activityTopic } from "../kafka/samples.js";
import { afterTest } from "../support/cleanup.js";
import { createCluster, faultsOf } from "../support/cluster.js";
import { until } from "../support/until.js";
import { startThreeBrokers, useBroker } from "./broker.js";
import { createKafkaSite, createTopic, settingsFor, withAdmin, withProducer, wronglyPublished } from "./topics.js";

const PATIENCE = 120_000;

/** A slow machine must not build up a backlog that takes minutes. */
const MOST_UNROUTED = 200;

/** Writes up to 50 tasks a second until `stop`, which gives those that Kafka has acknowledged. */
function startWriting(broker, topic, site) {
  const acknowledged = [];
  let [count, isOn] = [0, true];
  const writing = withProducer(
    broker,
    async (producer) => {
      for (; isOn; await setTimeout(100)) {
        if (count - site.submitted().length >= MOST_UNROUTED) continue;
        const tasks = Array.from({ length: 5 }, () => `1-K${count++}`);
        const messages = tasks.map((id) => ({ topic, key: id, value: activity(id) }));
        const send = () => producer.send({ messages, acks: -1 }).catch(() => producer.clearMetadata());
        await until(send, "Kafka to take messages", PATIENCE);
        acknowledged.push(...tasks);
      }
    },
    { retries: 0 },
  );
  const stop = () => ((isOn = false), writing.then(() => acknowledged));
  afterTest(() => void stop().catch(() => {}));
  return { stop };
}

const untilRouted = (site, more, from = site.submitted().length) =>
  until(() => site.submitted().length >= from + more, `${more} more tasks`, PATIENCE);

/** Each task was routed once, and its statuses were published in order. */
async function expectNoFaults(site, broker, statusTopic, tasks, files) {
  const isDone = () => tasks.every((id) => site.siebel.statusOf(id) === "02") && files().length + files().length === 0;
  await until(isDone, () => `all at 02 and an empty spool, not ${files().slice(0, 10).join(" ")}`, PATIENCE);
  expect(faultsOf(site, tasks)).to.deep.equal({ lost: [], doubled: [] });
  expect(await wronglyPublished(broker, statusTopic, tasks)).to.deep.equal([]);
}

describe("three real brokers", function () {
  this.timeout(600_000);

  it("lose and double nothing when the one that leads a partition and the group is killed under load", async () => {
    const brokers = await startThreeBrokers();
    const [topic, statusTopic] = await Promise.all([1, 2].map(() => createTopic(brokers, undefined, 6)));
    const site = await createKafkaSite(brokers, { topics: [activityTopic(topic)], statusTopic });
    const daemon = await site.start();
    const load = startWriting(brokers, topic, site);
    await untilRouted(site, 100);
    const victim = await withAdmin(brokers, async (admin) => {
      const [{ nodeId }] = await admin.findCoordinator({ keyType: 0, keys: [site.settings.consumerGroup] });
      const { topics } = await admin.metadata({ topics: [topic, statusTopic] });
      for (const { partitions } of topics.values()) expect(partitions.map(({ leader }) => leader)).to.include(nodeId);
      return brokers.nodes.get(nodeId);
    });
    await victim.stop("SIGKILL");
    await untilRouted(site, 200);
    const tasks = await load.stop();
    await expectNoFaults(site, brokers, statusTopic, tasks, site.files);
    expect(daemon.stdout).not.to.match(/has lost|made anew/);
  });
});

describe("a cluster of evtspool on a real broker", function () {
  this.timeout(600_000);
  const broker = useBroker();

  it("loses and doubles nothing when its leader hands over, is frozen past its lease, and is lost", async () => {
    const [topic, statusTopic] = await Promise.all([createTopic(broker), createTopic(broker)]);
    const kafka = settingsFor(broker, { topics: [activityTopic(topic)], statusTopic, sessionTimeout: "3s" });
    const site = await createCluster({ config: { kafka }, cluster: { lease: "4s" } });
    // A refusal that is no outage. The snapshot must not bring back a task that was lost.
    site.siebel.faults.QueryTaskByStatus = "SBL-DAT-00500: the snapshot is refused";
    const nodes = await site.startNodes(2);
    const otherThan = (node) => site.leader(nodes.filter((each) => each !== node));
    const load = startWriting(broker, topic, site);
    await untilRouted(site, 50);

    await nodes[0].json("cluster handover");
    const frozen = await otherThan(nodes[0]);
    await untilRouted(site, 50);

    frozen.daemon.child.kill("SIGSTOP");
    const lost = await otherThan(frozen);
    await untilRouted(site, 50);
    frozen.daemon.child.kill("SIGCONT");
    await site.untilCaughtUp();

    // A suspect of the last takeover that ran at this one too would rightly be parked as .crash.
    await until(
      () => [...lost.files(), ...lost.files()].every((name) => !name.includes(".retry.")),
      "no suspects",
      PATIENCE,
    );
    await untilRouted(site, 50);
    await lost.lose();
    const last = await otherThan(lost);
    await untilRouted(site, 50);
    const tasks = await load.stop();
    await expectNoFaults(site, broker, statusTopic, tasks, last.files);
  });
});
