import { expect } from "chai";
import { activity, activityTopic, statusFields } from "../kafka/samples.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { useBroker } from "./broker.js";
import { createKafkaSite, createTopic, freeze, produce, readTopic } from "./topics.js";

const COUNT = 20_000;
const PATIENCE = 400_000;

/** For each task, its published statuses without immediate repeats. */
async function publishedStatuses(broker, topic) {
  const byTask = new Map();
  for (const { key, id, payload } of await readTopic(broker, topic)) {
    const known = byTask.get(key) ?? [];
    if (known.at(-1)?.id !== id) byTask.set(key, [...known, { id, status: statusFields(payload).MCA_RoutingStatus }]);
  }
  return new Map([...byTask].map(([task, all]) => [task, all.map(({ status }) => status).join()]));
}

describe("crashes and outages with a real broker", function () {
  this.timeout(900_000);
  const broker = useBroker();

  async function createSite() {
    const [topic, statusTopic] = await Promise.all([createTopic(broker), createTopic(broker)]);
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)], statusTopic });
    return { site, topic, statusTopic };
  }

  it(`loses and doubles none of ${COUNT} messages through kill -9 of the daemon and of the broker`, async () => {
    const { site, topic, statusTopic } = await createSite();
    const all = ids(COUNT);
    const messages = all.map((id) => ({ key: id, value: activity(id) }));
    const untilTaken = (count) => until(() => site.siebel.calls.QueryTaskById >= count, "progress", PATIENCE);
    await produce(broker, topic, messages.slice(0, COUNT / 2));
    let daemon = await site.start();
    await untilTaken(200);
    await daemon.kill();
    daemon = await site.start();
    await untilTaken(COUNT / 4);
    await produce(broker, topic, messages.slice(COUNT / 2));
    await broker.stop("SIGKILL");
    await until(() => daemon.log.some(({ message }) => message.startsWith("kafka is down")), "the outage", PATIENCE);
    await broker.start();
    await untilTaken(COUNT * 0.75);
    await daemon.kill();
    daemon = await site.start();

    let done = 0;
    const isDone = () => {
      while (site.siebel.statusOf(all[done]) === "02") done++;
      return done === COUNT;
    };
    await until(isDone, () => `${all[done]} at 02`, PATIENCE);
    const isEmpty = async () => (await daemon.api("GET", "/api/status")).total === 0;
    await until(isEmpty, () => `an empty spool, not ${site.files().slice(0, 5).join(" ")}`, PATIENCE);
    expect(site.submitted().sort()).to.deep.equal(all.toSorted());
    const published = await publishedStatuses(broker, statusTopic);
    expect(all.filter((id) => published.get(id) !== "01,02")).to.deep.equal([]);
  });

  it("routes on while the broker hangs, and publishes after a restart what was pending", async () => {
    const { site, statusTopic } = await createSite();
    const daemon = await site.start();
    await daemon.post(sampleTask("1-FIRST"));
    await site.untilStatus("1-FIRST", "02");
    await site.untilEmpty();
    freeze(broker);
    const all = ids(200);
    await daemon.post(all.map((id) => sampleTask(id)));
    await until(() => all.every((id) => site.siebel.statusOf(id) === "02"));
    await until(() => site.files().filter((name) => name.startsWith("kafka-out/")).length === 2 * all.length);
    expect((await daemon.stop()).code).to.equal(0);

    broker.signal("SIGCONT");
    await site.start();
    await site.untilEmpty();
    const published = await publishedStatuses(broker, statusTopic);
    expect(all.filter((id) => published.get(id) !== "01,02")).to.deep.equal([]);
  });
});
