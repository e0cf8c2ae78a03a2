import { setImmediate } from "node:timers/promises";
import { expect } from "chai";
import fc from "fast-check";
import { BadInput, DiskFault } from "../../src/base/errors.ts";
import {
  handIn,
  LARGEST_REQUEST,
  MOST_TASKS,
  readJsonRequest,
  readRequest,
  readSoapRequest,
} from "../../src/intake/request.ts";
import { MOST_HELD } from "../../src/soap/xml-stream.ts";
import { sampleTask } from "../support/tasks.js";
import { NEW_TASK, newTaskXml, REMOVE_TASK, TASK } from "./support.js";

const STYLE = { timeZone: "UTC", dayFirst: false };
const unpacked = (request) => ({ ...request, tasks: [...request.tasks] });
const read = (input) => readRequest(Buffer.from(input), STYLE).then(unpacked);
async function refusalOf(reading) {
  const error = await reading.catch((thrown) => thrown);
  expect(error).to.be.instanceOf(BadInput);
  return error.message;
}
async function* cut(text, size) {
  for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}
const only = (...tasks) => ({ tasks, removals: [], problems: [] });
const many = (count, fields) => Array.from({ length: count }, (_, index) => sampleTask(`id-${index}`, fields));
const FIELD_LINES = /( *<ra:\w+>.*<\/ra:\w+>\n)+/;
const JSON_TASK = JSON.stringify(TASK, null, 2);

