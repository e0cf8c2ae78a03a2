import { BadInput } from "../base/errors.ts";
import { child, escapeXml, textElement, type XmlElement } from "./xml.ts";

export const SOAP_1_1 = { namespace: "http://schemas.xmlsoap.org/soap/envelope/", mediaType: "text/xml" };
export const SOAP_1_2 = { namespace: "http://www.w3.org/2003/05/soap-envelope", mediaType: "application/soap+xml" };
export type SoapVersion = typeof SOAP_1_1;

export const SOAP_CONTENT_TYPE = `${SOAP_1_1.mediaType}; charset=utf-8`;

/** `content` is the Body's first element: the operation, its reply or a Fault. */
export type Envelope = { header: XmlElement | undefined; body: XmlElement; content: XmlElement };

/** Of an element's ancestors, the one that is the Body's child: the operation, its reply or a Fault. */
export function contentAmong([root, body, content]: readonly XmlElement[]): XmlElement | undefined {
  return root?.name === "Envelope" && body?.name === "Body" ? content : undefined;
}

/** Throws BadInput. */
export function toEnvelope(root: XmlElement): Envelope {
  if (root.name !== "Envelope") throw new BadInput("the XML is not a SOAP message: its root must be Envelope");
  const body = child(root, "Body");
  const content = body?.children[0];
  if (!body || !content) throw new BadInput("the SOAP Body is missing or empty");
  return { header: child(root, "Header"), body, content };
}

/** `body` and `header` are XML. */
export function writeEnvelope(body: string, header = "", { namespace } = SOAP_1_1): string {
  return (
    `<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="${namespace}">` +
    (header && `<soapenv:Header>${header}</soapenv:Header>`) +
    `<soapenv:Body>${body}</soapenv:Body></soapenv:Envelope>`
  );
}

/** `detail` is XML. */
export function writeFault(code: "Client" | "Server", message: string, detail = ""): string {
  const reason = `<faultcode>soapenv:${code}</faultcode>${textElement("faultstring", message)}`;
  return writeEnvelope(`<soapenv:Fault>${reason}${detail && `<detail>${detail}</detail>`}</soapenv:Fault>`);
}

export function writeFault12(code: "Sender" | "Receiver", message: string): string {
  const value = `<soapenv:Code><soapenv:Value>soapenv:${code}</soapenv:Value></soapenv:Code>`;
  const reason = `<soapenv:Reason><soapenv:Text xml:lang="en">${escapeXml(message)}</soapenv:Text></soapenv:Reason>`;
  return writeEnvelope(`<soapenv:Fault>${value}${reason}</soapenv:Fault>`, "", SOAP_1_2);
}
