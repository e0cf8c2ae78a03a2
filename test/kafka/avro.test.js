// test/broker/avro.test.js holds the same code to Apache Avro's own library.
import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import fs from "fs-extra";
import { BadInput } from "../../src/base/errors.ts";
import { readAvro } from "../../src/kafka/avro/read.ts";
import { bytesToSend, checkFits, writeAvro } from "../../src/kafka/avro/write.ts";
import { LARGEST_PAYLOAD } from "../../src/kafka/json.ts";
import { readObject, readPayload } from "../../src/kafka/read-payload.ts";
import { loadConfig } from "../../src/settings.ts";
import { scratchFolder } from "../support/cleanup.js";
import * as schemas from "./avro-samples.js";
import { account, contact, normalForm, structure1, structure2 } from "./samples.js";

const { accountRecord, actionWith, contactSchema, contactWith, entryFor, record, texts } = schemas;
const write = (payload, schema, more) => writeAvro(JSON.stringify(payload), entryFor(schema, more));
const read = (bytes, schema, more) => readObject(readAvro(Buffer.from(bytes), entryFor(schema, more)));
const through = (payload, schema) => read(write(payload, schema), schema);
const field = (type, more) => actionWith({ name: "X", type, ...more });

describe("Avro", () => {
  describe("gives JSON's normal form", () => {
    const flat = contactSchema.fields[0].type;
    const forms = {
      "a list of children": contactSchema,
      "one child": contactWith(accountRecord),
      "children that may be null": contactWith(["null", { type: "array", items: accountRecord }]),
      "structure 1": schemas.structure1Schema,
      "the primary record alone": flat,
      "a record's own siebelName": record("Event", [
        { name: "A", type: { ...flat, name: "B", siebelName: "Contact" } },
      ]),
    };
    for (const [name, schema] of Object.entries(forms)) {
      it(`with a schema for ${name}, from a payload in either structure`, () => {
        for (const payload of [structure1, structure2]) expect(through(payload, schema)).to.deep.equal(normalForm);
      });
    }

    it("for an id-only message", () => {
      const schema = record("Step", [
        ...texts("Id", "ToSubscriber"),
        { name: "Account", type: ["null", accountRecord] },
      ]);
      const json = { Id: "1-A", ToSubscriber: "True" };
      expect(read("\x061-A\x08True\0", schema)).to.deep.equal(readPayload(Buffer.from(JSON.stringify(json))));
    });
  });

  describe("is written by Siebel's rules", () => {
    const withAccounts = (Account) => ({ Contact: { ...contact, Account } });
    const accountsOf = (given, schema) =>
      through(withAccounts(given), schema).children.Account?.map((each) => each.fields);

    it("where a lone record becomes a list, and a longer list an empty record", () => {
      expect(accountsOf(account, contactSchema)).to.deep.equal([account]);
      expect(accountsOf([account, account], contactWith(accountRecord))).to.eql([
        { City: "", CSN: "", Location: "", Name: "" },
      ]);
      expect(accountsOf(undefined, contactWith(["null", accountRecord]))).to.equal(undefined);
    });

    it("where a field outside the schema is left out, and an absent one has its default", () => {
      const schema = actionWith(
        ...texts("Id", "Plain"),
        { name: "Preset", type: "string", default: "none" },
        { name: "Count", type: "long", default: 7 },
        { name: "Optional", type: ["null", "int"] },
        { name: "Code", type: ["int", "string"] },
      );
      const { fields } = through({ Action: { Id: "1-A", Other: "x", Optional: "", Code: "007" } }, schema);
      expect(fields).to.deep.equal({ Id: "1-A", Plain: "", Preset: "none", Count: "7", Optional: "", Code: "007" });
    });

    it("with each partition's own schema, and in JSON where there is none", () => {
      const short = contactWith("null");
      const entries = [entryFor(short, { partitions: [1] }), entryFor(contactSchema, { partitions: [0, 2] })];
      const value = JSON.stringify(structure2);
      const sent = [0, 1, 3].map((partition) => bytesToSend(entries, { topic: "out", value }, partition));
      expect(sent).to.deep.equal([write(structure2, contactSchema), write(structure2, short), Buffer.from(value)]);
      expect(sent[1].toString()).to.equal("\x1288-37WGM9\x08John\x06Doe");
    });

    const refusals = [
      [field("int"), "Doe", /at Action\.X: the value is no valid int/],
      [field("int"), "2147483648", /no valid int/],
      [field("long"), "9223372036854775808", /no valid long/],
      [field("double"), "1,5", /no valid double/],
      [field({ type: "enum", name: "E", symbols: ["A"] }), "Doe", /no valid enum/],
      [field(["null", "boolean"]), "Doe", /none of the union's types/],
      [field("int"), undefined, /no value, and the schema no default/],
      [field(accountRecord), "Doe", /text where a record belongs/],
      [contactSchema, "Doe", /none of its fields is in its schema/],
    ];
    for (const [schema, X, cause] of refusals) {
      it(`and ${X} is refused with ${cause.source}`, () => {
        const checking = () =>
          checkFits([entryFor(schema)], { topic: "out", value: JSON.stringify({ Action: { X } }) });
        expect(checking).to.throw(BadInput, cause).with.property("message").that.does.not.include("Doe");
      });
    }
  });

  describe("that does not fit", () => {
    const good = write(structure2, contactSchema);
    const single = { framing: "single-object" };
    const HUGE = [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    const list = (items) => field({ type: "array", items });
    const chain = record("Link", [{ name: "Next", type: ["null", "Link"] }]);
    const refusals = [
      [good.subarray(0, 18), contactSchema, /at Person\.Last_Name: it is cut short/],
      [[...good, 0], contactSchema, /goes on after the last field/],
      [JSON.stringify(structure2), contactSchema, /looks like JSON/],
      [write(structure2, contactSchema, single), contactSchema, /looks like framing: single-object/],
      [[0, 0, 0, 0, 7, ...good], contactSchema, /looks like framing: registry/],
      [good, contactSchema, /lacks the mark/, single],
      [write(structure2, contactWith("null"), single), contactSchema, /fingerprint is that of another/, single],
      [good, contactSchema, /lacks the prefix/, { framing: "registry" }],
      [[0, 0, 0, 0, 7, ...good], contactSchema, /schema 7, and schemaId is 8/, { framing: "registry", schemaId: 8 }],
      [[4, 0xc3, 0x28], field("string"), /not UTF-8/],
      [[1], field("string"), /wrong length/],
      [HUGE, field("string"), /wrong length/],
      [HUGE, list("string"), /cut short/],
      [HUGE, list("null"), /more than 200000 values/],
      [HUGE, list(record("Empty", [])), /more than 200000 values/],
      [HUGE, field("int"), /over 32 bits/],
      [[...Buffer.alloc(1000, 0xff), 1], field("long"), /over 64 bits/],
      [[2], field("boolean"), /neither 0 nor 1/],
      [[4], field(["null", "string"]), /branch of a union/],
      [Buffer.alloc(100_000, 2), chain, /nested deeper than 32/],
      [Buffer.alloc(LARGEST_PAYLOAD + 1), chain, /larger than 4 MiB/],
    ];
    for (const [index, [bytes, schema, cause, more]] of refusals.entries()) {
      it(`is refused in case ${index + 1} with ${cause.source}, and is not quoted`, () => {
        expect(() => read(bytes, schema, more))
          .to.throw(BadInput, cause)
          .with.property("message")
          .that.does.not.match(/Doe|John/);
      });
    }

    it("is read or refused, whatever its bytes", () => {
      const kinds = ["null", "boolean", "int", "long", "float", "double", "bytes", "string", "Action"];
      const named = [
        { type: "enum", name: "E", symbols: ["A"] },
        { type: "fixed", name: "F", size: 3 },
      ];
      const schema = list([...kinds, ...named, { type: "map", values: "string" }]);
      const bytes = fc.array(fc.oneof(fc.nat(24), fc.nat(255)), { maxLength: 40 });
      const holds = (given) => {
        try {
          expect(readAvro(Buffer.from(given), entryFor(schema))).to.have.keys("Action");
        } catch (error) {
          if (!(error instanceof BadInput)) throw error;
        }
      };
      fc.assert(fc.property(bytes, holds), { seed: 1, numRuns: 2000 });
    });

    it("on a topic with no schema names the setting, even if its bytes are all letters", () => {
      for (const bytes of [
        good,
        write(structure2, contactSchema, single),
        [0, 0, 0, 0, 7, ...good],
        `B${"x".repeat(33)}`,
        [0xff],
      ])
        expect(() => readPayload(Buffer.from(bytes))).to.throw(BadInput, /may be Avro.* kafka\.avro/);
    });
  });

  describe("in the config", () => {
    function load(content, entries = [{}], more) {
      const file = join(scratchFolder(), "evtspool.yaml");
      fs.writeFileSync(join(file, "../out.avsc"), content);
      const avro = entries.map((each) => ({ topic: "out", schema: "./out.avsc", ...each }));
      fs.writeJsonSync(file, { kafka: { brokers: "127.0.0.1:9092", avro, ...more } });
      return loadConfig(file);
    }
    const text = JSON.stringify(contactSchema, null, 2);

    it("takes a schema as Windows saves it, and is bare by default", async () => {
      const { kafka } = await load(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
      expect(writeAvro(JSON.stringify(structure2), kafka.avro[0])).to.deep.equal(write(structure2, contactSchema));
    });

    it("takes comments, as Java does, and a name with a no-break space", async () => {
      const pasted = text.replace("First Name", "First\u00a0Name").replace("Not in", "http://example.org/* in");
      const { kafka } = await load(`// Contacts\n/* from\n"Siebel" */${pasted}`);
      expect(writeAvro(JSON.stringify(structure2), kafka.avro[0])).to.deep.equal(write(structure2, contactSchema));
    });

    const refusals = [
      [[text.replace('"string"', '"text"')], /kafka\.avro.*schema.*undefined type name: .*text/],
      [[text.replace('"ContactEvent",', '"ContactEvent"')], /not JSON: line 4/],
      [[text.replace("First_Name", "First Name")], /invalid field name: First Name/],
      [[text.replace('"Last Name"', '"First Name"')], /two fields of .* stand for First Name/],
      [['"string"'], /must be a "record"/],
      [[text, [{ schema: "./absent.avsc" }]], /cannot read the file/],
      [[text, [{ partitions: [0, 1] }, { partitions: [1] }]], /partition 1 of out has two schemas/],
      [[text, [{ schemaId: 7 }]], /goes with framing: registry/],
      [[text, [{ framing: "registry" }], { statusTopic: "out" }], /set schemaId/],
    ];
    for (const [given, cause] of refusals) {
      it(`refuses with ${cause.source}`, async () => expect(await load(...given).catch(String)).to.match(cause));
    }
  });
});
