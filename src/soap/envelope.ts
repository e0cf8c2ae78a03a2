import { BadInput } from "../base/errors.ts";
import { child, parseXml, textElement, type XmlElement } from "./xml.ts";

export const SOAP_NAMESPACE = "http://schemas.xmlsoap.org/soap/envelope/";
export const SOAP_CONTENT_TYPE = "text/xml; charset=utf-8";

/** `content` is the Body's first element: the operation, its reply or a Fault. */
export type Envelope = { header: XmlElement | undefined; body: XmlElement; content: XmlElement };

/** Throws BadInput. */
export const readEnvelope = (xml: string): Envelope => toEnvelope(parseXml(xml));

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
export function writeEnvelope(body: string, header = ""): string {
  return (
    `<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="${SOAP_NAMESPACE}">` +
    (header && `<soapenv:Header>${header}</soapenv:Header>`) +
    `<soapenv:Body>${body}</soapenv:Body></soapenv:Envelope>`
  );
}

/** `detail` is XML. */
export function writeFault(code: "Client" | "Server", message: string, detail = ""): string {
  const reason = `<faultcode>soapenv:${code}</faultcode>${textElement("faultstring", message)}`;
  return writeEnvelope(`<soapenv:Fault>${reason}${detail && `<detail>${detail}</detail>`}</soapenv:Fault>`);
}
