import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "chai";
import { openIntake } from "../intake/support.js";

const CLIENT = `
import json, sys, zeep
from zeep.wsse.username import UsernameToken
client = zeep.Client(sys.argv[1], wsse=UsernameToken("siebel", "secret"))
def call(operation, *records):
    try:
        return client.service[operation](tasks={"RoutingAdapterTask": list(records)})
    except zeep.exceptions.Fault as fault:
        return fault.message
tasks = json.load(sys.stdin)
print(json.dumps([call("NewTask", *tasks), call("RemoveTask", {"MediaURL": "1E5"}), call("NewTask", {"MediaURL": "x"})]))
`;

describe("python3-zeep", () => {
  it("calls both operations from the WSDL alone, and reads a fault", async () => {
    const intake = await openIntake({ username: "siebel", password: "secret" });
    const mail = { ChannelType: "Email – Inbound", Sender: "", Destination: "", Subject: " café & <b> " };
    const tasks = ["00123", "1E5"].map((MediaURL) => ({ MediaURL, ...mail }));
    const python = process.env.PYTHON ?? "/usr/bin/python3";
    const env = { ...process.env, no_proxy: "*" };
    const running = promisify(execFile)(python, ["-c", CLIENT, `${intake.url}/RoutingAdapter?wsdl`], { env });
    running.child.stdin.end(JSON.stringify(tasks));

    const [accepted, removed, fault] = JSON.parse((await running).stdout);
    expect([accepted, removed]).to.eql([2, 1]);
    expect(fault).to.include("task 1 (x): ChannelType must have a value");
    expect(intake).to.deep.include({ tasks, removals: ["1E5"] });
  });
});
