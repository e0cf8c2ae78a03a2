// Reads CCP's XML. Its releases disagree on letter case, in names and in values.
import { SaxesParser } from "saxes";
import { printable, shorten } from "../../base/text.ts";
import { parseXml } from "../../soap/small-document.ts";
import { descendants, type XmlElement } from "../../soap/xml.ts";

/** A task as CCP shows it. The Task API gives the two ids; the administrator's API gives `changedAt`. */
export type Sighting = {
  status: "queued" | "reserved" | "handled" | "discarded";
  reason: string;
  agentId: string;
  taskId: string;
  changedAt: string;
};

function textOf(element: XmlElement, name: string): string {
  const found = element.children.find((each) => each.name.toLowerCase() === name.toLowerCase());
  return printable(shorten(found?.text.trim() ?? "", 200));
}

export function readSighting(xml: string): Sighting {
  const root = parseXml(xml);
  const status = textOf(root, "status").toLowerCase().replace("unread", "queued");
  if (status !== "queued" && status !== "reserved" && status !== "handled" && status !== "discarded") {
    throw new Error(`CCP gave the unknown status "${status}"`);
  }
  return {
    status,
    reason: textOf(root, "statusReason").toUpperCase(),
    agentId: textOf(root, "agentID"),
    taskId: textOf(root, "taskID"),
    changedAt: textOf(root, "statusTimestamp"),
  };
}

export function isLive({ status }: Sighting): boolean {
  return status === "queued" || status === "reserved";
}

/** The id in a task's or a contact's URL. The rest is dropped, so that no reply can send a request elsewhere. */
export function contactId(url: unknown): string {
  const id = typeof url === "string" && /contact\/([\w-]{1,128})\/?$/.exec(url.trim())?.[1];
  if (!id) throw new Error("CCP's reply holds no task URL: check that router.feedUrl names a task feed");
  return id;
}

/** The contacts in an Atom feed of search results. Any other reply throws, so that it cannot pass for "none". */
export function readSearch(xml: string): string[] {
  const root = parseXml(xml);
  const ids: string[] = [];
  // The URL is in an attribute, which parseXml drops.
  const links = new SaxesParser();
  links.on("opentag", ({ attributes }) => {
    if (attributes.rel === "socialcontact") ids.push(contactId(attributes.href));
  });
  links.write(xml.trimStart()).close();
  const someExist = Number(textOf(root, "totalResults")) > 0 || descendants(root, "entry").length > 0;
  if (root.name !== "feed" || (someExist && ids.length === 0)) throw new Error("CCP's search results are unreadable");
  return ids;
}

/** The first error of a 400, if the body has one. */
export function readApiError(xml: string): { field: string; message: string } | undefined {
  try {
    const [error] = descendants(parseXml(xml), "apiError");
    return error && { field: textOf(error, "errorData"), message: textOf(error, "errorMessage") };
  } catch {
    return undefined;
  }
}