describe("readRequest", () => {
  it("takes a batch although a subject has characters that XML forbids, and leaves CDATA as it is", async () => {
    const subject = "a\x0b&#27;|&#55357;&#xDE00;|<![CDATA[&#27;]]>";
    const { tasks } = await read(newTaskXml(many(2, { Subject: "plain" })).replace("plain", subject));
    expect(tasks.map(({ Subject }) => Subject)).to.eql(["a\ufffd\ufffd|😀|&#27;", "plain"]);
  });

  const sameTask = {
    "the clean form": NEW_TASK,
    "a default namespace": NEW_TASK.replace("xmlns:ra", "xmlns").replaceAll("ra:", ""),
    "Siebel's prefixes": NEW_TASK.replace(/\benv(?=[:=])/g, "SOAP-ENV"),
    "fields in another order": NEW_TASK.replace(FIELD_LINES, (lines) => lines.split("\n").reverse().join("\n")),
    "self-closed fields": NEW_TASK.replace(/<(ra:\w+)><\/\1>/g, "<$1/>"),
    "absent fields": NEW_TASK.replace(/<(ra:\w+)><\/\1>/g, ""),
    "an unknown field": NEW_TASK.replace("<ra:Key1>", "<ra:Owner><Id>1</Id></ra:Owner>$&"),
    "line breaks inside tags": NEW_TASK.replace(/(\/?>)/g, "\n$1"),
    CRLF: NEW_TASK.replaceAll("\n", "\r\n"),
    "a blank line before the declaration": `\n<?xml version="1.0"?>${NEW_TASK}`,
    instructions: `<?Siebel-Property-Set EscapeNames="false"?>${NEW_TASK.replace(/<ra:(Key1|Value5)>/g, "<?a it's?>$&")}`,
    "comments and CDATA": NEW_TASK.replace("is my", "<!-- it's <b> --><![CDATA[is]]> my"),
    "spaces around the id": NEW_TASK.replace("1-58DME", "\n  1-58DME\u00a0"),
    JSON: JSON_TASK,
    "a JSON array": `[${JSON_TASK}]`,
    "JSON with nulls and unknown fields": JSON.stringify({ ...TASK, Key1: null, extra: [1] }),
  };
  for (const [form, text] of Object.entries(sameTask)) {
    it(`reads ${form}, in UTF-8 and with each byte-order mark`, async () => {
      const marked = `\ufeff${text}`;
      const wide = () => Buffer.from(marked, "utf16le");
      for (const bytes of [text, marked, wide(), wide().swap16()]) expect(await read(bytes)).to.eql(only(TASK));
    });
  }

  it("reads a RemoveTask, which needs only MediaURL", async () => {
    expect(await read(REMOVE_TASK)).to.eql({ tasks: [], removals: ["1-58DME"], problems: [] });
    expect((await read(REMOVE_TASK.replace("1-58DME", ""))).problems).to.eql(["task 1: MediaURL must have a value"]);
  });

  it("keeps what looks like a number as text", async () => {
    const tasks = ["00123", "1E5", "0x1F"].map((id) => sampleTask(id, { MCA_RouteStatus: "00" }));
    expect(await read(newTaskXml(tasks))).to.eql(only(...tasks));
  });

  it("gives back any subject, from XML and JSON alike", async () => {
    const pieces = fc.constantFrom(
      ...Array.from("&<>\"'\\ \r\n\té😀[{"),
      "&amp;",
      "]]>",
      "<?",
      "<meta charset=latin1>",
    );
    const roundTrip = fc.asyncProperty(fc.string({ unit: pieces }), async (Subject) => {
      const task = sampleTask("1", { Subject });
      for (const text of [newTaskXml([task]), JSON.stringify(task)]) expect(await read(text)).to.eql(only(task));
    });
    await fc.assert(roundTrip, { seed: 1, numRuns: 300 });
  });

  it("reads the same wherever the text is cut into pieces", async () => {
    const odd = "a\x0b&#27;|&#55357;&#xDE00;|😀\r\n<![CDATA[]]&#27;]]]>&#1;";
    const xml = `\n ${newTaskXml(many(2, { Subject: "plain" })).replace("plain", odd)}`;
    const json = ` [ ${many(2, { Subject: '\\"],{😀\\' })
      .map((task) => JSON.stringify(task))
      .join()} ] `;
    for (let size = 1; size < 20; size++) {
      const { request } = await readSoapRequest({ text: cut(xml, size) }, STYLE);
      expect(unpacked(request).tasks[0].Subject).to.equal("a\ufffd\ufffd|😀|😀\n]]&#27;]\ufffd");
      expect(unpacked(await readJsonRequest(cut(json, size), STYLE))).to.eql(only(...JSON.parse(json)));
    }
  });

  it("reports a bare & at its own place, wherever the text is cut, and allows one in a comment or CDATA", async () => {
    const withSubject = (subject) => `\n\n${NEW_TASK.replace("order", subject)}`;
    for (const subject of ["Q & A", "R&D", "a?b=1&c=2", "&#", "x &"]) {
      const lines = withSubject(subject).split("\n");
      const at = lines.findIndex((line) => line.includes("&"));
      for (const size of [1, 7, 10_000]) {
        expect(await refusalOf(readSoapRequest({ text: cut(lines.join("\n"), size) }, STYLE))).to.equal(
          `the XML is malformed: line ${at + 1}, column ${lines[at].indexOf("&") + 1}: write this & as &amp;`,
        );
      }
    }
    const { tasks } = await read(withSubject("<!-- & --><![CDATA[Q & A]]>"));
    expect(tasks[0].Subject).to.equal(TASK.Subject.replace("order", "Q & A"));
  });

  it("takes as JSON just what JSON.parse takes", async () => {
    const texts = fc.string({
      unit: fc.constantFrom("[", "]", "[", "]", "{", "}", "{}", ",", '"', "\\", "1", " "),
      maxLength: 6,
    });
    const agrees = fc.asyncProperty(texts, async (text) => {
      const wanted = await (async () => [JSON.parse(text)].flat().length)().catch(() => "refused");
      const counted = readJsonRequest(cut(text, 2), STYLE).then(
        ({ problems }) => problems.length,
        () => "refused",
      );
      expect(await counted).to.equal(wanted);
    });
    await fc.assert(agrees, { seed: 1, numRuns: 5000 });
  });

  it("stops at the limit of tasks, without reading on", async () => {
    async function* endless(start, record) {
      yield start;
      for (;;) yield record;
    }
    const xml = endless("<Envelope><Body><NewTask><tasks>", "<RoutingAdapterTask/>");
    expect(await refusalOf(readSoapRequest({ text: xml }, STYLE))).to.include("too many tasks");
    expect(await refusalOf(readJsonRequest(endless("[", "{},"), STYLE))).to.include("too many tasks");
  });

  it("lets other work run while it reads", async () => {
    const reading = read(newTaskXml(many(1000)));
    expect(await Promise.race([reading, setImmediate("other work")])).to.equal("other work");
    await reading;
  });

  it("takes an empty list", async () => {
    for (const text of [newTaskXml([]), "[ ]"]) expect(await read(text)).to.eql(only());
  });

  it("refuses every truncation", async () => {
    for (const whole of [NEW_TASK.trim(), `[${JSON_TASK},${JSON_TASK}]`]) {
      for (let end = 0; end < whole.length; end++) await refusalOf(read(whole.slice(0, end)));
    }
  });

  const refusals = [
    ["the file is empty", " \n"],
    ["neither a SOAP request nor JSON", "hello"],
    ["root must be Envelope", "<html/>"],
    ["DOCTYPE", `<!DOCTYPE a [<!ENTITY b "c">]>${NEW_TASK}`],
    ["the operation Reroute is unknown", NEW_TASK.replaceAll("NewTask", "Reroute")],
    ["several operations", NEW_TASK.replace(/<ra:NewTask>.*NewTask>/s, "$&$&")],
    ["outside a record", NEW_TASK.replaceAll("RoutingAdapterTask", "Task")],
    ["unmatched closing tag", "</private>"],
    ["undefined entity", NEW_TASK.replace("order", "&private;")],
    ["look for a missing quote", '{"Subject": private}'],
    ["line 2", '{"Subject": "private"}\n{}'],
    ["nested deeper than 64", "[".repeat(65)],
    ["characters in one task", `[[${"0,".repeat(MOST_HELD)}0]]`],
    ["characters in one task, or outside", NEW_TASK.replace("<ra:Key1>", `${"<a/>".repeat(MOST_HELD / 3)}$&`)],
    ["XML is nested deeper than 64", "<a>".repeat(65)],
    ["NewTask has no tasks element", NEW_TASK.replace(/<ra:tasks>.*tasks>/s, "")],
    ["RemoveTask has no tasks element", REMOVE_TASK.replace(/<ra:tasks>.*tasks>/s, "")],
    ["has no tasks element", NEW_TASK.replace(/<\/?ra:tasks>/g, "")],
    ["holds data outside", NEW_TASK.replace("<ra:tasks>", "$&private")],
    ["line 3: text follows the array", "[\n{}]\n[]"],
    ["line 2: the array is closed by }", "[{}\n}"],
    ["line 4: Expected", '[\n{},\n{"Subject":\n"private" "a"}]'],
    ["a comma before a closing bracket", "[{},]"],
    ["not valid UTF-8", Buffer.from(NEW_TASK.replace("order", "private\xf0\x9f"), "latin1")],
    ["zero bytes, as UTF-16 has", Buffer.from(JSON_TASK, "utf16le")],
    [`the limit is ${MOST_TASKS}`, JSON.stringify(Array(MOST_TASKS + 1).fill({}))],
    ["larger than 32 MiB", " ".repeat(LARGEST_REQUEST + 1)],
  ];
  for (const [cause, text] of refusals) {
    it(`refuses with "${String(cause)}", quoting no text`, async () => {
      expect(await refusalOf(read(text)))
        .to.include(cause)
        .and.not.include("private");
    });
  }

  it("names each invalid record by its place and id", async () => {
    const records = [
      null,
      sampleTask("a\nb"),
      sampleTask(7),
      sampleTask("c", { mca_routetimestamp: "1/1/2030" }),
      TASK,
    ];
    expect(await read(JSON.stringify(records))).to.deep.include({
      tasks: [TASK],
      problems: [
        "task 1: a task must be an object with the record's fields, such as MediaURL",
        "task 2 (a\\u000ab): MediaURL must not hold control characters",
        "task 3: MediaURL must be text, given once (in JSON, put it in quotes)",
        "task 4 (c): write the field mca_routetimestamp as MCA_RouteTimeStamp",
      ],
    });
  });

  it("does not choose between two values of one field", async () => {
    const { problems } = await read(NEW_TASK.replace("<ra:Key1>", "<ra:MediaURL>2</ra:MediaURL>$&"));
    expect(problems.join()).to.include("MediaURL must be text, given once");
  });

  it("reads the largest batch, with entities in every subject", async () => {
    const tasks = many(MOST_TASKS, { Subject: "<a> & <b> & <c>" });
    const request = await read(newTaskXml(tasks));
    expect([request.tasks.length, request.tasks.at(-1)]).to.eql([MOST_TASKS, tasks.at(-1)]);
  });
});

