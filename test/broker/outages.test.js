import { expect } from "chai";
import { quietContext } from "../../src/base/context.ts";
import { connect } from "../../src/kafka/client/connect.ts";
import { kafkaSettings } from "../../src/kafka/settings.ts";
import { activity, activityTopic } from "../kafka/samples.js";
import { afterTest } from "../support/cleanup.js";
import { ids } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { useBroker } from "./broker.js";
import { createKafkaSite, createTopic, endsOf, freeze, produce, settingsFor, wronglyPublished } from "./topics.js";

const COUNT = Number(process.env.EVTSPOOL_KAFKA_MESSAGES ?? 20_000);
const PATIENCE = 400_000;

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
    expect(await wronglyPublished(broker, statusTopic, all)).to.deep.equal([]);
  });

  it("gets no call from a leader whose fence has lapsed, even before its timer says so", async () => {
    const topic = await createTopic(broker, undefined, 1);
    let isHeld = true;
    const check = () => {
      if (!isHeld) throw new Error("the lease has lapsed");
    };
    const context = { ...quietContext(), fence: { check, signal: new AbortController().signal } };
    const client = connect(kafkaSettings.parse(settingsFor(broker)), context);
    afterTest(() => client.close());
    const send = (id) => client.send({ id, topic, value: activity(id) }).then(() => "sent", String);
    expect(await send("1-A")).to.equal("sent");

    const [commits, stopped] = [[], new AbortController()];
    afterTest(() => stopped.abort());
    const reading = {
      take: async () => void (isHeld = false),
      committed: (_topic, _partition, next) => commits.push(next),
      resuming() {},
      blocked() {},
    };
    expect(await client.consume([topic], reading, stopped.signal).catch(String)).to.match(/lease has lapsed/);
    expect(await send("1-B")).to.match(/lease has lapsed/);
    expect([commits, await endsOf(broker, topic)]).to.deep.equal([[0n], [1]]);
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
    expect(await wronglyPublished(broker, statusTopic, all)).to.deep.equal([]);
  });
});
