import { expect } from "chai";
import { HttpClient } from "soap";
import { readReply } from "../../src/siebel/replies.ts";
import { NOTE } from "../../src/siebel/siebel.ts";
import { writeEnvelope, writeFault } from "../../src/soap/envelope.ts";
import { include, MTOM_TYPE, packMtom } from "../support/mtom.js";

function read(body, { status = 500, contentType = "text/xml", content = "", site = {} } = {}) {
  return readReply(
    { status, contentType, bytes: Buffer.from(body) },
    { operation: "QueryTaskByStatus", content },
    site,
  );
}

const fault = (text, detail) => writeFault("Server", text, detail);
const output = (xml, header) => writeEnvelope(`<QueryTaskByStatus_Output>${xml}</QueryTaskByStatus_Output>`, header);
const list = (subject) => output(`<RoutingAdapterTask><Subject>${subject}</Subject></RoutingAdapterTask>`);
const subjectIn = (reply) => [...reply.records][0].Subject;

describe("a reply from Siebel", () => {
  const kinds = [
    ["a bare code", fault("SBL-DAT-00523"), "conflict"],
    ["localised text", fault("Datensatz geändert.(SBL-DAT-00523)(SBL-EAI-04451)"), "conflict"],
    ["a code in CDATA", fault("BEA-382500", "<d><![CDATA[<e>SBL-SMI-00114</e>]]></d>"), "outage"],
    ["a fault without its envelope", "<Fault><faultstring>ORA-12541</faultstring></Fault>", "outage"],
    ["a login that could not be checked", fault("SBL-SEC-10007 ORA-12541"), "outage"],
    ...["ORA-12170", "ORA-03135", "ORA-00257", "ORA-00020", "SQLState 08001", "Login timeout expired"].map((cause) => [
      `${cause} at a login`,
      fault(`10944642 SBL-SEC-10018 ${cause} SBL-SEC-10007`),
      "outage",
    ]),
    ...["ORA-01017", "ORA-28001", "SBL-DAT-00446"].map((code) => [code, fault(`SBL-SEC-10018 ${code}`), "login"]),
    ...["SBL-UIF-00335", "SBL-SSM-00005", "SBL-SCB-00011"].map((code) => [code, fault(code), "outage"]),
    ["an unknown answer of the database to a login", fault("SBL-SEC-10018 Login failed"), "expired-or-login"],
    ["a postcode that looks like an ODBC state", fault("08001 Barcelona (SBL-DAT-00225)"), "error"],
    ["a locked account", fault("10944642 ORA-28000"), "login"],
    ["an unknown security code", fault("SBL-SEC-10099"), "expired-or-login"],
    ["no such record", fault("SBL-BPR-00162 SBL-EAI-04378"), "missing"],
    ["no record, from a failing database", fault("SBL-EAI-04378 SBL-DBC-00105"), "unclear"],
    ["a number in a log's name", fault("SBL-DAT-00225", "<log>EAIObjMgr_enu_10944642.log</log>"), "error"],
    ["no code", fault("connection refused"), "unclear"],
    ["a login page", "<html><body>Incorrect.(SBL-UIF-00272)<br></body></html>", "login"],
    ["a page that says no such record", "<html><body>SBL-EAI-04378</body></html>", "outage"],
    ["nothing", "", "outage"],
    ["another operation's output", writeEnvelope("<UpdateTaskById_Output/>"), "outage"],
    ["an error that a workflow caught", output("<Error_spcCode>SBL-DAT-00500</Error_spcCode>"), "error"],
    ["an empty error field", output("<Error_spcCode/>"), "done"],
    ["a first page", output('<NewTask lastpage="false"/>'), "error"],
    ["a subject that looks like a code", list("SBL-UIF-00272 lastpage='false'"), "done"],
  ];
  for (const [name, body, kind] of kinds) {
    it(`is "${kind}" for ${name}, whatever the status`, async () => {
      for (const status of [200, 500]) expect((await read(body, { status })).kind).to.equal(kind);
    });
  }

  it("is no first page when one activity was asked for, whatever Siebel marks it as", async () => {
    const bytes = Buffer.from(
      writeEnvelope('<QueryTaskById_Output><NewTask lastpage="false"/></QueryTaskById_Output>'),
    );
    const sent = { operation: "QueryTaskById", content: "" };
    expect((await readReply({ status: 200, contentType: "text/xml", bytes }, sent, {})).kind).to.equal("done");
  });

  it("is an outage wherever it is cut short, whatever its subjects say", async () => {
    const whole = list("SBL-UIF-00272");
    for (let end = 0; end < whole.length; end += 1) expect((await read(whole.slice(0, end))).kind).to.equal("outage");
  });

  it("is judged by its HTTP status where it is no SOAP", async () => {
    expect((await read("", { status: 401 })).kind).to.equal("expired-or-login");
    expect((await read("", { status: 413 })).kind).to.equal("error");
    expect((await read("", { status: 302 })).cause).to.include("redirect");
  });

  it("follows a site's own codes first", async () => {
    expect((await read(fault("ACME-17 SBL-DAT-00523"), { site: { "ACME-*": "outage" } })).kind).to.equal("outage");
  });

  it("does not take a quoted id for a code", async () => {
    const content = "<MediaURL>10944642</MediaURL>";
    expect((await read(fault("No row 10944642 (SBL-EAI-04378)"), { content })).kind).to.equal("missing");
  });

  it("passes on codes, but none of Siebel's text", async () => {
    expect((await read(fault("Bad value 'MY DIVORCE' (SBL-DAT-00225)"))).cause)
      .to.include("SBL-DAT-00225")
      .and.not.include("DIV");
  });

  it("gives its token trimmed", async () => {
    expect((await read(output("", "<SessionToken>\n a-B_c \n</SessionToken>"))).token).to.equal("a-B_c");
  });

  it("survives characters in a subject that XML forbids", async () => {
    const reply = await read(list("a\x0b&#27;&#x0;|&#55357;&#xDE00;|&#55357;|&#10;&#13;&#233;&amp;#1;"));
    expect(subjectIn(reply)).to.equal("a\ufffd\ufffd\ufffd|😀|\ufffd|\n\ré&#1;");
  });

  it("is read in the encoding it declares", async () => {
    const latin = Buffer.from(list("café").replace(' encoding="UTF-8"', ""), "latin1");
    expect(subjectIn(await read(latin, { contentType: 'text/xml; charset="ISO-8859-1"' }))).to.equal("café");
    expect(subjectIn(await read(Buffer.from(`\ufeff${list("café")}`, "utf16le")))).to.equal("café");
  });

  it("has U+FFFD and a note for bytes that are not in its encoding", async () => {
    const [record] = (await read(Buffer.from(list("a\xf0\x9f"), "latin1"))).records;
    expect(record.Subject).to.equal("a\ufffd");
    expect(record[NOTE]).to.include("In Subject, U+FFFD");
  });

  it("is read from MTOM as node-soap packs it, for a list and for one task", async () => {
    const attachments = [{ mimetype: "text/plain; charset=utf-8", contentId: "s@x", name: "s", body: "café <&>" }];
    for (const operation of ["QueryTaskByStatus", "QueryTaskById"]) {
      const xml = list(include("s@x")).replaceAll("QueryTaskByStatus", operation);
      const packed = new HttpClient().buildRequest(
        "http://siebel.invalid/",
        xml,
        { "Content-Type": "" },
        { attachments },
      );
      const http = { status: 200, contentType: packed.headers["Content-Type"], bytes: packed.data };
      expect(subjectIn(await readReply(http, { operation, content: "" }, {}))).to.equal("café <&>");
    }
  });

  it("gives its fault and its token from MTOM, and is an outage if that is cut short", async () => {
    const readMtom = (xml, end) => read(packMtom(xml).subarray(0, end), { contentType: MTOM_TYPE });
    expect(await readMtom(fault("SBL-DAT-00523"))).to.include({ kind: "conflict" });
    expect(await readMtom(output("", "<SessionToken>t</SessionToken>"))).to.include({ kind: "done", token: "t" });
    expect(await readMtom(list("SBL-SEC-10018"), -5))
      .to.include({ kind: "outage" })
      .and.property("cause")
      .include("cut short");
  });

  it("keeps nothing of what lies between its records", async () => {
    const each =
      "<NewTask>\n <tasks><RoutingAdapterTask><MediaURL>1</MediaURL></RoutingAdapterTask></tasks><Count>1</Count></NewTask>\n";
    expect([...(await read(output(each.repeat(40_000)))).records]).to.have.length(40_000);
  });
});
