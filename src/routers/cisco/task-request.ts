// A ticket as the XML that CCP takes, fitted to Cisco's limits.
import { createHash } from "node:crypto";
import { shorten } from "../../base/text.ts";
import { textElement } from "../../soap/xml.ts";
import type { Task, TaskField } from "../../task/task.ts";
import type { Ticket } from "../router.ts";
import { toLatin1 } from "./latin1.ts";

export const LONGEST_SELECTOR = 32;
const LONGEST_NAME = 100;
const LONGEST_CALL_VARIABLE = 40;
const LONGEST_ECC = 210;
const ALL_ECC = 2000;

type Mapping = { mediaUrlVariables: string[]; variables: Record<string, TaskField> };

/** "pv3" gives "cv_3" and "ECC.user.x" gives "user_user.x"; any other key gives undefined. */
export function ciscoName(key: string): string | undefined {
  const [, number, ecc] = /^(?:pv(10|[1-9])|ECC\.([\w.[\]-]{1,64}))$/i.exec(key) ?? [];
  return number ? `cv_${number}` : ecc && `user_${ecc}`;
}

/** Cisco ignores any other ECC name without a word, an array's element too. */
const USABLE_ECC = /^user_(?=.{1,32}$)user\.[\w.-]+$/;
const ECC_RULE = 'Cisco ignores an ECC name unless it starts with "user.", has at most 32 bytes and is no array';

/** Letters and digits alone, which mean nothing in CCP's search syntax. */
function tag(kind: string, ...parts: string[]): string {
  return `evtspool${kind}${createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32)}`;
}

export const ticketTag = ({ id, task }: Ticket) => tag("ticket", id, task.MediaURL);
export const mediaTag = ({ task }: Ticket) => tag("media", task.MediaURL);

type Variable = { key: string; field: TaskField };
type Note = (text: string) => void;

const longestValue = (name: string) => (name.startsWith("cv_") ? LONGEST_CALL_VARIABLE : LONGEST_ECC);

/** By Cisco's name. A task's own key wins over the config, but never takes the MediaURL's last place. */
function chooseVariables(task: Task, mapping: Mapping, note: Note): Map<string, Variable> {
  const chosen = new Map<string, Variable>();
  const { MediaURL } = task;
  const choose = (key: string, field: TaskField) => {
    if (task[field] === undefined) return;
    const name = ciscoName(key);
    if (/^ECC\./i.test(key) && !USABLE_ECC.test(name ?? "")) return note(`${field} was left out: ${ECC_RULE}`);
    if (!name) return note(`${field} was left out: its key is neither pv1 to pv10 nor ECC.<name>`);
    const places = [...chosen.values()].filter((each) => each.field === "MediaURL").length;
    if (field === "MediaURL" && (MediaURL.length > longestValue(name) || toLatin1(MediaURL) !== MediaURL)) {
      // A changed id could open another customer's activity.
      return note(`the MediaURL does not fit ${key} and was left out of it`);
    }
    const before = chosen.get(name)?.field;
    if (before === "MediaURL" && places === 1) return note(`${field} was left out: ${key} carries the MediaURL`);
    if (before) note(`${key} carries ${field} in place of ${before === "MediaURL" ? "the MediaURL" : before}`);
    chosen.set(name, { key, field });
  };
  for (const key of mapping.mediaUrlVariables) choose(key, "MediaURL");
  for (const [key, field] of Object.entries(mapping.variables)) choose(key, field);
  for (const n of [1, 2, 3, 4, 5] as const) {
    const key = task[`Key${n}`];
    if (key) choose(key, `Value${n}`);
  }
  return chosen;
}

function fit(text: string, longest: number, what: string, note: Note): string {
  const latin1 = toLatin1(text);
  if (latin1 !== text.normalize("NFC")) note(`${what} was changed to one line of Latin-1`);
  if (latin1.length > longest) note(`${what} was cut from ${latin1.length} to ${longest} bytes`);
  return shorten(latin1, longest);
}

function variableElements(task: Task, mapping: Mapping, note: Note): string[] {
  const variables = [...chooseVariables(task, mapping, note)];
  const isId = ([, { field }]: [string, Variable]) => Number(field === "MediaURL");
  let eccBytesLeft = ALL_ECC;
  return variables
    .sort((a, b) => isId(b) - isId(a))
    .flatMap(([name, { key, field }]) => {
      // Names are counted too, since Cisco does not say that they are free.
      const isEcc = name.startsWith("user_");
      const bytesLeft = Math.min(longestValue(name), isEcc ? eccBytesLeft - name.length : Infinity);
      if (bytesLeft <= 0) {
        note(`${field} in ${key} was left out: the ECC variables are full`);
        return [];
      }
      const value = fit(task[field] ?? "", bytesLeft, `${field} in ${key}`, note);
      if (isEcc) eccBytesLeft -= name.length + value.length;
      return [`<variable>${textElement("name", name)}${textElement("value", value)}</variable>`];
    });
}

/** The notes say what was fitted. They name fields and never quote them. */
export function taskRequest(ticket: Ticket, mapping: Mapping): { xml: string; notes: string[] } {
  const { task } = ticket;
  const notes: string[] = [];
  const note: Note = (text) => void notes.push(text);
  const elements = [
    textElement("name", fit(task.Sender, LONGEST_NAME, "Sender in name", note).trim() || "unknown"),
    textElement("title", task.MediaURL),
    textElement("scriptSelector", ticket.scriptSelector),
    textElement("requeueOnRecovery", "true"),
    `<tags>${textElement("tag", ticketTag(ticket))}${textElement("tag", mediaTag(ticket))}</tags>`,
    `<variables>${variableElements(task, mapping, note).join("")}</variables>`,
  ];
  return { xml: `<?xml version="1.0" encoding="UTF-8"?><Task>${elements.join("")}</Task>`, notes };
}
