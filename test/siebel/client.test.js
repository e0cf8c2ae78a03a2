import { expect } from "chai";
import { Unavailable } from "../../src/base/errors.ts";
import { siebelSettings } from "../../src/siebel/settings.ts";
import { CUT_CHARACTER } from "../../src/simulator/siebel-activities.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { fakeClock } from "../support/fake-clock.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { at, call, connect, failureOf, ids, rig, serve } from "./rig.js";

describe("queries to Siebel", () => {
  for (const strict of [false, true]) {
    it(`finds an activity or none, and probes, where none is ${strict ? "a fault" : "an empty reply"}`, async () => {
      const { siebel, simulator } = await rig({}, { strict });
      simulator.add(sampleTask("00123"), "02");
      expect(await siebel.queryById("00123", call)).to.deep.equal(sampleTask("00123", { MCA_RouteStatus: "02" }));
      expect(await siebel.queryById("10944642", call)).to.equal(undefined);
      await siebel.probe(call);
      expect(simulator.calls.UpdateTaskById).to.equal(0);
    });
  }

  it("loads 10,000 records with entities in each, an odd one among them, and fails on one more", async () => {
    const { siebel, simulator } = await rig();
    const Subject = ' café & <thé> "&amp;" ';
    simulator.add({ MediaURL: "odd" });
    for (const id of ids(9999)) simulator.add(sampleTask(id, { Subject }));
    const records = [...(await siebel.queryByStatus("00", call))];
    expect([records.length, records.filter((record) => record.Subject === Subject).length]).to.deep.equal([1e4, 9999]);
    expect([...(await siebel.queryByStatus("01", call))]).to.deep.equal([]);
    simulator.add(sampleTask("one-more"));
    expect((await failureOf(siebel.queryByStatus("00", call))).message).to.match(/ForwardOnly.*SBL-DAT-00500/);
  });

  it("reads an activity whose subject is cut inside a character, by status and by id", async () => {
    const { siebel, simulator } = await rig();
    simulator.add(sampleTask("1-A", { Subject: `Thanks ${CUT_CHARACTER}` }));
    const records = [...(await siebel.queryByStatus("00", call)), await siebel.queryById("1-A", call)];
    expect(records.map(({ Subject }) => Subject)).to.eql(["Thanks \ufffd", "Thanks \ufffd"]);
  });

  it("does not take a fault for an empty list", async () => {
    const { siebel, simulator } = await rig();
    simulator.faults.QueryTaskByStatus = "(SBL-EAI-04378)";
    expect((await failureOf(siebel.queryByStatus("00", call))).message).to.include("SBL-EAI-04378");
  });

  it("does not take records of another form for an empty list", async () => {
    const list = "<ListOfAction><Action><MediaURL>1-A</MediaURL></Action></ListOfAction>";
    const reply = writeEnvelope(`<QueryTaskByStatus_Output>${list}</QueryTaskByStatus_Output>`);
    const { siebel } = connect({ url: (await serve((response) => response.end(reply))).url });
    expect((await failureOf(siebel.queryByStatus("00", call))).message).to.include("RoutingAdapterTask");
  });

  it("takes a blank record for none, and another activity for an error", async () => {
    let id = "";
    const record = () => `<RoutingAdapterTask><MediaURL>${id}</MediaURL></RoutingAdapterTask>`;
    const { url } = await serve((response) =>
      response.end(writeEnvelope(`<QueryTaskById_Output>${record()}</QueryTaskById_Output>`)),
    );
    const { siebel } = connect({ url });
    expect(await siebel.queryById("1-*", call)).to.equal(undefined);
    id = "1-A";
    expect((await failureOf(siebel.queryById("1-*", call))).message).to.include("another activity");
  });
});

