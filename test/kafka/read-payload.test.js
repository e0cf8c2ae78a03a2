import { expect } from "chai";
import { BadInput } from "../../src/base/errors.ts";
import { idOf, lookUp } from "../../src/kafka/event.ts";
import { LARGEST_PAYLOAD } from "../../src/kafka/json.ts";
import { readPayload } from "../../src/kafka/read-payload.ts";
import { account, avro, contact, normalForm, structure1, structure2, withTrailingComma } from "./samples.js";

const read = (payload) => readPayload(Buffer.from(JSON.stringify(payload)));
const withAccounts = (Account) => ({ ...structure1, Account });

describe("reading a Kafka payload", () => {
  it("gives one normal form for one child, however it is wrapped", () => {
    const forms = [
      structure1,
      structure2,
      { Contact: { ...contact, Account: account } },
      withAccounts({ "Field List": { Fields: [account] } }),
      withAccounts({ "Field List": [{ Fields: account }] }),
      Object.fromEntries(Object.entries(structure1).reverse()),
    ];
    for (const form of forms) expect(read(form)).to.deep.equal(normalForm);
  });

  it("gives one normal form for many children, and for none", () => {
    const other = { Name: "Other" };
    const many = read({ Contact: { ...contact, Account: [account, other] } });
    expect(many.children.Account.map(({ fields }) => fields)).to.deep.equal([account, other]);
    expect(read(withAccounts({ "Field List": { Fields: [account, other] } }))).to.deep.equal(many);
    expect(read(withAccounts({ "Field List": [{ Fields: account }, { Fields: other }] }))).to.deep.equal(many);
    for (const none of [withAccounts({ "Field List": {} }), { Contact: { ...contact, Account: [] } }]) {
      expect(read(none)).to.deep.equal({ ...normalForm, children: {} });
    }
  });

  it("knows an id-only message", () => {
    const event = read({ Id: "1-A", ToSubscriber: "True" });
    expect(event).to.deep.equal({ component: "", idOnly: true, fields: { Id: "1-A" }, children: {} });
    expect(idOf(event, "Activity Id")).to.equal("1-A");
  });

  it("finds the id and a child's field, and nothing that every object inherits", () => {
    expect(idOf(normalForm)).to.equal("88-37WGM9");
    expect(lookUp(normalForm, "Account.City")).to.equal("Menlo Park");
    expect(lookUp(normalForm, "constructor")).to.equal(undefined);
  });

  it("keeps every digit, and reads a byte-order mark", () => {
    const text = '\ufeff{"A":{"Id":12345678901234567890,"Sum":1.50,"Open":true,"Note":null}}';
    const fields = { Id: "12345678901234567890", Sum: "1.50", Open: "true", Note: "" };
    for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le")]) {
      expect(readPayload(bytes).fields).to.deep.equal(fields);
    }
  });

  const refusals = [
    [withTrailingComma, /trailing comma/],
    [avro, /Avro/],
    [Buffer.from('{"A":{"Name":"Doe é"}}', "latin1"), /not UTF-8/],
    ["", /empty/],
    [JSON.stringify(structure1).slice(0, 90), /cut short/],
    ["Doe", /not JSON/],
    ['["Doe"]', /not an object/],
    ['{"A":{"Id":"Doe","Id":"2"}}', /second, different value/],
    ['{"A":[{"Id":"Doe"},{"Id":"2"}]}', /2 primary records/],
    ['{"A":{"Id":"Doe"},"B":{"Id":"2"}}', /neither structure/],
    [`${'{"A":'.repeat(100_000)}1${"}".repeat(100_000)}`, /nested/],
    [" ".repeat(LARGEST_PAYLOAD + 1), /larger than 4 MiB/],
  ];
  for (const [bytes, cause] of refusals) {
    it(`says ${cause.source} without quoting the message`, () => {
      const reading = () => readPayload(Buffer.from(bytes));
      expect(reading).to.throw(BadInput, cause).with.property("message").that.does.not.include("Doe");
    });
  }
});
