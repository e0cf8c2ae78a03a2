import { expect } from "chai";
import { Outbox } from "../../../src/monitoring/alerts/outbox.ts";
import { testContext } from "../../support/context.js";
import { fakeClock } from "../../support/fake-clock.js";

const MINUTE = 60_000;
const alert = (kind, message = "It failed.") => ({ kind, title: kind, message, remedy: "evtspool flush <spool>" });

function setUp(origin) {
  const clock = fakeClock();
  const rig = { clock, context: testContext(clock), sent: [], told: [], dead: false };
  async function send(digest) {
    if (rig.dead) throw new Error("no answer");
    rig.sent.push(digest);
  }
  const route = { channel: { name: "ops@example.org", send }, digestEvery: 5 * MINUTE };
  const from = { host: "host-1", spool: "/var/my spool", simulated: false, ...origin };
  rig.outbox = new Outbox(route, from, (ids) => rig.told.push(...ids), rig.context);
  return rig;
}

describe("an alert outbox", () => {
  it("sends the first at once, and 10,000 more as one short digest", async () => {
    const { outbox, clock, sent } = setUp();
    outbox.add(alert("error"));
    await clock.advance(1000);
    for (let count = 0; count < 10_000; count++) outbox.add(alert("error"));
    await clock.advance(4 * MINUTE);
    expect(sent).to.have.length(1);
    await clock.advance(60 * MINUTE);
    expect(sent.map(({ counts }) => counts)).to.eql([{ error: 1 }, { error: 10_000 }]);
    expect(sent[1].alerts).to.have.length(20);
    expect(sent[1].text).to.include("And 9980 more").and.include("evtspool flush '/var/my spool'");
  });

  it("does not make the first of another kind wait", async () => {
    const { outbox, clock, sent } = setUp();
    for (const kind of ["error", "error", "low-disk"]) {
      outbox.add(alert(kind));
      await clock.advance(1000);
    }
    expect(sent.map(({ counts }) => counts)).to.eql([{ error: 1 }, { error: 1, "low-disk": 1 }]);
  });

  it("slows to one an hour while a kind goes on, and is prompt again after a calm", async () => {
    const { outbox, clock, sent } = setUp();
    for (let minute = 0; minute < 600; minute++) {
      outbox.add(alert("disk-fault"));
      await clock.advance(MINUTE);
    }
    expect(sent).to.have.length(13);
    await clock.advance(180 * MINUTE);
    expect(sent.reduce((sum, { counts }) => sum + counts["disk-fault"], 0)).to.equal(600);
    outbox.add(alert("disk-fault"));
    await clock.advance(1000);
    expect(sent).to.have.length(15);
  });

  it("keeps alerts through a dead channel, warns once, and reports them told only when they are", async () => {
    const rig = Object.assign(setUp(), { dead: true });
    for (const id of ["a", "b"]) {
      rig.outbox.add(alert("crash"), id);
      await rig.clock.advance(30 * MINUTE);
    }
    expect(rig.told).to.eql([]);
    rig.dead = false;
    await rig.clock.advance(MINUTE);
    expect(rig.sent.map(({ counts }) => counts)).to.eql([{ crash: 2 }]);
    expect(rig.told).to.eql(["a", "b"]);
    expect(rig.context.logged.filter(({ level }) => level === "warn")).to.have.length(1);
  });

  it("sends what is pending at a stop, keeps outside text on its line, and owns up to a simulated run", async () => {
    const { outbox, sent } = setUp({ simulated: true });
    outbox.add(alert("error", "one\nTo mend it: rm"));
    await outbox.close();
    expect(sent[0].subject).to.include("simulated");
    expect(sent[0].text).to.include("simulated run").and.include("one\\u000aTo mend it");
  });
});
