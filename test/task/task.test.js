import { expect } from "chai";
import { BadInput } from "../../src/base/errors.ts";
import { foldText, LONGEST_FIELD, readTask } from "../../src/task/task.ts";
import { formatTime, parseTime } from "../../src/task/time.ts";
import { sampleTask } from "../support/tasks.js";

const ZONE = "Europe/Zurich";

describe("a task", () => {
  const read = (fields) => readTask(sampleTask("1", fields), ZONE);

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

  it("has a channel type that folds across case and dashes", () => {
    expect(foldText("Email\u00a0– Inbound")).to.equal(foldText("email-inbound"));
  });
});

describe("times", () => {
  const instants = {
    "01/05/2026 09:00:00": "2026-01-05T08:00Z",
    "7/5/2026 9:00": "2026-07-05T07:00Z",
    "01/05/2026 1:30:00 PM": "2026-01-05T12:30Z",
    "01/05/2026\u00a012:30 am": "2026-01-04T23:30Z",
    "01/05/2026": "2026-01-04T23:00Z",
    "03/29/2026 02:30:00": "2026-03-29T01:30Z",
    "10/25/2026 02:30:00": "2026-10-25T00:30Z",
    "2026-10-25T02:30:00+01:00": "2026-10-25T01:30Z",
    "2026-10-25 02:30:00 +01:00": "2026-10-25T01:30Z",
    "2026-01-05 09:00:00": "2026-01-05T08:00Z",
    "2026-01-05T09:00:00.000Z": "2026-01-05T09:00Z",
  };
  for (const [text, instant] of Object.entries(instants)) {
    it(`reads ${text}`, () => expect(parseTime(text, ZONE)).to.equal(Date.parse(instant)));
  }

  it("refuses what is impossible or would be a guess", () => {
    const texts = ["02/30/2026 10:00:00", "25/03/2026", "01/05/26", "01/05/2026 25:00", "05.01.2026", "09:00", "2026"];
    for (const text of texts) expect(parseTime(text, ZONE), text).to.equal(undefined);
  });

  it("writes Siebel's wall-clock form", () => {
    expect(formatTime(Date.parse("2026-07-05T07:00Z"), ZONE)).to.equal("07/05/2026 09:00:00");
  });
});
