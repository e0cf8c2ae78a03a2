import { deflateSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import fc from "fast-check";
import * as soap from "soap";
import { BadInput, DiskFault } from "../../src/base/errors.ts";
import { parseMediaType } from "../../src/http/media-type.ts";
import { LARGEST_REQUEST } from "../../src/intake/request.ts";
import { toEnvelope } from "../../src/soap/envelope.ts";
import { parseXml } from "../../src/soap/small-document.ts";
import { unpackMtom } from "../../src/soap/mtom.ts";
import { MOST_HELD } from "../../src/soap/xml-stream.ts";
import { descendants } from "../../src/soap/xml.ts";
import { include, MTOM_TYPE, packMtom, packParts, rootPart } from "../support/mtom.js";
import { sampleTask } from "../support/tasks.js";
import { NEW_TASK, newTaskXml, openIntake, TASK } from "./support.js";

const [V11, V12] = ["http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope"];
const GZIP = { "content-encoding": "gzip" };
const MTOM = { "content-type": MTOM_TYPE };

describe("a SOAP 1.2 request", () => {
  const request = NEW_TASK.replace(V11, V12);
  const AS_1_2 = { "content-type": 'application/soap+xml; charset=utf-8; action="NewTask"' };

  function faultOf({ status, headers, text }) {
    expect(headers["content-type"]).to.equal("application/soap+xml; charset=utf-8");
    expect(text).to.include(`xmlns:soapenv="${V12}"`).and.include('xml:lang="en"');
    const [value, reason] = ["Value", "Text"].map(
      (name) => descendants(toEnvelope(parseXml(text)).content, name)[0].text,
    );
    return `${status} ${value}: ${reason}`;
  }

  it("gets a reply in the version of its envelope, whatever its Content-Type", async () => {
    const intake = await openIntake();
    for (const xml of [request, request.replace("xmlns:env", "xmlns").replaceAll("env:", "")]) {
      const reply = await intake.soap(xml, { "content-type": "text/xml" });
      expect(reply).to.nested.include({ status: 200, "headers.content-type": "application/soap+xml; charset=utf-8" });
      expect(reply.text).to.include(V12).and.include("<Accepted>1<");
    }
    expect((await intake.soap(NEW_TASK, AS_1_2)).text).to.include(V11);
  });

  it("gets 1.2 faults, also where its envelope cannot be read", async () => {
    const intake = await openIntake();
    expect(faultOf(await intake.soap(request.slice(0, -9)))).to.match(/^400 soapenv:Sender: .*cut short/);
    expect(faultOf(await intake.soap("", AS_1_2))).to.equal("400 soapenv:Sender: the request has no body");
    intake.inbox.accept = () => Promise.reject(new DiskFault("full"));
    expect(faultOf(await intake.soap(request))).to.match(/^500 soapenv:Receiver: the spool's disk/);
    const guarded = await openIntake({ username: "siebel", password: "secret" });
    expect(faultOf(await guarded.soap(request))).to.match(/^401 soapenv:Sender: the credentials/);
  });
});

describe("a compressed request", () => {
  it("is read as SOAP or JSON", async () => {
    const intake = await openIntake();
    await intake.soap(gzipSync(NEW_TASK), { "content-encoding": "GZIP" });
    await intake.json(gzipSync(JSON.stringify(sampleTask("2"))), GZIP);
    await intake.json(deflateSync(JSON.stringify(sampleTask("3"))), { "content-encoding": "deflate" });
    expect(intake.tasks).to.eql([TASK, sampleTask("2"), sampleTask("3")]);
  });

  it("has the size limit on what it unpacks to", async () => {
    const intake = await openIntake();
    const body = gzipSync(JSON.stringify(TASK).padEnd(LARGEST_REQUEST + 1));
    expect(await intake.json(body, GZIP)).to.include({ status: 413 });
    expect((await intake.soap(body, { ...GZIP, ...MTOM })).text).to.include("larger than 32 MiB");
    expect(intake.tasks).to.eql([]);
  });

  it("stores nothing if it is damaged, cut short or packed in another way, and says so", async () => {
    const intake = await openIntake();
    const whole = gzipSync(NEW_TASK);
    for (const body of [whole.subarray(0, -1), Buffer.from(whole).fill(0, whole.length - 8), NEW_TASK]) {
      expect((await intake.soap(body, GZIP)).text).to.include("not what its Content-Encoding says");
    }
    expect((await intake.soap("", GZIP)).text).to.include("no body");
    expect((await intake.soap(whole, { "content-encoding": "br" })).text).to.include("br is unknown: use gzip");
    expect(intake.tasks).to.eql([]);
  });
});

describe("an MTOM request", () => {
  const withSubject = (xml) => newTaskXml([sampleTask("1", { Subject: "HERE" })]).replace("HERE", xml);
  const part = (id, type, body, ...more) => [[`Content-Type: ${type}`, `Content-ID: <${id}>`, ...more], body];
  const subjectPart = part("s@x", "text/plain; charset=utf-8", " café <&>\r\n");

  it("is taken from node-soap in both versions, with its credentials", async () => {
    for (const forceSoap12Headers of [false, true]) {
      const intake = await openIntake({ username: "siebel", password: "secret" });
      const client = await soap.createClientAsync(`${intake.url}/RoutingAdapter?wsdl`, { forceSoap12Headers });
      client.setSecurity(new soap.WSSecurity("siebel", "secret"));
      const attachments = [{ mimetype: "text/plain", contentId: "s@x", name: "s.txt", body: "注文 <&>" }];
      const record = { ...TASK, Subject: { $xml: include("s@x") } };
      const [result, raw] = await client.NewTaskAsync({ tasks: { RoutingAdapterTask: [record] } }, { attachments });
      expect([result, raw.includes(V12)]).to.eql([{ Accepted: 1 }, forceSoap12Headers]);
      expect(intake.tasks).to.eql([{ ...TASK, Subject: "注文 <&>" }]);
    }
  });

  const xml = withSubject(include("s%40x"));
  const subjects = {
    "no other part": [packMtom(withSubject("café")), "café"],
    "a text part": [packMtom(xml, subjectPart), " café <&>\r\n"],
    "its root last": [packParts([subjectPart, rootPart(xml)]), " café <&>\r\n"],
    "a pretty-printed Include": [packMtom(withSubject(`\n  ${include("s@x")}\n `), subjectPart), " café <&>\r\n"],
    "a binary part": [packMtom(xml, part("s@x", "application/octet-stream", Buffer.of(0, 255, 13))), "AP8N"],
    "a part in base64 and Latin-1": [
      packMtom(xml, part("s@x", "text/plain; charset=latin1", "Y2Fm\r\n6Q==", "Content-Transfer-Encoding: base64")),
      "café",
    ],
    "a root in UTF-16": [packParts([rootPart(Buffer.from(withSubject("café"), "utf16le"), "UTF-16")]), "café"],
  };
  for (const [form, [body, Subject]] of Object.entries(subjects)) {
    it(`is read with ${form}`, async () => {
      const intake = await openIntake();
      await intake.soap(body, MTOM);
      await intake.soap(gzipSync(body), { ...MTOM, ...GZIP });
      expect(intake).to.deep.include({ tasks: [sampleTask("1", { Subject })], sources: ["soap", "soap"] });
    });
  }

  const refusals = {
    "has no part for &quot;cid:s%40x": [packMtom(xml)],
    "includes it twice": [packMtom(withSubject(include("s@x").repeat(2)), subjectPart)],
    "is cut short": [packMtom(xml, subjectPart).subarray(0, -18)],
    "its boundary is not the one": [NEW_TASK],
    "names as its start": [packParts([subjectPart])],
    "over 1000 parts": [packMtom(xml, ...Array(1000).fill(subjectPart))],
    "characters in one task": [packMtom(xml, part("s@x", "text/plain", "x".repeat(MOST_HELD)))],
    "has no boundary": [packMtom(xml), { "content-type": "multipart/related" }],
    "Subject must be text": [xml, {}],
  };
  for (const [cause, [body, headers = MTOM]] of Object.entries(refusals)) {
    it(`is refused with "${cause}"`, async () => {
      const intake = await openIntake();
      expect((await intake.soap(body, headers)).text)
        .to.include("soapenv:Client")
        .and.include(cause);
      expect(intake.tasks).to.eql([]);
    });
  }

  it("gives back any part's bytes wherever it is cut into chunks, and is refused wherever it ends early", async () => {
    const content = fc.string({ unit: fc.constantFrom("\r", "\n", "\r\n", "--", "--uuid:b", "é", "\0") });
    const exact = fc.asyncProperty(content, fc.integer({ min: 1, max: 40 }), fc.nat(), async (text, size, end) => {
      const bytes = packMtom("<a/>", part("p", "application/octet-stream", text));
      const chunks = Array.from({ length: bytes.length / size + 1 }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      const type = parseMediaType(MTOM_TYPE);
      expect((await unpackMtom(chunks, type)).include("cid:p")).to.equal(Buffer.from(text).toString("base64"));
      const early = unpackMtom([bytes.subarray(0, end % (bytes.length - 2))], type);
      expect(await early.catch((error) => error)).to.be.instanceOf(BadInput);
    });
    await fc.assert(exact, { seed: 1, numRuns: 300 });
  });
});
