// What an HTTP reply from Siebel, or from something in front of it, means.
import { BadInput } from "../base/errors.ts";
import { decodePieces } from "../base/pieces.ts";
import { lenientDecoder } from "../base/text.ts";
import { charsetOf, parseMediaType } from "../http/media-type.ts";
import { isMtom, unpackMtom } from "../soap/mtom.ts";
import { streamXml } from "../soap/xml-stream.ts";
import { child, type XmlElement } from "../soap/xml.ts";
import { classify, type Fault, type FaultKind } from "./faults.ts";
import { RecordList } from "./record-list.ts";
import type { Operation } from "./requests.ts";

export type HttpReply = { status: number; contentType: string; bytes: Buffer };
export type Reply = ({ kind: "done"; records: RecordList } | Fault | { kind: "timeout"; cause: string }) & {
  token?: string;
};

/** `content` is what the `_Input` element held. */
export type Sent = { operation: Operation; content: string };

/** The bytes of a page that are searched for codes. */
const LONGEST_PAGE = 2 ** 20;

function textOf(element: XmlElement): string {
  return [element.text, ...element.children.map(textOf)].join(" ");
}

function explainStatus(status: number): string {
  if (status >= 300 && status < 400) return "a redirect, which is never followed; put the final address in siebel.url";
  if (status === 404) return "no such page; check siebel.url";
  if (status === 407) return "the proxy wants a login; check siebel.proxy";
  return "a page that is not a SOAP reply";
}

/** A page from the web tier. It may hold Siebel's codes too, and one for a refused login must not be missed. */
function readPage(http: HttpReply, faultIn: (text: string) => Fault, flaw = "it is no SOAP message"): Fault {
  const { status, bytes, contentType } = http;
  const text = lenientDecoder(bytes, charsetOf(parseMediaType(contentType)))(bytes.subarray(0, LONGEST_PAGE));
  // What is left of a real reply holds customers' text, which must not be taken for codes.
  if (text.includes("_Output")) return { kind: "outage", cause: `the reply cannot be read: ${flaw} (HTTP ${status})` };
  const fault = faultIn(text);
  if (["outage", "login", "expired", "expired-or-login"].includes(fault.kind)) return fault;
  if (status === 413) return { kind: "error", cause: "the request is too large (HTTP 413)" };
  return { kind: "outage", cause: `${explainStatus(status)} (HTTP ${status})` };
}

/** Gives the root element. The output's tasks go to `records`. Throws BadInput. */
async function readDocument(http: HttpReply, records: RecordList): Promise<XmlElement> {
  const type = parseMediaType(http.contentType);
  const source = isMtom(type)
    ? await unpackMtom([http.bytes], type)
    : { text: decodePieces([http.bytes], (head) => lenientDecoder(head, charsetOf(type))) };
  return streamXml(source, records.take);
}

async function readBody(http: HttpReply, sent: Sent, siteCodes: Record<string, FaultKind>): Promise<Reply> {
  const faultIn = (text: string) => classify(text, sent.content, siteCodes);
  const records = new RecordList();
  let root: XmlElement;
  try {
    root = await readDocument(http, records);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    return readPage(http, faultIn, error.message);
  }
  const content = root.name === "Envelope" ? child(root, "Body")?.children[0] : root;
  const token = child(child(root, "Header"), "SessionToken")?.text.trim() || undefined;
  if (content?.name === "Fault") return { ...faultIn(textOf(content)), token };
  if (!content || content === root) return readPage(http, faultIn);
  if (content.name !== `${sent.operation}_Output`) {
    return { kind: "outage", cause: `the reply has no ${sent.operation}_Output element; check the inbound service` };
  }
  // A Siebel workflow that catches its own error reports it in its output, with status 200.
  if (child(content, "Error_spcCode")?.text.trim()) {
    const report = content.children.filter(({ name }) => name.startsWith("Error_spc"));
    return { ...faultIn(report.map(textOf).join(" ")), token };
  }
  if (records.firstPageOnly && sent.operation === "QueryTaskByStatus") {
    return { kind: "error", cause: "it sent only a first page; raise the page size of the inbound service", token };
  }
  return { kind: "done", records, token };
}

export async function readReply(http: HttpReply, sent: Sent, siteCodes: Record<string, FaultKind>): Promise<Reply> {
  const reply = await readBody(http, sent, siteCodes);
  if (http.status !== 401 || reply.kind === "login") return reply;
  return { kind: "expired-or-login", cause: "the login or session was not accepted (HTTP 401)" };
}
