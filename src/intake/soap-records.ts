import { BadInput } from "../base/errors.ts";
import { shorten } from "../base/text.ts";
import { contentAmong, toEnvelope } from "../soap/envelope.ts";
import { isTaskRecord, toRecord } from "../soap/task-records.ts";
import { streamXml, type Taker, type XmlSource } from "../soap/xml-stream.ts";
import type { XmlElement } from "../soap/xml.ts";

export type SoapOperation = "NewTask" | "RemoveTask";

/** Each is called as soon as its part is read, though the rest may prove malformed. */
export type EnvelopeWatcher = {
  onRoot?: (namespace: string | undefined) => void;
  onHeader?: (header: XmlElement) => void;
};

const RIGHT_FORM = "put each task in tasks/RoutingAdapterTask";

function operationOf({ name }: XmlElement): SoapOperation {
  if (name === "NewTask" || name === "RemoveTask") return name;
  throw new BadInput(`the operation ${shorten(name, 60)} is unknown: send NewTask or RemoveTask`);
}

/** Anything but records in a wrapper would otherwise be acknowledged and never routed. */
function checkWrapper({ text }: XmlElement, operation: SoapOperation): void {
  if (text.trim()) throw new BadInput(`${operation} holds data outside a record: ${RIGHT_FORM}`);
}

/** Gives `take` the unchecked records of a request as they come. Throws BadInput. */
export async function readSoapRecords(
  source: XmlSource,
  take: (record: unknown, operation: SoapOperation) => void,
  { onRoot, onHeader }: EnvelopeWatcher,
): Promise<SoapOperation> {
  let hasList = false;
  const taker: Taker = (element, ancestors) => {
    if (element.name === "Header" && ancestors.length === 1) onHeader?.(element);
    const content = contentAmong(ancestors);
    if (!content || ancestors.some(isTaskRecord)) return false;
    if (isTaskRecord(element)) take(toRecord(element), operationOf(content));
    else checkWrapper(element, operationOf(content));
    hasList ||= element.name === "tasks";
    return true;
  };
  const root = await streamXml(source, taker, onRoot);
  const { body, content } = toEnvelope(root);
  const operation = operationOf(content);
  if (body.children.length > 1 || root.children.filter(({ name }) => name === "Body").length > 1)
    throw new BadInput("the SOAP Body holds several operations: send one in each request");
  checkWrapper(content, operation);
  if (!hasList) throw new BadInput(`${operation} has no tasks element: ${RIGHT_FORM}`);
  return operation;
}
