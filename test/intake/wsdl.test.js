import { expect } from "chai";
import * as soap from "soap";
import { writeWsdl } from "../../src/intake/wsdl.ts";
import { parseXml } from "../../src/soap/small-document.ts";
import { descendants } from "../../src/soap/xml.ts";
import { TASK_FIELDS } from "../../src/task/task.ts";
import { openIntake, TASK } from "./support.js";

const input = (...records) => ({ tasks: { RoutingAdapterTask: records } });

describe("the WSDL", () => {
  it("is all that node-soap needs for both operations and their faults", async () => {
    const intake = await openIntake({ username: "siebel", password: "secret" });
    const client = await soap.createClientAsync(`${intake.url}/RoutingAdapter?wsdl`);
    client.setSecurity(new soap.WSSecurity("siebel", "secret"));
    const full = Object.fromEntries(TASK_FIELDS.map((field) => [field, `<${field}> & é`]));
    full.MCA_RouteTimeStamp = "01/05/2026 09:00:00";

    expect((await client.NewTaskAsync(input(TASK, full)))[0]).to.eql({ Accepted: 2 });
    expect((await client.RemoveTaskAsync(input({ MediaURL: "00123" })))[0]).to.eql({ Accepted: 1 });
    expect(intake).to.deep.include({ tasks: [TASK, full], removals: ["00123"] });
    const refusal = await client.NewTaskAsync(input({ MediaURL: "1" })).catch((error) => error);
    expect(refusal.message).to.include("ChannelType must have a value");
  });

  it("keeps to what Siebel can import", () => {
    const text = writeWsdl("http://localhost/a&b");
    const count = (name) => descendants(parseXml(text), name).length;
    expect(["schema", "import", "include", "any", "output"].map(count)).to.eql([1, 0, 0, 0, 4]);
    expect(text.match(/<wsdl:part [^>]*element=/g)).to.have.length(count("part"));
    expect(new Set(text.match(/(style|use)="\w+"/g))).to.have.keys('style="document"', 'use="literal"');
  });
});
