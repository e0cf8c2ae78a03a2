import { expect } from "chai";
import { withoutAddresses } from "../../src/base/redact.ts";
import { withoutCustomer } from "../../src/task/personal.ts";

const task = {
  Sender: "=?utf-8?Q?Zo=C3=AB_Quartz?= <z.quartz+shop@example.org>",
  Subject: 'My "parcel" never came & I want a refund',
  TypeSpecific1: "Zoë Quartz",
  Value1: "K-4711",
};

describe("an error that leaves the spool", () => {
  for (const [message, shown] of [
    ["no account for Z.Quartz+shop@EXAMPLE.org.", "no account for [address]."],
    ["GET /find?mail=z.quartz%2Bshop%40example.org failed", "GET /find?mail=[address] failed"],
    ["the CRM has other@example.net for that", "the CRM has [address] for that"],
    ["nobody is called QUARTZ, ZOË", "nobody is called [sender], [sender]"],
    ["no login z.quartz+shop", "no login [sender]"],
    [`Unexpected token, "My "parcel"... is not valid JSON`, `Unexpected token, "[subject]... is not valid JSON`],
    [`bad: ${JSON.stringify(task.Subject)}`, 'bad: "[subject]"'],
    [`GET /?q=${encodeURIComponent(task.Subject)}`, "GET /?q=[subject]"],
    [`no rule for ${task.Subject.toUpperCase()}`, "no rule for [subject]"],
    ["contract K-4711 has ended", "contract [value] has ended"],
    ["connect ECONNREFUSED 192.0.2.1:443, a refund of none", "connect ECONNREFUSED 192.0.2.1:443, a refund of none"],
  ]) {
    it(`reads: ${shown}`, () => expect(withoutCustomer(message, task)).to.equal(shown));
  }

  it("lacks what an earlier step found out, and survives a file that was edited", () => {
    const versions = [{ Subject: 7 }, undefined, { Value2: "12 Harbour Road" }];
    expect(withoutCustomer("cannot ship to 12 harbour road", ...versions)).to.equal("cannot ship to [value]");
  });

  it("keeps the event's id in the name of a file that is called after an address", () => {
    const id = "20300101T090000000-00abcdef";
    expect(withoutAddresses(`Event default/${id}_drop+zoe%40example%2Eorg.error, at pkg@1.2.3`)).to.equal(
      `Event default/${id}_drop+[address].error, at pkg@1.2.3`,
    );
    expect(withoutAddresses(`${id}_zoe%40example%2Eorg.crash`)).to.equal(`${id}_[address].crash`);
  });
});
