// requeue, hold, release and cancel.
import type { Command } from "commander";
import type { BulkAction, BulkResult, EventEffect, Filter } from "../operations/api-types.ts";
import type { Operations } from "../operations/operations.ts";
import { countEffects, filterFor } from "../operations/selection.ts";
import { counted, numberText } from "../base/counts.ts";
import { UserError } from "../base/errors.ts";
import { agrees } from "./shared/ask.ts";
import { needsAttention, readInput, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { addFilterOptions, filterOf, searchAll } from "./shared/filter.ts";
import { ACTS_AT_START, answer, remark } from "./shared/output.ts";
import { inBatches } from "./shared/progress.ts";
import { reachToChange } from "./shared/reach.ts";
import { table } from "./shared/table.ts";
import { outcomeWords } from "../operations/words.ts";

type BulkOptions = UsualOptions & Filter & { all?: true; yes?: true; column?: string };
/** With both, the ids are those that the filter found, and it must still hold for them. */
type Selection = { ids?: string[]; filter?: Filter };

const LARGEST_ID_LIST = 32 * 2 ** 20;
const MOST_LINES = 20;

async function pipedIds(column: string | undefined): Promise<string[]> {
  const { readIdList } = await import("./shared/id-list.ts");
  return readIdList(await readInput("-", LARGEST_ID_LIST), column?.trim());
}

async function selectionOf(names: string[], options: BulkOptions, command: Command): Promise<Selection> {
  const filter = filterOf(options) ?? (options.all && {});
  if (!filter === (names.length === 0)) command.error("error: give either ids, or filters or --all");
  if (options.column !== undefined && !names.includes("-")) command.error("error: --column needs - in place of ids");
  if (filter) return { filter };
  const piped = names.includes("-") ? await pipedIds(options.column) : [];
  const given = names.filter((name) => name !== "-").map((name) => name.trim());
  return { ids: [...new Set([...given, ...piped])] };
}

async function carryOut(operations: Operations, action: BulkAction, selection: Selection, dryRun = false) {
  const { filter } = selection;
  const find = () => searchAll(operations, { ...filterFor(action, filter ?? {}), brief: true });
  const ids = selection.ids ?? (await find()).events.map(({ id }) => id);
  const events: EventEffect[] = [];
  await inBatches(dryRun ? "Looking" : "Working", ids, async (batch) => {
    events.push(...(await operations.bulkAction(action, { ids: batch, filter, dryRun })).events);
  });
  return { dryRun, counts: countEffects(events), events };
}

/** By event id, and with no filter, so that just those are taken. The daemon's `upTo` would not outlast its start or stop. */
async function cancelShown(operations: Operations, shown: EventEffect[]): Promise<BulkResult> {
  const ids = shown.flatMap(({ id, key, effect }) => (effect === "changed" ? (id ?? key) : []));
  const done = (await carryOut(operations, "cancel", { ids })).events;
  const byName = new Map(done.map((each) => [each.id ?? each.key, each]));
  const events = shown.map((before) => {
    const after = byName.get(before.id ?? before.key) ?? before;
    return { ...after, key: before.key, overtaken: before.effect !== after.effect || undefined };
  });
  return { dryRun: false, counts: countEffects(events), events };
}

/** Names every event that did not go as asked, and in a dry run the others too, unless `brief`. */
function resultLines(action: BulkAction, { dryRun, counts, events }: BulkResult, brief = !dryRun): string[] {
  if (events.length === 0) return [`There is nothing to ${action}.`];
  const done = outcomeWords(action, dryRun);
  let usual = 0;
  const shown = events.filter(
    ({ effect, overtaken }) =>
      effect === "refused" || effect === "missing" || overtaken || !brief || ++usual <= MOST_LINES,
  );
  const rows = shown.map(({ key, from, effect, note }) => [
    key,
    from ? `.${from}` : "-",
    [effect === "changed" ? done : effect, note].filter(Boolean).join(": "),
  ]);
  const others = (["unchanged", "refused", "missing"] as const).filter((effect) => counts[effect] > 0);
  const totals = [
    `${counted(counts.changed, "event")} ${done}`,
    ...others.map((each) => `${numberText(counts[each])} ${each}`),
  ];
  const more = usual > MOST_LINES ? [`and ${numberText(usual - MOST_LINES)} more`] : [];
  return [...table(rows), ...more, `${totals.join(", ")}.`];
}

function reportResult(action: BulkAction, result: BulkResult, options: UsualOptions, running: boolean): void {
  const { counts, events, dryRun } = result;
  const waits = !running && !dryRun && counts.changed > 0;
  answer(options, result, () => [...resultLines(action, result), ...(waits ? [ACTS_AT_START] : [])]);
  needsAttention(events.length === 0 || counts.refused + counts.missing > 0);
}

/** Shows what would be canceled, and asks. Gives what was shown; undefined if there is nothing to cancel. */
async function confirmCancel(spool: string, selection: Selection, options: BulkOptions, mayAsk: boolean) {
  // A dry run holds no lock, so a daemon can start while the question stands.
  const { operations, running } = await reachToChange(spool, { dryRun: true });
  const plan = await carryOut(operations, "cancel", selection, true);
  if (plan.counts.changed === 0) return void reportResult("cancel", { ...plan, dryRun: false }, options, running);
  resultLines("cancel", plan, true).forEach(remark);
  if (!mayAsk)
    throw new UserError("Nothing was canceled, since there is no terminal to ask on. Add --yes to go ahead.");
  if (!(await agrees(`Cancel ${counted(plan.counts.changed, "task")}? This cannot be undone. [y/N] `))) {
    throw new UserError("Nothing was canceled.");
  }
  return plan.events;
}

const HELP: Record<BulkAction, { description: string; examples: string[] }> = {
  requeue: {
    description: "Run events in .crash, .failed, .error or .paused again, with their strikes cleared.",
    examples: ["evtspool requeue spool 1-58DME", "evtspool requeue spool --state crash --dry-run"],
  },
  hold: {
    description: "Put events on hold, and withdraw them from the router, until they are released.",
    examples: ["evtspool hold spool 1-58DME", 'evtspool hold spool --subject "Out of office"'],
  },
  release: {
    description: "Let events that are on hold go on.",
    examples: ["evtspool release spool 1-58DME", "evtspool release spool --all"],
  },
  cancel: {
    description: "Cancel tasks as RemoveTask does: the router drops them, and Siebel gets 03.",
    examples: [
      "evtspool cancel spool 1-58DME",
      "evtspool cancel spool --sender mailer-daemon --older-than 1d",
      "evtspool cancel spool --yes - < ids.txt",
      'evtspool cancel spool --dry-run --column "Ticket" - < export.csv',
    ],
  },
};

/** Only cancel asks first, since the others can be taken back. */
export function addBulkAction(program: Command, action: BulkAction): void {
  const command = spoolCommand(program, { name: action, ...HELP[action], changes: true })
    .argument("[ids...]", "MediaURLs, event ids or file names; - reads them from standard input")
    .option("--column <heading>", "the heading or number of the ids' column, if standard input is a table")
    .option("--all", `all that it can ${action}, in place of ids or filters`);
  if (action === "cancel") command.option("-y, --yes", "do not ask before canceling by filter, or more than one id");
  addFilterOptions(command).action(async (spool: string, names: string[], options: BulkOptions) => {
    const given = await selectionOf(names, options, command);
    const isMany = given.ids === undefined || given.ids.length > 1;
    const asks = action === "cancel" && isMany && !options.yes && !options.dryRun;
    const shown = asks && (await confirmCancel(spool, given, options, process.stdin.isTTY && !names.includes("-")));
    if (shown === undefined) return;
    const { operations, running } = await reachToChange(spool, options);
    const result = await (shown ? cancelShown(operations, shown) : carryOut(operations, action, given, options.dryRun));
    reportResult(action, result, options, running);
  });
}
