// Takes a customer's tasks out of a file that may be invalid or cut short. All else in it stays as it was written.
import { decodeXML } from "entities";
import { decodeText } from "../base/text.ts";
import { parseJsonLine } from "../spool/days.ts";
import type { Customer } from "./customer.ts";

/** Far above any task. */
const LONGEST_RECORD = 1_000_000;

/** The objects with none inside, of which the last may be cut short. A string ends with its line at the latest. */
function replaceInnermost(text: string, replace: (record: string) => string): string {
  let [result, copied, start, inString] = ["", 0, -1, false];
  function endAt(end: number) {
    if (start >= 0) [result, copied] = [result + text.slice(copied, start) + replace(text.slice(start, end)), end];
    start = -1;
  }
  for (const { 0: mark, index } of text.matchAll(/\\.|["{}\n]/g)) {
    if (mark === '"' || mark === "\n") inString = mark === '"' && !inString;
    else if (!inString && mark === "{") start = index;
    else if (!inString && mark === "}") endAt(index + 1);
  }
  endAt(text.length);
  return result + text.slice(copied);
}

const XML_RECORD =
  /<(?:[\w.-]+:)?RoutingAdapterTask(?:\s[^>]*)?(?<!\/)>.*?(?:<\/(?:[\w.-]+:)?RoutingAdapterTask\s*>|$)/gs;

const IN_JSON = {
  replaceRecords: replaceInnermost,
  values: (record: string, field: string) =>
    Array.from(
      record.matchAll(new RegExp(String.raw`"${field}"\s*:\s*("[^"\\]*(?:\\.[^"\\]*)*")?`, "gi")),
      ([, text = ""]) => (parseJsonLine(text) as string | undefined) ?? "",
    ),
};

const IN_XML = {
  replaceRecords: (text: string, replace: (record: string) => string) => text.replace(XML_RECORD, replace),
  values: (record: string, field: string) =>
    Array.from(
      record.matchAll(
        new RegExp(String.raw`<(?:[\w.-]+:)?${field}(?:\s[^>]*)?>(?:\s*<!\[CDATA\[(.*?)\]\]>|([^<]*))`, "gs"),
      ),
      ([, literal, text = ""]) => literal ?? decodeXML(text),
    ),
};

/** No request can hold it. */
const GAP = "\uffff";

/** Bytes that are in no encoding go through as they are. */
export function openText(bytes: Uint8Array): { text: string; save(text: string): Uint8Array } {
  try {
    // The mark outranks an encoding that the XML declares.
    return { text: decodeText(bytes), save: (text) => Buffer.from(`\ufeff${text}`) };
  } catch {
    return { text: Buffer.from(bytes).toString("latin1"), save: (text) => Buffer.from(text, "latin1") };
  }
}

/** `rest` is undefined if the file holds no other task. The result is undefined if it holds none of theirs. */
export function withoutTasksOf(text: string, customer: Customer): { mediaUrls: string[]; rest?: string } | undefined {
  const form = text.trimStart().startsWith("<") ? IN_XML : IN_JSON;
  const mediaUrls: string[] = [];
  const marked = form.replaceRecords(text, (record) => {
    if (record.length > LONGEST_RECORD) return record;
    const [senders, ids] = [form.values(record, "Sender"), form.values(record, "MediaURL")];
    // A missing quote or tag makes two records look like one.
    if (
      senders.length !== 1 ||
      record.split(/["<:]MediaURL/i).length > 3 ||
      ids.length > 1 ||
      !customer.isIn(senders[0])
    )
      return record;
    mediaUrls.push(...ids.map((id) => id.trim()).filter(Boolean));
    return GAP;
  });
  if (marked === text) return undefined;
  const rest = marked.replace(/\uffff\s*,/g, "").replace(/(?:,\s*)?\uffff/g, "");
  return { mediaUrls, rest: /MediaURL|Sender/i.test(rest) ? rest : undefined };
}