describe("handIn", () => {
  function slowInbox(failing) {
    const inbox = { calls: [], open: 0, mostOpen: 0 };
    inbox.accept = async ({ MediaURL }, options) => {
      inbox.calls.push({ MediaURL, ...options });
      // It fails once all the first calls have started, and before any of them ends.
      if (MediaURL === failing) await new Promise((_, reject) => process.nextTick(reject, new DiskFault("full")));
      inbox.mostOpen = Math.max(inbox.mostOpen, ++inbox.open);
      await setImmediate();
      inbox.open -= 1;
      return "stored";
    };
    return inbox;
  }

  it("hands in tasks in order, many at once but not all", async () => {
    const [inbox, tasks, options] = [slowInbox(), many(200), { source: "file", group: "sales" }];
    expect(await handIn(only(...tasks), inbox, options)).to.eql({ stored: 200, repeats: 0, removed: 0 });
    expect(inbox.calls).to.eql(tasks.map(({ MediaURL }) => ({ MediaURL, ...options })));
    expect(inbox).to.include({ mostOpen: 64, open: 0 });
  });

  it("stops at a disk fault, and leaves no call under way", async () => {
    const inbox = slowInbox("id-3");
    expect(await handIn(only(...many(200)), inbox, { source: "file" }).catch((error) => error)).to.be.instanceOf(
      DiskFault,
    );
    expect([inbox.calls.length, inbox.open]).to.eql([64, 0]);
  });
});
