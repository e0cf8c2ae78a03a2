import { createHash } from "node:crypto";
import { join } from "node:path";
import zlib from "node:zlib";
import { expect } from "chai";
import fs from "fs-extra";
import { quietContext } from "../../src/base/context.ts";
import { connect } from "../../src/kafka/client/connect.ts";
import { kafkaSettings } from "../../src/kafka/settings.ts";
import * as sample from "../kafka/samples.js";
import { afterTest } from "../support/cleanup.js";
import { evtspool } from "../support/daemon.js";
import { ids, linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { useBroker } from "./broker.js";
import { consoleConsumer, consoleProducer, createKafkaSite, createTopic, newName, produce } from "./topics.js";
import { committedBy, endsOf, logged, readTopic, settingsFor, withAdmin, withProducer } from "./topics.js";

const { activity, activityTopic, statusFields } = sample;

describe("events on a real broker", function () {
  this.timeout(300_000);
  const broker = useBroker();

  async function recordingSite(names) {
    const topics = names.map((name) => ({ name, handler: "./handler.js" }));
    const site = await createKafkaSite(broker, { topics }, { files: { "handler.js": sample.RECORDING_HANDLER } });
    const path = join(site.folder, "seen.jsonl");
    const count = () => (fs.existsSync(path) ? fs.readFileSync(path, "utf8").split("\n").length - 1 : 0);
    const seen = (wanted) => until(() => count() >= wanted && linesOf(path), `${wanted} events`);
    return Object.assign(site, { seen });
  }

  it("gives one normal form for both structures, from Kafka's console producer", async () => {
    const topic = await createTopic(broker);
    const site = await recordingSite([topic]);
    const lines = [sample.structure1, sample.structure2].map((each) => JSON.stringify(each));
    await Promise.all([site.start(), consoleProducer(broker, topic, lines)]);
    expect((await site.seen(2)).map(({ event }) => event)).to.deep.equal([sample.normalForm, sample.normalForm]);
  });

  it("reads the gzip, snappy, lz4 and zstd batches of Java's producer, or says that zstd needs Node 22", async () => {
    const codecs = ["gzip", "snappy", "lz4", "zstd"];
    // Batches of several blocks, of which some compress well and others hardly at all.
    const noise = (id) => createHash("shake256", { outputLength: 3000 }).update(id).digest("base64");
    const notes = ids(120).map((id, index) => (index < 60 ? noise(id) : `Grüße ${id} `.repeat(300)));
    const lines = notes.map((Note) => activity("1-A", { Note }));
    const write = async (codec, index) => {
      await createTopic(broker, codec, 1);
      await consoleProducer(broker, codec, lines, ["--compression-codec", codec, "--batch-size", "400000"]);
      // The low bits of a stored batch's attributes name its codec.
      expect(broker.segmentOf(codec).readUInt16BE(21) & 7).to.equal(index + 1);
    };
    await Promise.all(codecs.map(write));
    const readable = zlib.zstdDecompressSync ? codecs : codecs.slice(0, -1);
    const site = await recordingSite(codecs);
    const daemon = await site.start();
    const seen = await site.seen(readable.length * notes.length);
    for (const codec of readable) {
      expect(seen.filter(({ topic }) => topic === codec).map(({ event }) => event.fields.Note)).to.deep.equal(notes);
    }
    if (readable === codecs) return;
    const cause = /topic zstd cannot be read: .*zstd, which needs Node 22/;
    await logged(daemon, cause);
    expect((await evtspool(["check", site.spool, "--config", site.configFile])).stdout).to.match(cause);
    expect(await committedBy(broker, site.settings, "zstd")).to.equal(0);
  });

  it("delivers nothing of two producers' aborted transactions that interleave", async () => {
    const topic = await createTopic(broker, undefined, 1);
    const transactional = (action) =>
      withProducer(broker, action, { transactionalId: newName("tx"), idempotent: true });
    const begin = async (producer, id) => {
      const transaction = await producer.beginTransaction();
      await transaction.send({ messages: [{ topic, value: activity(id) }] });
      return transaction;
    };
    const site = await recordingSite([topic]);
    await transactional((one) =>
      transactional(async (other) => {
        for (const ending of ["abort", "commit"]) {
          const [a, b] = [await begin(one, `1-A-${ending}`), await begin(other, `1-B-${ending}`)];
          await b.abort();
          await a[ending]();
        }
      }),
    );
    await site.start();
    // Four messages and four markers.
    await until(async () => (await committedBy(broker, site.settings, topic)) === 8);
    await site.untilEmpty();
    expect((await site.seen(1)).map(({ event }) => event.fields.Id)).to.deep.equal(["1-A-commit"]);
  });

  it("goes on from the offsets that Java's consumer has committed, and reads a partition that is added", async () => {
    const topic = await createTopic(broker, undefined, 1);
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)] });
    await produce(
      broker,
      topic,
      ids(3).map((id) => ({ value: activity(id) })),
    );
    await consoleConsumer(broker, topic, 2, ["--group", site.settings.consumerGroup]);
    await site.start();
    await site.untilStatus("1-T2", "02");
    await withAdmin(broker, (admin) =>
      admin.createPartitions({ topics: [{ name: topic, count: 2, assignments: null }] }),
    );
    await until(async () => (await endsOf(broker, topic).catch(() => [])).length === 2);
    await produce(broker, topic, [{ partition: 1, value: activity("1-NEW") }]);
    await site.untilStatus("1-NEW", "02");
    expect(site.submitted()).to.deep.equal(["1-T2", "1-NEW"]);
  });

  it("gives a message its key, its headers, and the broker's time where the topic wants that", async () => {
    const topic = await createTopic(broker, undefined, 1, { "message.timestamp.type": "LogAppendTime" });
    const headers = new Map(
      [
        ["via", "a"],
        ["via", "b"],
      ].map((pair) => pair.map((text) => Buffer.from(text))),
    );
    const before = Date.now();
    await produce(broker, topic, [{ key: "1-A", value: "{}", headers, timestamp: 1000n }]);
    const client = connect(kafkaSettings.parse(settingsFor(broker)), quietContext());
    afterTest(() => client.close());
    const [taken, stopped] = [[], new AbortController()];
    const take = async (messages) => (taken.push(...messages), stopped.abort());
    await client.consume([topic], { take, resuming() {}, committed() {}, blocked() {} }, stopped.signal);
    expect(taken.map(({ key, headers: got }) => [String(key), got])).to.deep.equal([["1-A", { via: "a,b" }]]);
    expect(taken[0].timestamp).to.be.at.least(before);
  });

  it("publishes idempotently to the partitions of Java's producer, past a message that is refused", async () => {
    const [ours, javas] = await Promise.all(
      [1, 2].map(() => createTopic(broker, undefined, 5, { "max.message.bytes": "20000" })),
    );
    const keys = ids(40);
    const client = connect(kafkaSettings.parse(settingsFor(broker)), quietContext());
    afterTest(() => client.close());
    const send = (key, Note = "") => client.send({ id: key, topic: ours, key, value: activity(key, { Note }) });
    const keyed = ["--reader-property", "parse.key=true"];
    await consoleProducer(
      broker,
      javas,
      keys.map((key) => `${key}\t{}`),
      keyed,
    );
    const sending = keys.map((key) => send(key));
    expect(await send("1-LARGE", "x".repeat(30_000)).catch(String)).to.match(
      /larger than the topic's max.message.bytes/,
    );
    const receipts = await Promise.all(sending);

    const places = async (topic) => (await readTopic(broker, topic)).map(({ key, partition }) => `${key} ${partition}`);
    const [sent, expected] = [await places(ours), await places(javas)];
    expect(sent).to.have.members(expected);
    const offsetOf = (place, partition) => sent.filter((each) => each.endsWith(` ${partition}`)).indexOf(place);
    expect(receipts.map(({ offset }) => Number(offset))).to.deep.equal(
      receipts.map(({ partition }, index) => offsetOf(`${keys[index]} ${partition}`, partition)),
    );
    // A stored batch's producer id, which is -1 unless the producer is idempotent.
    expect(Number(broker.segmentOf(ours).readBigInt64BE(43))).to.be.at.least(0);
  });

  it("keeps what is not JSON, skips tombstones, and goes on", async () => {
    const topic = await createTopic(broker, undefined, 1);
    const bad = [sample.withTrailingComma, sample.avro, null].map((value) => ({ key: "1-A", value }));
    await produce(broker, topic, bad);
    await produce(broker, topic, [{ value: activity("1-A") }]);
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)] });
    const daemon = await site.start();
    await site.untilStatus("1-A", "02");
    await until(async () => (await daemon.api("GET", "/api/status")).kafka.lag[0]?.messages === 0, "a lag of 0");
    await daemon.stop();
    const [comma, avro, ...others] = site.files().map((name) => linesOf(join(site.spool, name)));
    expect(comma[0].value).to.equal(sample.withTrailingComma);
    expect(comma[1].cause).to.match(/trailing comma/);
    expect(Buffer.from(avro[0].valueBase64, "base64")).to.deep.equal(sample.avro);
    expect(avro[1].cause).to.match(/may be Avro.* kafka\.avro/);
    expect(others).to.deep.equal([]);
    expect(site.submitted()).to.deep.equal(["1-A"]);
  });

  it("completes an id-only message from Siebel, and routes the task in the group that it matches", async () => {
    const topic = await createTopic(broker);
    const config = { groups: [{ name: "sales", match: { Value1: "sales" }, scriptSelector: "Sales" }] };
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)] }, { config });
    const daemon = await site.start();
    // Siebel's snapshot would bring the task too.
    await until(() => site.siebel.calls.QueryTaskByStatus >= 2);
    site.siebel.add(sampleTask("1-A", { Value1: "sales" }));
    await produce(broker, topic, [{ value: '{"Id":"1-A","ToSubscriber":"True"}' }]);
    await site.untilStatus("1-A", "02");
    expect(site.calls("submit")).to.have.length(1);
    expect(site.calls("submit")[0]).to.include({ value: "sales", scriptSelector: "Sales" });
    expect(daemon.log.find(({ message }) => message === "Task accepted.").source).to.include(topic);
  });

  it("stops consuming before it drains, and publishes during the drain", async () => {
    const [topic, out] = await Promise.all([createTopic(broker), createTopic(broker)]);
    const handler = `
      import { existsSync } from "node:fs";
      import { setTimeout } from "node:timers/promises";
      export default async (event, { sendEvent }) => {
        while (!existsSync(new URL("go", import.meta.url))) await setTimeout(20);
        await sendEvent(${JSON.stringify(sample.propertySet(out))});
      };`;
    const given = { files: { "slow.js": handler }, config: { worker: { shutdownGrace: "2m", stepTimeout: "2m" } } };
    const site = await createKafkaSite(broker, { topics: [{ name: topic, handler: "./slow.js" }] }, given);
    const daemon = await site.start();
    await produce(broker, topic, [{ value: activity("1-A") }]);
    await until(() => site.files().some((name) => name.endsWith(".xevt")));
    const stopped = daemon.stop();
    const group = site.settings.consumerGroup;
    const members = async (admin) => (await admin.describeGroups({ groups: [group] })).get(group).members;
    await withAdmin(broker, (admin) => until(async () => (await members(admin)).size === 0));
    await produce(broker, topic, [{ value: activity("1-B") }]);
    fs.writeFileSync(join(site.folder, "go"), "");
    expect((await stopped).code).to.equal(0);
    expect(site.files()).to.deep.equal([]);
    expect(await readTopic(broker, out)).to.have.length(1);
  });

  it("publishes statuses that Kafka's console consumer reads", async () => {
    const statusTopic = await createTopic(broker);
    const site = await createKafkaSite(broker, { statusTopic });
    const daemon = await site.start([], { env: { SIEBEL_EVENT_PUBSUB_PAYLOAD_STRUCT: "2" } });
    await daemon.post(sampleTask("1-A"));
    const messages = await consoleConsumer(broker, statusTopic, 2);
    const tasks = messages.map(([, , value]) => JSON.parse(value).Task);
    expect(tasks.map((task) => task.MCA_RoutingStatus)).to.deep.equal(["01", "02"]);
    expect(tasks[1]).to.include({ MediaURL: "1-A", AgentId: "agent-1" });
    expect(messages.map((each) => each.slice(0, 2))).to.deep.equal(
      tasks.map(({ EventId }) => [`evtspool-id:${EventId}`, "1-A"]),
    );
  });

  it("sends the manual's property set, at once and through the spool, and names what the broker refuses", async () => {
    const [topic, small] = await Promise.all([createTopic(broker), createTopic(broker, undefined, 1)]);
    const site = await createKafkaSite(broker, {});
    await site.start();
    const send = (to, ...args) =>
      evtspool(["send-event", site.spool, "--config", site.configFile, ...args], { input: sample.propertySet(to) });
    const receipt = JSON.parse((await send(topic, "--wait", "--json")).stdout);
    expect(receipt.partition).to.be.oneOf([0, 1, 3]);
    expect((await send(topic)).stdout).to.match(/^Queued/);
    await site.untilEmpty();
    const sent = (await readTopic(broker, topic)).map(({ partition, key, payload }) => [partition, key, payload]);
    expect(sent).to.deep.equal(Array(2).fill([receipt.partition, "88-37WGM9", sample.structure1]));

    const [absent, narrow] = await Promise.all([send("mistyped", "--wait"), send(small, "--wait")]);
    expect([absent.code, narrow.code]).to.deep.equal([1, 1]);
    expect(absent.stderr).to.match(/mistyped: there is no such topic/);
    expect(narrow.stderr).to.match(/no partition 1/);
    expect(await withAdmin(broker, (admin) => admin.listTopics())).not.to.include("mistyped");
  });

  it("shows lag and a missing topic in check, status and the metrics, and takes the topic up later", async () => {
    const [topic, late, statusTopic] = [await createTopic(broker, undefined, 1), newName("late"), newName("late")];
    await produce(broker, topic, [{ value: activity("1-A") }, { value: activity("1-B") }]);
    const site = await createKafkaSite(broker, { topics: [activityTopic(topic)] });
    const check = () => evtspool(["check", site.spool, "--config", site.configFile]);
    expect((await check()).stdout).to.include(`has a lag of 2 on ${topic}`);

    site.configure({
      kafka: { ...site.settings, topics: [topic, late].map((name) => activityTopic(name)), statusTopic },
    });
    const daemon = await site.start();
    await site.untilStatus("1-B", "02");
    const metrics = async () => (await fetch(`${daemon.adminUrl}/metrics`)).text();
    await until(async () => (await metrics()).includes(`kafka_lag_messages{topic="${topic}",partition="0"} 0`));
    const [checked, status] = await Promise.all([check(), evtspool(["status", site.spool])]);
    expect(checked.code).not.to.equal(0);
    for (const { stdout } of [checked, status]) expect(stdout).to.include(`there is no topic ${late}`);

    await Promise.all([createTopic(broker, late), createTopic(broker, statusTopic, 1)]);
    await produce(broker, late, [{ value: activity("1-C") }]);
    await site.untilStatus("1-C", "02");
    await site.untilEmpty();
    const published = (await readTopic(broker, statusTopic)).filter(({ key }) => key === "1-A");
    expect(published.map(({ payload }) => statusFields(payload).MCA_RoutingStatus)).to.deep.equal(["01", "02"]);
  });
});
