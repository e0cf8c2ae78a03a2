import type { Command } from "commander";
import type { EventDetail } from "../operations/api-types.ts";
import type { Readings } from "../operations/operations.ts";
import { ageText, dueNote, statusText } from "../operations/words.ts";
import { quoted, withSpool } from "../base/text.ts";
import { readable } from "../task/mail-text.ts";
import { needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { searchAll } from "./shared/filter.ts";
import { answer, remark, timeText } from "./shared/output.ts";
import { withProgress } from "./shared/progress.ts";
import { reachToRead } from "./shared/reach.ts";
import { fit, table } from "./shared/table.ts";

const MOST_OF_A_SENDER = 5;
const MOST_OF_A_FILE = 10;
const LONGEST_FIELD = 300;
const MAIL_FIELDS = ["MediaURL", "Sender", "Destination", "Subject"];

function importLines({ key, imported }: EventDetail, spool: string): string[] {
  if (!imported) return [];
  const shown = imported.keys.slice(0, MOST_OF_A_FILE).map((id) => `evtspool show ${quoted(spool)} ${quoted(id)}`);
  const rest = imported.count - shown.length;
  const more = `and ${rest} more: evtspool list ${quoted(spool)} --history --kind task --text ${quoted(`${key}.evt`)}`;
  return ["", "  Its tasks:", ...[...shown, ...(rest > 0 ? [more] : [])].map((line) => `    ${line}`)];
}

function detailLines(event: EventDetail, spool: string): string[] {
  const { key, state, group, why, remedy, error, nextTry, siebelStatus, fields, timeline } = event;
  const isMail = event.sender !== undefined;
  const others = Object.entries(fields).filter(([name]) => !isMail || !MAIL_FIELDS.includes(name));
  const facts: [string, string | undefined][] = [
    ["Last error", error && withSpool(error, spool)],
    ["Next try", nextTry && timeText(nextTry)],
    ["What to do", remedy && withSpool(remedy, spool)],
    ["From", event.sender],
    ["To", event.recipient],
    ["Subject", event.subject],
    ["Received", `${timeText(event.received)}, ${ageText(event.ageMs)} ago`],
    ["Due", event.dueAt && timeText(event.dueAt) + dueNote(event, Date.now())],
    ["Priority", event.priority?.toString()],
    ["Agent", event.agentId],
    ["In Siebel", siebelStatus && statusText(siebelStatus)],
    ["File", event.file],
    ...others.map(([name, value]): [string, string] => [
      name,
      fit(typeof value === "string" ? readable(value) : JSON.stringify(value), LONGEST_FIELD),
    ]),
  ];
  const known = facts.flatMap(([name, value]) => (value ? [[name, value]] : []));
  const moments = timeline.map(({ at, text }) => [at ? timeText(at) : "", withSpool(text, spool)]);
  return [
    `${key} is ${state === "done" ? "done" : `.${state}`}, in the group ${group}. ${withSpool(why, spool)}`,
    ...[known, moments].flatMap((rows) => ["", ...table(rows).map((line) => `  ${line}`)]),
    ...importLines(event, spool),
  ];
}

async function find(readings: Readings, name: string): Promise<{ events: EventDetail[]; more: boolean }> {
  const named = await withProgress("Searching", () => readings.show(name));
  if (named.events.length > 0 || !name.includes("@")) return { ...named, more: false };
  const { events, more } = await searchAll(readings, { sender: name, history: true, brief: true }, MOST_OF_A_SENDER);
  const details: EventDetail[] = [];
  for (const id of new Set(events.map((event) => event.id))) details.push(...(await readings.show(id)).events);
  return { events: details, more };
}

async function show(spool: string, given: string, options: UsualOptions, command: Command): Promise<void> {
  const name = given.trim();
  if (!name) command.error("error: the id is empty");
  const result = await find(await reachToRead(spool), name);
  answer(options, result, () => result.events.flatMap((event) => ["", ...detailLines(event, spool)]).slice(1));
  const list = (option: string) => `evtspool list ${quoted(spool)} ${option} ${quoted(name)}`;
  if (result.more) remark(`This sender has more. For all, run: ${list("--sender")}`);
  needsAttention(result.events.length === 0);
  if (result.events.length > 0) return;
  remark(`${name} is in neither the spool nor the history. To search every field, run: ${list("--text")}`);
}

export function addShow(program: Command): void {
  spoolCommand(program, {
    name: "show",
    description: "Show where a task is and why: its agent, its last error, its next try and its timeline.",
    examples: ["evtspool show spool 1-58DME", "evtspool show spool anna@example.org"],
  })
    .argument("<id>", "a MediaURL, an event id, a file name, or a sender's address")
    .action(show);
}
