import { expect } from "chai";
import { groupSettings } from "../../src/task/group-settings.ts";
import { createGroups } from "../../src/workflow/groups.ts";
import { sampleTask } from "../support/tasks.js";

const { choose } = createGroups({
  groups: [
    { name: "urgent", match: { Destination: "support@*", Subject: ["*urgent*", "help!"] } },
    { name: "support", match: { Destination: "support@*" } },
    { name: "email", match: { ChannelType: "Email - Inbound", Sender: "*@example.net" } },
    { name: "no rules" },
  ].map((group) => groupSettings.parse(group)),
});

describe("group rules", () => {
  const cases = [
    [{ Subject: "Re: URGENT order" }, "urgent"],
    [{ Subject: "help!" }, "urgent"],
    [{ Subject: "help me!" }, "support"],
    [{ Destination: "Support@Example.com" }, "support"],
    [{ Destination: '"Desk, Help" <support@example.com>' }, "support"],
    [{ Destination: "sales@example.com; Desk <SUPPORT@example.com>" }, "support"],
    [{ Destination: "sales@example.com,support@example.com" }, "support"],
    [{ Destination: "nosupport@example.com" }, "default"],
    [{ Destination: "", Sender: "A <a@example.net>", ChannelType: "email – inbound" }, "email"],
    [{ Destination: "", Sender: "a@exampleXnet" }, "default"],
  ];
  for (const [fields, group] of cases) {
    it(`put ${JSON.stringify(fields)} in ${JSON.stringify(group)}`, () =>
      expect(choose(sampleTask("1-A", fields))).to.equal(group));
  }
});
