import { PackedList } from "../base/packed-list.ts";
import { contentAmong } from "../soap/envelope.ts";
import { isTaskRecord, toRecord } from "../soap/task-records.ts";
import type { Taker } from "../soap/xml-stream.ts";
import type { XmlElement } from "../soap/xml.ts";
import { noteOnLostText } from "../task/task.ts";
import { NOTE, type SiebelRecord } from "./siebel.ts";

const isBlank = (value: unknown) => typeof value === "string" && value.trim() === "";
const isErrorReport = ({ name }: XmlElement) => name.startsWith("Error_spc");

/** The records in a reply's `_Output` element, gathered while it is read. */
export class RecordList implements Iterable<SiebelRecord> {
  readonly #records = new PackedList<SiebelRecord>();
  #hasIdOutsideRecords = false;
  #firstPageOnly = false;

  get firstPageOnly(): boolean {
    return this.#firstPageOnly;
  }

  /** It lists activities, but under a name that we do not know. */
  get isOfAnotherForm(): boolean {
    return this.#records.length === 0 && this.#hasIdOutsideRecords;
  }

  /** Takes all of the output, apart from a workflow's report of its own error. */
  readonly take: Taker = (element, ancestors, attributes) => {
    for (const name in attributes) this.#firstPageOnly ||= /\blastpage$/.test(name) && attributes[name] === "false";
    const output = contentAmong(ancestors);
    if (!output?.name.endsWith("_Output") || ancestors.some(isTaskRecord)) return false;
    if (isErrorReport(ancestors[ancestors.indexOf(output) + 1] ?? element)) return false;
    if (isTaskRecord(element)) {
      const record = toRecord(element);
      // For "none", Siebel may send one record with every field empty.
      if (!Object.values(record).every(isBlank)) this.#records.push(record);
    } else if (element.name === "MediaURL" && ancestors.at(-1) !== output) {
      this.#hasIdOutsideRecords ||= !isBlank(element.text);
    }
    return true;
  };

  *[Symbol.iterator](): Iterator<SiebelRecord> {
    for (const record of this.#records) {
      const note = noteOnLostText(record);
      yield note ? { ...record, [NOTE]: note } : record;
    }
  }
}
