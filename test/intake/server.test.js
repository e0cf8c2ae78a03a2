import { once } from "node:events";
import http from "node:http";
import { expect } from "chai";
import { DiskFault } from "../../src/base/errors.ts";
import { LARGEST_REQUEST } from "../../src/intake/request.ts";
import { toEnvelope, writeEnvelope } from "../../src/soap/envelope.ts";
import { parseXml } from "../../src/soap/small-document.ts";
import { child } from "../../src/soap/xml.ts";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { NEW_TASK, newTaskXml, openIntake, REMOVE_TASK, replyTo, send, TASK } from "./support.js";

function faultOf({ status, text }) {
  const { content } = toEnvelope(parseXml(text));
  return `${status} ${child(content, "faultcode").text}: ${child(content, "faultstring").text}`;
}

describe("the intake port", () => {
  let intake;
  beforeEach(async () => (intake = await openIntake()));
  const begin = (path, headers) => http.request(intake.url + path, { method: "POST", headers });

  it("takes NewTask and RemoveTask, and answers each with an element that has a field", async () => {
    for (const [name, xml] of Object.entries({ NewTaskResponse: NEW_TASK, RemoveTaskResponse: REMOVE_TASK })) {
      const reply = await intake.soap(xml);
      expect([reply.status, reply.headers["content-type"]]).to.eql([200, "text/xml; charset=utf-8"]);
      const children = [{ name: "Accepted", text: "1", children: [] }];
      expect(toEnvelope(parseXml(reply.text)).content).to.eql({ name, text: "", children });
    }
    expect(intake).to.deep.include({ tasks: [TASK], removals: ["1-58DME"], sources: ["soap"] });
  });

  it("pays no heed to SOAPAction", async () => {
    for (const SOAPAction of ['"NewTask"', "NewTask", ""]) {
      expect(await intake.soap(NEW_TASK, { SOAPAction })).to.include({ status: 200 });
    }
  });

  it("takes a body in chunks that split a character, after 100 Continue", async () => {
    const task = sampleTask("1", { Subject: "注文 😀" });
    const request = begin("/RoutingAdapter", { expect: "100-continue" });
    await once(request, "continue");
    for (const byte of Buffer.from(newTaskXml([task]))) request.write(Buffer.of(byte));
    expect(await replyTo(request.end())).to.include({ status: 200 });
    expect(intake.tasks).to.eql([task]);
  });

  it("obeys the charset of the Content-Type", async () => {
    const task = sampleTask("1", { Subject: "café" });
    await intake.json(Buffer.from(JSON.stringify(task), "latin1"), {
      "content-type": 'text/json;Charset="ISO-8859-1"',
    });
    expect(intake.tasks).to.eql([task]);
  });

  it("stores the valid tasks of a batch and names the others, without their subjects", async () => {
    const bad = sampleTask("bad", { MCA_RouteTimeStamp: "02/30/2026 10:00:00", Subject: "private" });
    const batch = [sampleTask("a"), bad, sampleTask("c")];
    const cause = '1 of 3 tasks refused, 2 accepted: task 2 (bad): MCA_RouteTimeStamp "02/30/2026 10:00:00" is not';
    expect(faultOf(await intake.soap(newTaskXml(batch)))).to.include(`500 soapenv:Client: ${cause}`);
    expect(intake.tasks).to.eql([batch[0], batch[2]]);

    const reply = await intake.json(JSON.stringify(batch));
    expect(reply.status).to.equal(422);
    expect(JSON.parse(reply.text)).to.include({ stored: 0, repeats: 2 }).and.property("problems").with.length(1);
    expect(JSON.stringify(intake.logged)).to.include("task 2 (bad)").and.not.include("private");
  });

  it("answers a NewTask or RemoveTask that has no tasks element with a fault", async () => {
    for (const name of ["NewTask", "RemoveTask"]) {
      const reply = await intake.soap(writeEnvelope(`<${name}/>`));
      expect(faultOf(reply)).to.include(`500 soapenv:Client: ${name} has no tasks element`);
    }
  });

  it("tells the cause to a sender that reads only after it has written a long request", async () => {
    const request = begin("/RoutingAdapter");
    const reply = replyTo(request);
    await once(request.end(`<a></b>${" ".repeat(2 ** 24)}`), "finish");
    expect(faultOf(await reply)).to.include("malformed");
  });

  it("stores nothing of a request that is cut short", async () => {
    const batch = [sampleTask("a"), sampleTask("b")];
    expect(faultOf(await intake.soap(newTaskXml(batch).slice(0, -5)))).to.match(/^500 soapenv:Client: .*cut short/);
    expect(await intake.json(JSON.stringify(batch).slice(0, -1))).to.include({ status: 400 });
    expect(faultOf(await intake.soap(""))).to.include("no body");
    expect(intake.tasks).to.eql([]);
  });

  it("stores nothing when the sender hangs up before its last byte", async () => {
    const request = begin("/RoutingAdapter", { "content-length": NEW_TASK.length + 1, expect: "100-continue" });
    await once(request, "continue");
    request.on("error", () => {}).write(NEW_TASK, () => request.destroy());
    await until(() => intake.logged.some(({ message }) => message.includes("connection ended")));
    expect(intake.tasks).to.eql([]);
  });

  it("takes one JSON task or an array, whatever the Content-Type", async () => {
    const one = await intake.json(JSON.stringify(TASK), { "content-type": "application/x-www-form-urlencoded" });
    const many = await intake.json(JSON.stringify([TASK, sampleTask("2")]));
    expect([one.status, JSON.parse(many.text)]).to.eql([202, { stored: 1, repeats: 1, removed: 0 }]);
    expect(intake).to.deep.include({ tasks: [TASK, sampleTask("2")], sources: ["json", "json", "json"] });
  });

  it("removes by an id that is decoded once", async () => {
    const ids = ["1-58DME", "a/b/", "50%25 off?", "../é#"];
    for (const id of ids) await send(`${intake.url}/tasks/${encodeURIComponent(id)}`, { method: "DELETE" });
    expect(intake.removals).to.eql(ids);
  });

  it("asks the sender to try again after a disk fault or a bug, and keeps the cause for the log", async () => {
    intake.inbox.accept = () => Promise.reject(new DiskFault("ENOSPC in /var/spool"));
    expect(faultOf(await intake.soap(NEW_TASK))).to.match(/^500 soapenv:Server: the spool's disk[^/]*$/);
    expect(await intake.json(JSON.stringify(TASK))).to.nested.include({ status: 503, "headers.retry-after": "5" });
    expect(intake.logged[0]).to.include({ level: "error", message: "Refused a request: ENOSPC in /var/spool" });
    intake.inbox.accept = () => Promise.reject(new TypeError("a bug"));
    expect(await intake.json(JSON.stringify(TASK))).to.include({ status: 500 });
  });

  it("refuses a body over the limit without waiting for its end", async () => {
    const declared = begin("/tasks", { "content-length": LARGEST_REQUEST + 1 });
    declared.flushHeaders();
    expect(await replyTo(declared)).to.include({ status: 413 });
    const chunked = begin("/RoutingAdapter");
    chunked.write(Buffer.alloc(LARGEST_REQUEST + 1, " "));
    expect(faultOf(await replyTo(chunked))).to.include("larger than 32 MiB");
  });

  it("answers /healthz, and lists its endpoints at any other path", async () => {
    expect(await send(`${intake.url}/healthz`)).to.include({ status: 200 });
    expect(await send(`${intake.url}/task`))
      .to.include({ status: 404 })
      .and.property("text")
      .include("POST /tasks");
  });

  it("serves SOAP at the configured path alone", async () => {
    const { url, soap } = await openIntake({ path: "/eai/Adapter.svc/" });
    expect(await send(`${url}/eai/Adapter.svc`, { method: "POST", body: NEW_TASK })).to.include({ status: 200 });
    expect((await send(`${url}/eai/Adapter.svc/?WSDL`)).text).to.include(`location="${url}/eai/Adapter.svc"`);
    expect(await soap(NEW_TASK)).to.include({ status: 404 });
  });
});
