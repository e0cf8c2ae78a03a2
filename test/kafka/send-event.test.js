import { expect } from "chai";
import fc from "fast-check";
import { BadInput } from "../../src/base/errors.ts";
import { readPayload } from "../../src/kafka/read-payload.ts";
import { toMessage } from "../../src/kafka/send-event.ts";
import { layoutOf } from "../../src/kafka/write-payload.ts";
import { account, contact, propertySet, structure1, structure2 } from "./samples.js";

const payloadOf = (set, structure, single = false) => JSON.parse(toMessage(set, { structure, single }).value);
const component = (BusinessCompName, records) => ({
  properties: { BusinessCompName },
  children: records.map((properties) => ({ properties })),
});
const setOf = (...children) => ({ properties: { topic: "out" }, children });

describe("SendEvent", () => {
  it("gives the manual's output for the manual's input, in both structures", () => {
    const message = toMessage(propertySet(), layoutOf({}, {}));
    expect(message).to.deep.include({ topic: "CreateContactEvent", partitions: [0, 1, 3], key: "88-37WGM9" });
    expect(JSON.parse(message.value)).to.deep.equal(structure1);
    expect(payloadOf(propertySet(), 2)).to.deep.equal(structure2);
  });

  it("takes the same set as an object or as JSON", () => {
    const set = setOf(component("Contact", [contact]), component("Account", [account]));
    for (const given of [set, JSON.stringify(set)]) expect(payloadOf(given, 1)).to.deep.equal(structure1);
  });

  it("honours SingleRecordAsJSONObject of the config, the set and the component, the innermost first", () => {
    const flagged = (after, value) => propertySet().replace(after, `$& p["SingleRecordAsJSONObject"] = "${value}";`);
    expect(payloadOf(propertySet(), 2, true).Contact.Account).to.deep.equal(account);
    expect(payloadOf(flagged('"0,1,3";', "True"), 2).Contact.Account).to.deep.equal(account);
    expect(payloadOf(flagged('"Account";', "false"), 2, true).Contact.Account).to.deep.equal([account]);
  });

  it("takes the structure from the config, else from Siebel's variable, else 1", () => {
    const structureOf = (settings, value) =>
      layoutOf(settings, { SIEBEL_EVENT_PUBSUB_PAYLOAD_STRUCT: value }).structure;
    expect(["2", "1", "", "3", "two", undefined].map((value) => structureOf({}, value))).to.eql([2, 1, 1, 1, 1, 1]);
    expect([structureOf({ structure: 1 }, "2"), structureOf({ structure: 2 }, "1")]).to.deep.equal([1, 2]);
  });

  it("writes what is read back as the same event, in any layout", () => {
    const names = fc.string({ unit: "grapheme", maxLength: 5 }).map((name) => `f${name}`);
    const record = fc.dictionary(names, fc.string({ unit: "binary" }), { minKeys: 1, noNullPrototype: true });
    const layout = fc.record({ structure: fc.constantFrom(1, 2), single: fc.boolean() });
    const holds = (fields, accounts, given) => {
      const { value } = toMessage(setOf(component("Contact", [fields]), component("Account", accounts)), given);
      const records = accounts.map((each) => ({ fields: each, children: {} }));
      const children = records.length > 0 ? { Account: records } : {};
      expect(readPayload(Buffer.from(value))).to.deep.equal({ component: "Contact", idOnly: false, fields, children });
    };
    fc.assert(fc.property(record, fc.array(record, { maxLength: 3 }), layout, holds), { seed: 1 });
  });

  const refusals = [
    ["\n", /it is empty/],
    [propertySet("a b"), /"topic" must name a topic/],
    [propertySet().replace("0,1,3", "0-3"), /partitions must be whole numbers/],
    [propertySet().trimEnd().slice(0, -1), /closing } is missing/],
    [propertySet() + propertySet(), /line 25: give one set/],
    [propertySet().replace('"John"', "“John”"), /line 8: .*straight quotes/],
    [propertySet().replace("John", String.raw`C:\data`), /line 8: .*backslash/],
    [propertySet().replace("Last Name", "First Name"), /line 9: this property is set twice/],
    [setOf(component("Contact", [contact, contact])), /exactly one record/],
    [setOf(component("Contact", [contact]), component("Contact", [contact])), /rename one/],
    ["{".repeat(100_000), /nested deeper/],
  ];
  for (const [index, [set, cause]] of refusals.entries()) {
    it(`refuses bad set ${index + 1} with ${cause.source}`, () =>
      expect(() => payloadOf(set, 1)).to.throw(BadInput, cause));
  }
});
