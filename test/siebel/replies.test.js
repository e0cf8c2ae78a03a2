import { expect } from "chai";
import { readReply } from "../../src/siebel/replies.ts";
import { writeEnvelope, writeFault } from "../../src/soap/envelope.ts";
import { readTaskRecords } from "../../src/soap/task-records.ts";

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
const subjectIn = (reply) => readTaskRecords(reply.output)[0].Subject;

describe("a reply from Siebel", () => {
  const kinds = [
    ["a bare code", fault("SBL-DAT-00523"), "conflict"],
    ["localised text", fault("Datensatz geändert.(SBL-DAT-00523)(SBL-EAI-04451)"), "conflict"],
    ["a code in CDATA", fault("BEA-382500", "<d><![CDATA[<e>SBL-SMI-00114</e>]]></d>"), "outage"],
    ["a fault without its envelope", "<Fault><faultstring>ORA-12541</faultstring></Fault>", "outage"],
    ["a login that could not be checked", fault("SBL-SEC-10007 ORA-12541"), "outage"],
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
    it(`is "${kind}" for ${name}, whatever the status`, () => {
      expect([200, 500].map((status) => read(body, { status }).kind)).to.deep.equal([kind, kind]);
    });
  }

  it("is an outage wherever it is cut short, whatever its subjects say", () => {
    const whole = list("SBL-UIF-00272");
    for (let end = 0; end < whole.length; end += 1) expect(read(whole.slice(0, end)).kind).to.equal("outage");
  });

  it("is judged by its HTTP status where it is no SOAP", () => {
    expect(read("", { status: 401 }).kind).to.equal("expired-or-login");
    expect(read("", { status: 413 }).kind).to.equal("error");
    expect(read("", { status: 302 }).cause).to.include("redirect");
  });

  it("follows a site's own codes first", () => {
    expect(read(fault("ACME-17 SBL-DAT-00523"), { site: { "ACME-*": "outage" } }).kind).to.equal("outage");
  });

  it("does not take a quoted id for a code", () => {
    const content = "<MediaURL>10944642</MediaURL>";
    expect(read(fault("No row 10944642 (SBL-EAI-04378)"), { content }).kind).to.equal("missing");
  });

  it("passes on codes, but none of Siebel's text", () => {
    expect(read(fault("Bad value 'MY DIVORCE' (SBL-DAT-00225)")).cause)
      .to.include("SBL-DAT-00225")
      .and.not.include("DIV");
  });

  it("gives its token trimmed", () => {
    expect(read(output("", "<SessionToken>\n a-B_c \n</SessionToken>")).token).to.equal("a-B_c");
  });

  it("survives characters in a subject that XML forbids", () => {
    const reply = read(list("a\x0b&#27;&#x0;|&#55357;&#xDE00;|&#55357;|&#10;&#13;&#233;&amp;#1;"));
    expect(subjectIn(reply)).to.equal("a\ufffd\ufffd\ufffd|😀|\ufffd|\n\ré&#1;");
  });

  it("is read in the encoding it declares, and never garbled", () => {
    const latin = Buffer.from(list("café"), "latin1");
    expect(subjectIn(read(latin, { contentType: 'text/xml; charset="ISO-8859-1"' }))).to.equal("café");
    expect(subjectIn(read(Buffer.from(`\ufeff${list("café")}`, "utf16le")))).to.equal("café");
    expect(read(latin).cause).to.include("encoding");
  });
});
