import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "chai";
import { parse } from "lossless-json";
import { readAvro } from "../../src/kafka/avro/read.ts";
import { writeAvro } from "../../src/kafka/avro/write.ts";
import {
  actionWith,
  contactSchema,
  entryFor,
  record,
  statusSchema,
  structure1Schema,
  texts,
} from "../kafka/avro-samples.js";
import { account, normalForm, propertySet, RECORDING_HANDLER } from "../kafka/samples.js";
import { evtspool } from "../support/daemon.js";
import { linesOf } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { useBroker } from "./broker.js";
import { runJava } from "./java.js";
import { committedBy, createKafkaSite, createTopic, logged, produce, readTopic } from "./topics.js";

const PEER = fileURLToPath(new URL("AvroPeer.java", import.meta.url));
/** As in AvroPeer.java. */
const SCHEMA_ID = 258;

/** Each request is [verb, framing, schema, data]. Gives bytes for "write", and Avro's JSON as bytes for "read". */
async function askJava(requests) {
  const lines = requests.map(([verb, framing, schema, data]) =>
    [verb, framing, JSON.stringify(schema), data.toString(verb === "read" ? "base64" : "utf8")].join("\t"),
  );
  const output = await runJava([PEER], lines.join("\n"));
  return output.match(/^= .*/gm).map((line) => Buffer.from(line.slice(2), "base64"));
}

describe("Avro with Apache Avro's Java library", function () {
  this.timeout(300_000);
  const broker = useBroker();

  it("has the same values of every type, both ways and in each framing", async () => {
    const types = {
      Text: "string",
      Int: "int",
      Long: "long",
      Time: { type: "long", logicalType: "timestamp-millis" },
      Float: "float",
      Double: "double",
      Flag: "boolean",
      Bytes: "bytes",
      Fixed: { type: "fixed", name: "Pair", namespace: "org.example", size: 2 },
      State: { type: "enum", name: "State", symbols: ["Open", "Done"] },
      Again: "State",
      Maybe: ["null", "long"],
      Lines: { type: "array", items: record("Line", texts("Line Id")) },
      More: { type: "map", values: "string" },
    };
    const schema = actionWith(...Object.entries(types).map(([name, type]) => ({ name, type })));
    const inJava = `{"Action":{"Text":"Grüße 🙂","Int":-2147483648,"Long":9223372036854775807,"Time":1767225600000,
      "Float":0.1,"Double":-1.5,"Flag":true,"Bytes":"abc","Fixed":"ab","State":"Done","Again":"Open",
      "Maybe":{"long":-9007199254740993},"Lines":[{"Line_Id":"1"},{"Line_Id":"2"}],"More":{"a":"b"}}}`.replace(
      /\n */g,
      "",
    );
    const withDigits = (json) => parse(String(json), null, String);
    const differences = { Flag: "true", Bytes: "YWJj", Fixed: "YWI=", Maybe: "-9007199254740993" };
    const Lines = [{ "Line Id": "1" }, { "Line Id": "2" }];
    const ours = { Action: { ...withDigits(inJava).Action, ...differences, Lines } };

    const entries = [
      { framing: "bare" },
      { framing: "single-object" },
      { framing: "registry", schemaId: SCHEMA_ID },
    ].map((each) => entryFor(schema, each));
    const answers = await askJava([
      ...entries.map(({ framing }) => ["write", framing, schema, inJava]),
      ...entries.map((each) => ["read", each.framing, schema, writeAvro(JSON.stringify(ours), each)]),
    ]);
    expect(entries.map((each, index) => readAvro(answers[index], each))).to.deep.equal(Array(3).fill(ours));
    // Java widens a float before it prints it.
    const asRead = (json) => ({ ...withDigits(json).Action, Float: Math.fround(withDigits(json).Action.Float) });
    expect(answers.slice(3).map(asRead)).to.deep.equal(Array(3).fill(asRead(inJava)));
  });

  it("goes through the daemon both ways, with a schema for each partition, past bytes that do not fit", async () => {
    const [topic, out, statusTopic] = await Promise.all(
      [2, 4, 1].map((count) => createTopic(broker, undefined, count)),
    );
    const avro = [
      { topic, schema: "contact.avsc" },
      { topic, schema: "old.avsc", partitions: [1], framing: "single-object" },
      { topic: out, schema: "contact.avsc", partitions: [0, 1, 3], framing: "single-object" },
      { topic: statusTopic, schema: "status.avsc", framing: "registry", schemaId: SCHEMA_ID },
    ];
    const schemas = { "contact.avsc": contactSchema, "old.avsc": structure1Schema, "status.avsc": statusSchema };
    const files = Object.fromEntries(Object.entries(schemas).map(([name, each]) => [name, JSON.stringify(each)]));
    const kafka = { topics: [{ name: topic, handler: "./handler.js" }], statusTopic, avro };
    const site = await createKafkaSite(broker, kafka, { files: { ...files, "handler.js": RECORDING_HANDLER } });
    const own = { Contact_Id: "88-37WGM9", First_Name: "John", Last_Name: "Doe" };
    const inStructure2 = { Person: { ...own, Account: [account] } };
    const inStructure1 = {
      Contact: { Fields: own, BusinessCompName: "Contact" },
      Account: { Field_List: { Fields: account }, BusinessCompName: "Account" },
      BusinessObjName: "Contact",
    };
    const [daemon, [bare, single]] = await Promise.all([
      site.start(),
      askJava([
        ["write", "bare", contactSchema, JSON.stringify(inStructure2)],
        ["write", "single-object", structure1Schema, JSON.stringify(inStructure1)],
      ]),
    ]);
    const cut = bare.subarray(0, 18);
    await produce(broker, topic, [
      { partition: 0, value: cut },
      { partition: 0, value: bare },
      { partition: 1, value: single },
    ]);
    await daemon.post(sampleTask("1-A"));
    const run = (command, input) => evtspool([command, site.spool, "--config", site.configFile], { input });
    const [queued, checked] = await Promise.all([run("send-event", propertySet(out)), run("check")]);
    expect(queued.stdout).to.match(/^Queued/);
    expect(checked.stdout).to.include("4 Avro schemas read");
    await Promise.all([site.untilStatus("1-A", "02"), logged(daemon, /\.error/)]);
    await until(async () => (await committedBy(broker, site.settings, topic, 1)) === 1);
    await until(() => site.files().length === 1 && site.files()[0].endsWith(".error"));
    await daemon.stop();

    expect(linesOf(join(site.folder, "seen.jsonl")).map(({ event }) => event)).to.deep.equal([normalForm, normalForm]);
    const [header, error] = linesOf(join(site.spool, site.files()[0]));
    expect(header.valueBase64).to.equal(cut.toString("base64"));
    expect(error.cause).to.match(/does not fit its schema in kafka\.avro at Person\.Last_Name: it is cut short/);
    expect(daemon.stdout).not.to.include("John");
    const sent = await askJava([
      ...(await readTopic(broker, out)).map(({ value }) => ["read", "single-object", contactSchema, value]),
      ...(await readTopic(broker, statusTopic)).map(({ value }) => ["read", "registry", statusSchema, value]),
    ]);
    const statuses = ["01", "02"].map((MCA_RoutingStatus) => ({ Task: { MediaURL: "1-A", MCA_RoutingStatus } }));
    expect(sent.map((json) => JSON.parse(json))).to.deep.equal([inStructure2, ...statuses]);
  });
});
