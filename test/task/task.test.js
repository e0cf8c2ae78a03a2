import { expect } from "chai";
import { BadInput } from "../../src/base/errors.ts";
import { LONGEST_FIELD, readTask } from "../../src/task/task.ts";
import { sampleTask } from "../support/tasks.js";

describe("a task", () => {
  const read = (fields) => readTask(sampleTask("1", fields), { timeZone: "UTC" });

  it("needs a MediaURL and a ChannelType with values", () => {
    for (const field of ["MediaURL", "ChannelType"]) {
      expect(() => read({ [field]: " " })).to.throw(BadInput, `${field} must have a value`);
    }
  });

  it("needs Sender, Destination and Subject, which may be empty", () => {
    for (const field of ["Sender", "Destination", "Subject"]) {
      expect(read({ [field]: "" })[field]).to.equal("");
      expect(() => read({ [field]: undefined })).to.throw(BadInput, `${field} is missing`);
    }
  });

  it("keeps the spaces of free text, and loses those around an id or a date", () => {
    const task = read({ MediaURL: " 1 ", Subject: " a ", MCA_RouteTimeStamp: " 01/05/2026 " });
    expect(task).to.include({ MediaURL: "1", Subject: " a ", MCA_RouteTimeStamp: "01/05/2026" });
  });

  it("has one status field under both spellings", () => {
    expect(read({ MCA_RoutingStatus: "00" })).to.eql(read({ MCA_RouteStatus: "00" }));
  });

  it("has a limit on each field", () => {
    expect(read({ Subject: "x".repeat(LONGEST_FIELD) }).Subject).to.have.length(LONGEST_FIELD);
    expect(() => read({ Subject: "x".repeat(LONGEST_FIELD + 1) })).to.throw(BadInput, "the limit is 32768");
    expect(() => read({ MediaURL: "x".repeat(1025) })).to.throw(BadInput, "the limit is 1024");
  });
});
