import { expect } from "chai";
import { createHttpClient } from "../../src/http/client.ts";
import { createSiebel } from "../../src/siebel/client.ts";
import { soapAction, writeCredentials, writeInput } from "../../src/siebel/requests.ts";
import { siebelSettings } from "../../src/siebel/settings.ts";
import { SiebelService } from "../../src/simulator/siebel-service.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { memoryStore, testContext } from "../support/context.js";
import { fakeClock } from "../support/fake-clock.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { at, call, connect, failureOf, holdReplies, ids, login, rig, serve, simulate } from "./rig.js";

const updateAll = (siebel, tasks) => Promise.allSettled(tasks.map((id) => siebel.update(at("01", id), call)));

/** Leaves all four sessions open and idle. It needs a batchSize of 1. */
async function openFour(siebel, simulator) {
  const before = simulator.calls.UpdateTaskById;
  const release = holdReplies(simulator, "UpdateTaskById");
  const updates = updateAll(siebel, ids(4));
  await until(() => simulator.calls.UpdateTaskById === before + 4);
  release();
  await updates;
  expect(simulator.openSessions).to.equal(4);
}

describe("sessions at Siebel", () => {
  for (const strict of [false, true]) {
    it(`outlast 100 rows that all fault, where an unknown id ${strict ? "faults too" : "does not"}`, async () => {
      const { siebel, simulator } = await rig({}, { strict });
      for (const id of ids(100)) simulator.add(sampleTask(id));
      for (const id of ids(100)) simulator.badRows.add(id);
      await siebel.probe(call);
      await updateAll(siebel, ids(100));
      expect(simulator.calls.UpdateTaskById).to.equal(199);
      expect(simulator.mostSessions).to.be.at.most(4);
      expect(simulator.logins).to.be.at.most(9);
      await siebel.close();
      expect(simulator.openSessions).to.equal(0);
    });
  }

  it("are not left open by calls that fault from the first", async () => {
    const { siebel, simulator } = await rig({}, { strict: true });
    simulator.faults.QueryTaskByStatus = "(SBL-DAT-00500)";
    await updateAll(siebel, ids(10));
    await Promise.all([siebel.probe(call), siebel.queryById("1-A", call), failureOf(siebel.queryByStatus("00", call))]);
    expect([simulator.mostSessions <= 4, simulator.openSessions]).to.deep.equal([true, 0]);
  });

  it("are replaced when one has given nothing but faults for a minute", async () => {
    const clock = fakeClock();
    const { siebel, simulator } = await rig({}, { clock });
    simulator.badRows.add("1-0");
    await updateAll(siebel, ["1-0"]);
    await clock.advance(60_000);
    expect(simulator.openSessions).to.equal(1);
    await updateAll(siebel, ["1-0"]);
    await until(() => simulator.openSessions === 0);
  });

  it("are logged off after a time-out, so that each ends with its call", async () => {
    const clock = fakeClock();
    const { siebel, simulator } = await rig({}, { clock });
    simulator.lockRow("1-0");
    for (let tries = 1; tries <= 3; tries += 1) {
      const update = updateAll(siebel, ["1-0"]);
      await until(() => simulator.calls.UpdateTaskById === tries);
      await clock.advance(30_000);
      await update;
      await until(() => simulator.logOffs === tries);
    }
    simulator.unlockRow("1-0");
    await until(() => simulator.openSessions === 1);
  });

  for (const outage of ["databaseDown", "busyPage"]) {
    it(`do not add up over outages: ${outage}`, async () => {
      const { siebel, simulator } = await rig({ batchSize: 1 });
      for (let round = 0; round < 5; round += 1) {
        await openFour(siebel, simulator);
        simulator[outage] = true;
        for (let probes = 0; probes < 20; probes += 1) await failureOf(siebel.probe(call));
        simulator[outage] = false;
        await siebel.probe(call);
      }
      await siebel.close();
      expect(simulator.mostSessions).to.be.at.most(5);
      expect(simulator.openSessions).to.equal(0);
    });
  }

  it("are logged off at a reload under load, whose old client is then closed", async () => {
    const simulator = await simulate();
    const settings = siebelSettings.parse({ url: simulator.url, ...login, batchSize: 1 });
    const clients = new Set();
    const siebel = createSiebel(settings, memoryStore(), testContext(), (options) => {
      const client = createHttpClient(options);
      const close = client.close.bind(client);
      clients.add(client);
      return Object.assign(client, { close: () => (clients.delete(client), close()) });
    });
    await openFour(siebel, simulator);
    siebel.reconfigure(settings);
    await until(() => simulator.openSessions === 0 && clients.size === 1);

    let replies = 0;
    simulator.beforeReply = () => void (++replies % 23 === 0 && siebel.reconfigure(settings));
    expect((await updateAll(siebel, ids(200))).filter(({ reason }) => reason)).to.deep.equal([]);
    simulator.beforeReply = undefined;
    await until(() => clients.size === 1);
    await siebel.close();
    expect(simulator.mostSessions).to.be.at.most(5);
    expect([simulator.openSessions, clients.size]).to.deep.equal([0, 0]);
  });

  it("are logged off at a stop that comes while one is being opened", async () => {
    const { siebel, simulator } = await rig();
    const closed = new Promise((resolve) => {
      simulator.beforeReply = () => void (simulator.logins === 2 && !simulator.logOffs && resolve(siebel.close()));
    });
    await Promise.all([updateAll(siebel, ["1-0"]), closed]);
    expect([simulator.calls.UpdateTaskById, simulator.openSessions]).to.deep.equal([0, 0]);
  });

  it("hold up a stop for 2 s at most when Siebel hangs", async () => {
    const clock = fakeClock();
    const { siebel, simulator } = await rig({ batchSize: 1 }, { clock });
    await openFour(siebel, simulator);
    simulator.hang = true;
    await Promise.all([siebel.close(), clock.advance(2000)]);
  });

  it("are asked for only once if the token does not come back", async () => {
    const { url, requests } = await serve((response) => response.end(writeEnvelope("<QueryTaskById_Output/>")));
    const { siebel } = connect({ url, ...login });
    for (let probes = 0; probes < 3; probes += 1) await siebel.probe(call);
    expect(requests.filter(({ body }) => body.includes("Stateless"))).to.have.length(1);
  });
});

describe("the simulated Siebel's sessions", () => {
  it("outlive a fault, fill the server, and end after 15 idle minutes", async () => {
    const clock = fakeClock();
    const siebel = new SiebelService({ ...login, strict: true, sessionLimit: 2, clock });
    const header = writeCredentials({ ...login, auth: "session" }, { keepOpen: true });
    const body = writeEnvelope(writeInput("QueryTaskById", "<MediaURL>1-A</MediaURL>"), header);
    const ask = async () => (await siebel.answer({ action: soapAction("QueryTaskById"), body })).body.toString();
    expect((await ask()) + (await ask()))
      .to.include("SBL-EAI-04378")
      .and.not.include("SessionToken");
    expect(await ask()).to.include("SBL-SMI-00114");
    await clock.advance(900_000);
    expect(siebel.openSessions).to.equal(0);
  });
});
