import { expect } from "chai";
import { activity, activityTopic } from "../kafka/samples.js";
import { evtspool } from "../support/daemon.js";
import { ids } from "../support/ledger-site.js";
import { startWebhook } from "../support/mail-server.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { useBroker } from "./broker.js";
import { committedBy, createKafkaSite, createTopic, logged, produce, withAdmin, withProducer } from "./topics.js";

describe("messages that a real broker has deleted unread", function () {
  this.timeout(300_000);
  const broker = useBroker();

  /** Its daemon has read two messages, and their tasks wait for an agent. */
  async function startSite() {
    const [topic, hook] = await Promise.all([createTopic(broker, undefined, 1), startWebhook()]);
    const given = { config: { alerts: { webhook: { url: hook.url } } }, router: { manual: true } };
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)] }, given);
    const daemon = await site.start();
    const add = (tasks) =>
      produce(
        broker,
        topic,
        tasks.map((id) => ({ value: activity(id) })),
      );
    const untilCommitted = (offset) => until(async () => (await committedBy(broker, site.settings, topic)) === offset);
    const deleteBefore = (offset) =>
      withAdmin(broker, (admin) =>
        admin.deleteRecords({ topics: [{ name: topic, partitions: [{ partition: 0, offset }] }] }),
      );
    await add(["1-A", "1-B"]);
    await Promise.all([site.fileIn("1-A", "waiting"), site.fileIn("1-B", "waiting"), untilCommitted(2)]);
    const alerts = () => hook.calls.flatMap((call) => call.alerts).filter(({ kind }) => kind === "kafka-gap");
    const gap = `topic ${topic}, partition 0 has lost 6 messages unread, at offsets 2 to 7`;
    return { site, daemon, topic, add, untilCommitted, deleteBefore, alerts, gap };
  }

  it("raise an alert with their number, and Siebel is asked at once for what they said", async () => {
    const { site, daemon, topic, untilCommitted, deleteBefore, alerts, gap } = await startSite();
    await until(() => site.siebel.calls.QueryTaskByStatus >= 2);
    const lose = async (producer) => {
      // An open transaction keeps the daemon from what follows it, while the broker deletes that.
      const transaction = await producer.beginTransaction();
      const lost = [activity("1-A", { Status: "Cancelled" }), ...ids(5).map((id) => activity(id))];
      await transaction.send({ messages: lost.map((value) => ({ topic, value })) });
      site.siebel.setStatus("1-A", "03");
      site.siebel.add(sampleTask("1-T0"));
      await deleteBefore(8n);
      await transaction.commit();
    };
    await withProducer(broker, lose, { transactionalId: topic, idempotent: true });
    await until(() => alerts().length > 0);
    await Promise.all([
      site.fileIn("1-T0", "waiting"),
      until(() => site.calls("cancel").length > 0),
      untilCommitted(9),
    ]);
    expect(site.calls("cancel").map(({ task }) => task)).to.deep.equal(["1-A"]);
    expect(alerts().map(({ message }) => message)).to.deep.equal([`Kafka's ${gap}. Reading goes on from offset 8.`]);
    await until(async () => JSON.stringify((await daemon.api("GET", "/api/status")).trouble).includes(gap));
  });

  it("show in check and at the next start, also when Kafka has forgotten the group's offsets", async () => {
    const { site, daemon, topic, add, deleteBefore, alerts, gap } = await startSite();
    await daemon.stop();
    await add(ids(7));
    await deleteBefore(8n);
    const { code, stdout } = await evtspool(["check", site.spool, "--config", site.configFile]);
    expect([code === 0, stdout.includes(gap)]).to.deep.equal([false, true]);

    await withAdmin(broker, (admin) => admin.deleteGroups({ groups: [site.settings.consumerGroup] }));
    expect(await committedBy(broker, site.settings, topic)).to.equal(-1);
    await site.start();
    await site.fileIn("1-T6", "waiting");
    expect((await until(() => alerts()[0])).message).to.include(gap);
  });

  it("are suspected when the topic is made anew, which is then read from its start", async () => {
    const { site, daemon, topic, add } = await startSite();
    await daemon.stop();
    await withAdmin(broker, (admin) => admin.deleteTopics({ topics: [topic] }));
    await createTopic(broker, topic, 1);
    await add(["1-C"]);
    await logged(await site.start(), /ends at offset 1, but was read up to 2/);
    await site.fileIn("1-C", "waiting");
  });
});