describe("a Siebel outage", () => {
  const outages = {
    "the database is down": (simulator, on) => (simulator.databaseDown = on),
    "a busy page with status 200": (simulator, on) => (simulator.busyPage = on),
    "the server is down": (simulator, on) => (on ? simulator.stop() : simulator.start()),
  };
  for (const [name, turn] of Object.entries(outages)) {
    it(`is reported without retries, and ends with the cause: ${name}`, async () => {
      const { siebel, simulator, context } = await rig();
      await siebel.probe(call);
      await turn(simulator, true);
      const errors = await Promise.all(ids(2000).map((id) => failureOf(siebel.update(at("01", id), call))));
      expect(errors.filter((error) => !(error instanceof Unavailable))).to.deep.equal([]);
      expect(simulator.calls.UpdateTaskById).to.be.at.most(4);
      expect(await failureOf(siebel.probe(call))).to.be.instanceOf(Unavailable);
      await turn(simulator, false);
      await siebel.update(at("01", "1-0"), call);
      expect(context.noticed).to.deep.equal([]);
    });
  }

  it("costs queued calls one time-out and one probe between them", async () => {
    const clock = fakeClock();
    const { siebel, simulator } = await rig({ concurrency: 2 }, { clock });
    simulator.hang = true;
    const errors = Promise.all(ids(50).map((id) => failureOf(siebel.queryById(id, call))));
    for (const calls of [2, 4]) {
      await until(() => simulator.calls.QueryTaskById === calls);
      await clock.advance(30_000);
    }
    for (const error of await errors) expect(error).to.be.instanceOf(Unavailable);
    expect(simulator.calls.QueryTaskById).to.equal(4);
  });

  it("is not declared for one call that times out while the probe is answered", async () => {
    const clock = fakeClock();
    const { siebel, simulator } = await rig({}, { clock });
    simulator.lockRow("1-3");
    const updates = Promise.allSettled(ids(10).map((id) => siebel.update(at("01", id), call)));
    await until(() => simulator.calls.UpdateTaskById === 1);
    await clock.advance(30_000);
    await until(() => ids(10).every((id) => id === "1-3" || simulator.statusOf(id) === "01"));
    await until(() => simulator.calls.UpdateTaskById === 11);
    await clock.advance(30_000);
    const [{ reason }, ...others] = (await updates).filter(({ status }) => status === "rejected");
    expect(others).to.deep.equal([]);
    expect(reason).not.to.be.instanceOf(Unavailable);
    expect(reason.message).to.include("it answers other calls but not this one");
  });

  it("is told from a row's fault by the probe, where the code does not say", async () => {
    const { siebel, simulator } = await rig();
    simulator.faults.UpdateTaskById = "(SBL-DBC-00111)";
    expect(await failureOf(siebel.update(at("01", "1-A"), call))).not.to.be.instanceOf(Unavailable);
    simulator.faults.QueryTaskById = "(SBL-DBC-00111)";
    expect(await failureOf(siebel.update(at("01", "1-A"), call))).to.be.instanceOf(Unavailable);
  });

  it("is not a kept-alive connection that was dropped", async () => {
    const { url, requests } = await serve((response) =>
      requests.length === 2 ? response.destroy() : response.end(writeEnvelope("<QueryTaskById_Output/>")),
    );
    const { siebel } = connect({ url });
    await siebel.probe(call);
    await siebel.probe(call);
    expect(requests).to.have.length(3);
  });

  it("is what calls meet once the client is closed", async () => {
    const { siebel, simulator } = await rig();
    simulator.hang = "UpdateTaskById";
    const inFlight = failureOf(siebel.update(at("01", "1-A"), call));
    await until(() => simulator.calls.UpdateTaskById);
    await siebel.close();
    expect(await inFlight).to.be.instanceOf(Unavailable);
    expect(await failureOf(siebel.probe(call))).to.be.instanceOf(Unavailable);
  });
});

describe("the siebel settings", () => {
  it("have defaults, and name what is wrong", () => {
    const complaint = (config) => siebelSettings.safeParse(config).error?.issues[0].message;
    expect(siebelSettings.parse(undefined)).to.include({ auth: "session", timeout: 30_000 });
    expect(complaint({ timeZone: "Zurich" })).to.include("Europe/Zurich");
    expect(complaint({ username: "EAIUSER" })).to.include("needs a password");
    expect(complaint({ faults: { "sbl dat": "outage" } })).to.include("capitals");
    expect(complaint({ faults: { "BEA-3800*": "outage", 10879185: "error" } })).to.equal(undefined);
  });
});
