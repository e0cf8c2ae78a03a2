// The documents that the simulated CCP reads and writes.
import { child, descendants, escapeXml, textElement, type XmlElement } from "../soap/xml.ts";
import type { Contact, NewContact } from "./ccp-contacts.ts";

const text = (element: XmlElement, name: string) => child(element, name)?.text ?? "";

export function readNewContact(task: XmlElement): NewContact {
  const variables = descendants(task, "variable").map((each) => [text(each, "name"), text(each, "value")] as const);
  return {
    name: text(task, "name"),
    title: text(task, "title"),
    scriptSelector: text(task, "scriptSelector"),
    requeueOnRecovery: text(task, "requeueOnRecovery") === "true",
    tags: descendants(task, "tag").map((tag) => tag.text),
    variables: Object.fromEntries(variables),
  };
}

export function invalidField({ name, title, scriptSelector }: NewContact): string | undefined {
  if (!name || name.length > 100 || name.includes("\n")) return "name";
  if (!title) return "title";
  return scriptSelector.length > 32 ? "scriptSelector" : undefined;
}

export function writeApiError(field: string, message: string): string {
  const error = textElement("errorData", field) + textElement("errorMessage", message);
  return `<apiErrors><apiError>${error}</apiError></apiErrors>`;
}

/** Cisco's guides show both spellings. */
export function writeTask({ status, reason, agentId, taskId }: Contact, capitals: boolean): string {
  const spell = (value: string) => (capitals ? value.toUpperCase() : value.toLowerCase());
  const id = capitals ? "ID" : "Id";
  const elements = [textElement("status", spell(status)), textElement("statusReason", spell(reason))];
  if (status === "queued") elements.push(textElement("estimatedWaitTime", "-1"));
  if (agentId && taskId && status !== "discarded") {
    elements.push(textElement(`task${id}`, taskId), textElement(`agent${id}`, agentId));
  }
  return `<Task>${elements.join("")}</Task>`;
}

/** It does not name the agent. */
export function writeSocialContact(contact: Pick<Contact, "id" | "status" | "reason" | "changedAt">): string {
  const { id, status, reason, changedAt } = contact;
  const fields = { id, status, statusReason: reason.toLowerCase(), statusTimestamp: String(changedAt) };
  const elements = Object.entries(fields).map(([name, value]) => textElement(name, value));
  return `<SocialContact>${elements.join("")}</SocialContact>`;
}

export function writeSearchResults(contacts: Contact[], contactsUrl: string): string {
  const entries = contacts.map(({ id, title }) => {
    const link = `<link rel="socialcontact" href="${escapeXml(`${contactsUrl}/${id}`)}"/>`;
    return `<entry>${textElement("title", title)}${link}</entry>`;
  });
  const namespaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"';
  return `<feed ${namespaces}>${textElement("opensearch:totalResults", `${entries.length}`)}${entries.join("")}</feed>`;
}
