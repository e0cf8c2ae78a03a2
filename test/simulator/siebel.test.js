import { expect } from "chai";
import { soapAction, writeInput } from "../../src/siebel/requests.ts";
import { SiebelService } from "../../src/simulator/siebel-service.ts";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { login, simulate } from "../siebel/rig.js";
import { fakeClock } from "../support/fake-clock.js";
import { sampleTask } from "../support/tasks.js";

const action = (id, more = "") =>
  `<d:Action><d:MediaURL>${id}</d:MediaURL><d:MCA_RoutingStatus>01</d:MCA_RoutingStatus>${more}</d:Action>`;

async function update({ url }, actions, { password = login.password, operation = "UpdateTaskById" } = {}) {
  const list = `<d:ListOfUpdatetask xmlns:d="http://www.siebel.com/xml/UpdateTask/Data">${actions}</d:ListOfUpdatetask>`;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      SOAPAction: `"document/http://siebel.com/CustomUI:${operation}"`,
      Authorization: `Basic ${Buffer.from(`${login.username}:${password}`).toString("base64")}`,
    },
    body: writeEnvelope(`<UpdateTaskById_Input xmlns="http://siebel.com/CustomUI">${list}</UpdateTaskById_Input>`),
  });
  return response.text();
}

describe("the simulated Siebel", () => {
  it("creates an unknown activity, unless it is strict", async () => {
    const [lenient, strict] = [await simulate(), await simulate({ strict: true })];
    expect(await update(lenient, action("1-A"))).to.include("UpdateTaskById_Output");
    expect(await update(strict, action("1-A"))).to.include("SBL-EAI-04378");
    expect([lenient.statusOf("1-A"), strict.statusOf("1-A")]).to.deep.equal(["01", undefined]);
  });

  it("rolls a batch back for one row that Siebel would refuse", async () => {
    const simulator = await simulate();
    simulator.add(sampleTask("1-A"));
    const withRow = (more) => update(simulator, action("1-A") + action("1-B", more));
    expect(await withRow(`<d:MCA_RerouteReason>${"x".repeat(31)}</d:MCA_RerouteReason>`)).to.include("SBL-EAI-13011");
    expect(await withRow("<d:Colour/>")).to.include("SBL-EAI-04127");
    expect([simulator.statusOf("1-A"), simulator.calls.UpdateTaskById]).to.deep.equal(["00", 2]);
  });

  it("wants the right SOAPAction", async () => {
    expect(await update(await simulate(), action("1-A"), { operation: "Update" })).to.include("SBL-EAI-04313");
  });

  it("locks the account after 10 failed logins", async () => {
    const simulator = await simulate();
    for (let tries = 0; tries < 10; tries += 1) {
      expect(await update(simulator, action("1-A"), { password: "wrong" })).to.include("SBL-UIF-00272");
    }
    expect(await update(simulator, action("1-A"))).to.include("ORA-28000");
    expect(simulator.locked).to.equal(true);
    simulator.unlock();
    expect(await update(simulator, action("1-A"))).to.include("UpdateTaskById_Output");
  });
});

describe("the simulated Siebel's pace", () => {
  let clock, siebel, answered;
  beforeEach(() => {
    clock = fakeClock();
    siebel = new SiebelService({ clock });
    answered = [];
  });

  function call(operation, content) {
    const request = { action: soapAction(operation), body: writeEnvelope(writeInput(operation, content)) };
    void siebel.answer(request).then(() => answered.push(operation));
  }
  const route = (...ids) =>
    call("UpdateTaskById", `<d:List xmlns:d="urn:d">${ids.map((id) => action(id)).join("")}</d:List>`);
  const query = (id) => call("QueryTaskById", `<MediaURL>${id}</MediaURL>`);
  const after = async (ms) => (await clock.advance(ms), [siebel.statusOf("1-A"), ...answered]);

  it("lets a call take effect half way through its round trip", async () => {
    siebel.callMs = 1000;
    route("1-A");
    expect(await after(499)).to.deep.equal([undefined]);
    expect(await after(500)).to.deep.equal(["01"]);
    expect(await after(1)).to.deep.equal(["01", "UpdateTaskById"]);
  });

  it("commits an update late, over a status that was set meanwhile", async () => {
    siebel.commitMs = 60_000;
    route("1-A");
    query("1-A");
    expect(await after(59_999)).to.deep.equal([undefined, "QueryTaskById"]);
    siebel.setStatus("1-A", "02");
    expect(await after(1)).to.deep.equal(["01", "QueryTaskById", "UpdateTaskById"]);
    expect(siebel.writesOf("1-A")).to.deep.equal([{ from: "02", to: "01", reason: undefined }]);
  });

  it("hangs on one operation alone", async () => {
    siebel.hang = "QueryTaskById";
    query("1-A");
    route("1-A");
    expect(await after(3_600_000)).to.deep.equal(["01", "UpdateTaskById"]);
  });

  it("holds a batch until each of its rows is unlocked, and lets queries and other batches pass", async () => {
    for (const id of ["1-B", "1-C"]) siebel.lockRow(id);
    route("1-A", "1-B", "1-C");
    query("1-B");
    await clock.advance(1);
    route("1-D");
    siebel.unlockRow("1-B");
    expect(await after(3_600_000)).to.deep.equal([undefined, "QueryTaskById", "UpdateTaskById"]);
    siebel.unlockRow("1-C");
    expect(await after(0)).to.deep.equal(["01", "QueryTaskById", "UpdateTaskById", "UpdateTaskById"]);
  });
});
