import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "chai";
import fs from "fs-extra";
import { openIntake, send } from "../intake/support.js";
import { scratchFolder } from "../support/cleanup.js";

const CLIENT = `
import json, sys, zeep
from zeep.wsse.username import UsernameToken
client = zeep.Client(sys.argv[1], wsse=UsernameToken("siebel", "secret"))
def call(operation, *records):
    try:
        return client.service[operation](tasks={"RoutingAdapterTask": list(records)})
    except zeep.exceptions.Fault as fault:
        return f"{fault.code}: {fault.message}"
tasks = json.load(sys.stdin)
print(json.dumps([call("NewTask", *tasks), call("RemoveTask", {"MediaURL": "1E5"}), call("NewTask", {"MediaURL": "x"})]))
`;

/** The WSDL binds SOAP 1.1 alone, which is all that Siebel imports. */
async function reboundTo12(url) {
  const path = join(scratchFolder(), "soap12.wsdl");
  await fs.writeFile(path, (await send(url)).text.replace("/wsdl/soap/", "/wsdl/soap12/"));
  return path;
}

describe("python3-zeep", () => {
  for (const [version, locate] of Object.entries({ 1.1: (url) => url, 1.2: reboundTo12 })) {
    it(`calls both operations in SOAP ${version} from the WSDL alone, and reads a fault`, async () => {
      const intake = await openIntake({ username: "siebel", password: "secret" });
      const mail = { ChannelType: "Email – Inbound", Sender: "", Destination: "", Subject: " café & <b> " };
      const tasks = ["00123", "1E5"].map((MediaURL) => ({ MediaURL, ...mail }));
      const python = process.env.PYTHON ?? "/usr/bin/python3";
      const env = { ...process.env, no_proxy: "*" };
      const wsdl = await locate(`${intake.url}/RoutingAdapter?wsdl`);
      const running = promisify(execFile)(python, ["-c", CLIENT, wsdl], { env });
      running.child.stdin.end(JSON.stringify(tasks));

      const [accepted, removed, fault] = JSON.parse((await running).stdout);
      expect([accepted, removed]).to.eql([2, 1]);
      expect(fault)
        .to.include(version === "1.1" ? ":Client: " : ":Sender: ")
        .and.include("task 1 (x): ChannelType must have a value");
      expect(intake).to.deep.include({ tasks, removals: ["1E5"] });
    });
  }
});
