// What an HTTP reply from Siebel, or from something in front of it, means.
import { MIMEType } from "node:util";
import { BadInput } from "../base/errors.ts";
import { decodeText } from "../base/text.ts";
import { child, parseXml, type XmlElement } from "../soap/xml.ts";
import { mendCharacters } from "./characters.ts";
import { classify, type Fault, type FaultKind } from "./faults.ts";
import type { Operation } from "./requests.ts";

export type HttpReply = { status: number; contentType: string; bytes: Buffer };
export type Reply = ({ kind: "done"; output: XmlElement } | Fault | { kind: "timeout"; cause: string }) & {
  token?: string;
};

/** `content` is what the `_Input` element held. */
export type Sent = { operation: Operation; content: string };

const FIRST_PAGE_ONLY = /<[\w:]+\s[^<>]*\blastpage\s*=\s*["']false/;

function charsetOf(contentType: string): string | undefined {
  try {
    return new MIMEType(contentType).params.get("charset") ?? undefined;
  } catch {
    return undefined;
  }
}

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
function readPage({ status }: HttpReply, text: string, faultIn: (text: string) => Fault): Fault {
  // What is left of a real reply holds customers' text, which must not be taken for codes.
  if (text.includes("_Output"))
    return {
      kind: "outage",
      cause: `the reply is cut short, malformed or not in the encoding it declares (HTTP ${status})`,
    };
  const fault = faultIn(text);
  if (["outage", "login", "expired", "expired-or-login"].includes(fault.kind)) return fault;
  if (status === 413) return { kind: "error", cause: "the request is too large (HTTP 413)" };
  return { kind: "outage", cause: `${explainStatus(status)} (HTTP ${status})` };
}

function readBody(http: HttpReply, sent: Sent, siteCodes: Record<string, FaultKind>): Reply {
  const faultIn = (text: string) => classify(text, sent.content, siteCodes);
  let text: string | undefined;
  let root: XmlElement;
  try {
    text = mendCharacters(decodeText(http.bytes, charsetOf(http.contentType)));
    root = parseXml(text);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    return readPage(http, text ?? http.bytes.toString("latin1"), faultIn);
  }
  const content = root.name === "Envelope" ? child(root, "Body")?.children[0] : root;
  const token = child(child(root, "Header"), "SessionToken")?.text.trim() || undefined;
  if (content?.name === "Fault") return { ...faultIn(textOf(content)), token };
  if (!content || content === root) return readPage(http, text, faultIn);
  if (content.name !== `${sent.operation}_Output`) {
    return { kind: "outage", cause: `the reply has no ${sent.operation}_Output element; check the inbound service` };
  }
  // A Siebel workflow that catches its own error reports it in its output, with status 200.
  if (child(content, "Error_spcCode")?.text.trim()) {
    const report = content.children.filter(({ name }) => name.startsWith("Error_spc"));
    return { ...faultIn(report.map(textOf).join(" ")), token };
  }
  if (sent.operation === "QueryTaskByStatus" && FIRST_PAGE_ONLY.test(text)) {
    return { kind: "error", cause: "it sent only a first page; raise the page size of the inbound service", token };
  }
  return { kind: "done", output: content, token };
}

export function readReply(http: HttpReply, sent: Sent, siteCodes: Record<string, FaultKind>): Reply {
  const reply = readBody(http, sent, siteCodes);
  if (http.status !== 401 || reply.kind === "login") return reply;
  return { kind: "expired-or-login", cause: "the login or session was not accepted (HTTP 401)" };
}
