// The simulated Siebel's table of activities, and its three inbound services.
import { writeTaskRecords } from "../soap/task-records.ts";
import { child, descendants, textElement, type XmlElement } from "../soap/xml.ts";
import { MCA_LENGTH } from "../task/status.ts";
import { bareTask, TASK_FIELDS, type Task } from "../task/task.ts";
import { fault } from "./siebel-faults.ts";

/** Nothing is checked, so a test can store an odd record: a field left out, a date that is none. */
export type Activity = Partial<Task> & { MediaURL: string };

/** What an update did to an activity's status. */
export type Write = { from: string | undefined; to: string; reason: string | undefined };
export type BeforeCommit = (updates: Activity[]) => Promise<void> | void;
type ActivityRow = { fields: Activity; written: Write[] };

/** In an activity's field, this is sent as the bytes F0 9F: an emoji that a column's length has cut in half. */
export const CUT_CHARACTER = "\u{10fffd}";

/** A message as Siebel sends it. */
export function toBytes(xml: string): Buffer {
  const parts = xml.split(CUT_CHARACTER).flatMap((part) => [Buffer.of(0xf0, 0x9f), Buffer.from(part)]);
  return Buffer.concat(parts.slice(1));
}

const MOST_ROWS = 10_000;
const WRITABLE = new Set<string>(TASK_FIELDS.filter((field) => field.startsWith("MCA_")));

function readAction({ children }: XmlElement): Activity {
  const changes: Record<string, string> & Activity = { MediaURL: "" };
  for (const { name, text } of children) {
    // An update and a task record spell the status field differently.
    const field = name === "MCA_RoutingStatus" ? "MCA_RouteStatus" : name;
    if (field !== "MediaURL") {
      if (!WRITABLE.has(field) || name === "MCA_RouteStatus") throw fault("unknownElement");
      if (text.length > MCA_LENGTH) throw fault("tooLong");
    }
    changes[field] = text;
  }
  if (!changes.MediaURL || !changes.MCA_RouteStatus) throw fault("badRow");
  return changes;
}

export class Activities {
  readonly rows = new Map<string, ActivityRow>();
  readonly badRows = new Set<string>();
  /** How many more updates of each MediaURL meet a write conflict. */
  readonly conflicts = new Map<string, number>();
  /** An update of one of these faults, until it is made again. */
  readonly deleted = new Set<string>();
  pageSize = Infinity;
  /** For each locked row, the updates that wait for it. */
  readonly #locks = new Map<string, (() => void)[]>();
  readonly #strict: boolean;

  constructor(strict: boolean) {
    this.#strict = strict;
  }

  put(fields: Activity): void {
    this.rows.set(fields.MediaURL, { fields, written: this.rows.get(fields.MediaURL)?.written ?? [] });
  }

  /** The activity, made if need be. */
  row(mediaUrl: string): ActivityRow {
    const row = this.rows.get(mediaUrl) ?? { fields: { ...bareTask(mediaUrl), ChannelType: "Email" }, written: [] };
    this.rows.set(mediaUrl, row);
    return row;
  }

  lock(mediaUrl: string): void {
    if (!this.#locks.has(mediaUrl)) this.#locks.set(mediaUrl, []);
  }

  unlock(mediaUrl: string): void {
    for (const goOn of this.#locks.get(mediaUrl) ?? []) goOn();
    this.#locks.delete(mediaUrl);
  }

  /** All rows or none, once none of them is locked. */
  async update(input: XmlElement, beforeCommit?: BeforeCommit): Promise<string> {
    const actions = descendants(input, "Action").map(readAction);
    if (beforeCommit) await beforeCommit(actions);
    for (;;) {
      const waiting = actions.map(({ MediaURL }) => this.#locks.get(MediaURL)).find(Boolean);
      if (!waiting) break;
      await new Promise<void>((goOn) => waiting.push(goOn));
    }
    for (const { MediaURL } of actions) this.#checkRow(MediaURL);
    for (const changes of actions) {
      const { fields, written } = this.row(changes.MediaURL);
      written.push({
        from: fields.MCA_RouteStatus,
        to: changes.MCA_RouteStatus ?? "",
        reason: changes.MCA_RerouteReason,
      });
      Object.assign(fields, changes);
    }
    return textElement("ns:MediaURL", actions.at(-1)?.MediaURL ?? "");
  }

  queryById(input: XmlElement): string {
    const row = this.rows.get(child(input, "MediaURL")?.text ?? "");
    if (!row && this.#strict) throw fault("missing");
    return row ? writeTaskRecords("NewTask", [row.fields]) : "";
  }

  queryByStatus(input: XmlElement): string {
    const status = child(input, "MCA_RoutingStatus")?.text;
    const all = [...this.rows.values()].filter(({ fields }) => fields.MCA_RouteStatus === status);
    const found = all.slice(0, this.pageSize);
    if (found.length > MOST_ROWS) throw fault("tooManyRows");
    return found.map(({ fields }) => writeTaskRecords("NewTask", [fields])).join("");
  }

  #checkRow(mediaUrl: string): void {
    if (this.badRows.has(mediaUrl)) throw fault("badRow");
    if ((this.#strict || this.deleted.has(mediaUrl)) && !this.rows.has(mediaUrl)) throw fault("missing");
    const conflicts = this.conflicts.get(mediaUrl);
    if (!conflicts) return;
    this.conflicts.set(mediaUrl, conflicts - 1);
    throw fault("conflict");
  }
}
