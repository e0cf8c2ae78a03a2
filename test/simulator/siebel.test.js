import { expect } from "chai";
import { writeEnvelope } from "../../src/soap/envelope.ts";
import { login, simulate } from "../siebel/rig.js";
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
