import { Option, type Command } from "commander";
import type { EventSummary, Filter } from "../operations/api-types.ts";
import { numberText } from "../base/counts.ts";
import { limitOption, mostToShow, needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { addFilterOptions, filterOf, searchAll } from "./shared/filter.ts";
import { answer, remark } from "./shared/output.ts";
import { ageText, reasonOf } from "../operations/words.ts";
import { reachToRead } from "./shared/reach.ts";
import { fit, table } from "./shared/table.ts";

type ListOptions = UsualOptions & Filter & { history?: boolean; limit?: number; ids?: true };

function rowOf(event: EventSummary): string[] {
  const { key, group, state, ageMs, sender, subject } = event;
  const reason = reasonOf(event);
  return [key, group, state, ageText(ageMs), fit(sender || "-", 28), fit(subject || "-", 32), fit(reason ?? "", 160)];
}

async function list(spool: string, options: ListOptions): Promise<void> {
  const filter = filterOf(options);
  const { sender, subject, text, ids } = options;
  // Whoever looks for a customer's mail does not know yet whether it is done.
  const history = options.history ?? (!ids && (sender ?? subject ?? text) !== undefined);
  const most = mostToShow(options);
  const result = await searchAll(await reachToRead(spool), { ...filter, history, brief: ids }, most);
  const { events, more } = result;
  answer(options, result, () => {
    if (ids || events.length === 0) return events.map(({ id }) => id);
    return table([["ID", "GROUP", "STATE", "AGE", "SENDER", "SUBJECT", "WHY"], ...events.map(rowOf)]);
  });
  needsAttention(filter !== undefined && events.length === 0);
  if (more) remark(`These are the first ${numberText(most)}. For the rest, add --limit all.`);
  if (events.length > 0 || options.json) return;
  const searched = (filter?.state ? filter.state.includes("done") : history) ? "the spool or the history" : "the spool";
  remark(filter ? `Nothing in ${searched} matches.` : `There is nothing in ${searched}.`);
}

export function addList(program: Command): void {
  const command = spoolCommand(program, {
    name: "list",
    description: "List the events in the spool, oldest first, and then those in the history, newest first.",
    examples: ["evtspool list spool --sender anna@example.org", "evtspool list spool --state waiting --older-than 1h"],
  })
    .option("--history", "the history too; usual with --sender, --subject or --text")
    .option("--no-history", "the spool alone")
    .addOption(limitOption())
    .addOption(new Option("--ids", "print event ids alone, for another command's standard input").conflicts("json"));
  addFilterOptions(command).action(list);
}
