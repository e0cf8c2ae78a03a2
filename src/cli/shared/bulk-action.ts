// What requeue, hold, release and cancel share.
import type { Command } from "commander";
import type { BulkAction, Filter, BulkResult } from "../../operations/api-types.ts";
import type { Operations } from "../../operations/operations.ts";
import { filterFor } from "../../operations/selection.ts";
import { counted, numberText } from "../../base/counts.ts";
import { spoolCommand, type Usual } from "./command.ts";
import { needsAttention } from "./exit.ts";
import { addFilterOptions, filterOf, searchAll } from "./filter.ts";
import { readIdList } from "./id-list.ts";
import { readInput } from "./input.ts";
import { answer } from "./output.ts";
import { inBatches } from "./progress.ts";
import { reachToChange } from "./reach.ts";
import { table } from "./table.ts";

export type BulkOptions = Usual & Filter & { all?: true };
/** With both, the ids are those that the filter found, and it must still hold for them. */
type Selection = { ids?: string[]; filter?: Filter };

const LARGEST_ID_LIST = 32 * 2 ** 20;
const MOST_LINES = 20;
const DONE: Record<BulkAction, string> = {
  requeue: "requeued",
  hold: "put on hold",
  release: "released",
  cancel: "canceled",
};

export function orderCommand(program: Command, name: BulkAction, description: string, examples: string[]): Command {
  return spoolCommand(program, { name, description, examples, changes: true })
    .argument("[ids...]", "MediaURLs, event ids or file names; - reads them from standard input")
    .option("--all", `all that it can ${name}, in place of ids or filters`);
}

export async function selectionOf(names: string[], options: BulkOptions, command: Command): Promise<Selection> {
  const filter = filterOf(options) ?? (options.all && {});
  if (!filter === (names.length === 0)) command.error("error: give either ids, or filters or --all");
  if (filter) return { filter };
  const piped = names.includes("-") ? readIdList(await readInput("-", LARGEST_ID_LIST)) : [];
  const given = names.filter((name) => name !== "-").map((name) => name.trim());
  return { ids: [...new Set([...given, ...piped])] };
}

export async function giveOrder(operations: Operations, action: BulkAction, selection: Selection, dryRun = false) {
  const { filter } = selection;
  const find = () => searchAll(operations, { ...filterFor(action, filter ?? {}), brief: true });
  const ids = selection.ids ?? (await find()).events.map(({ id }) => id);
  const result: BulkResult = { dryRun, counts: { changed: 0, unchanged: 0, refused: 0, missing: 0 }, events: [] };
  await inBatches(dryRun ? "Looking" : "Working", ids, async (batch) => {
    const { events } = await operations.bulkAction(action, { ids: batch, filter, dryRun });
    for (const { effect } of events) result.counts[effect]++;
    result.events.push(...events);
  });
  return result;
}

/** Names every event that did not go as ordered, and in a dry run the others too, unless `brief`. */
export function resultLines(action: BulkAction, { dryRun, counts, events }: BulkResult, brief = !dryRun): string[] {
  if (events.length === 0) return [`There is nothing to ${action}.`];
  const done = `${dryRun ? "would be " : ""}${DONE[action]}`;
  let usual = 0;
  const shown = events.filter(
    ({ effect }) => effect === "refused" || effect === "missing" || !brief || ++usual <= MOST_LINES,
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

export function reportResult(action: BulkAction, result: BulkResult, options: Usual, running: boolean): void {
  const { counts, events, dryRun } = result;
  const waits = !running && !dryRun && counts.changed > 0;
  answer(options, result, () => [
    ...resultLines(action, result),
    ...(waits ? ["No daemon is running: it acts on this when it starts."] : []),
  ]);
  needsAttention(events.length === 0 || counts.refused + counts.missing > 0);
}

/** A bulk action that can be taken back, and so asks nothing. */
export function addMove(program: Command, action: BulkAction, description: string, examples: string[]): void {
  addFilterOptions(orderCommand(program, action, description, examples)).action(
    async (spool: string, names: string[], options: BulkOptions, command: Command) => {
      const selection = await selectionOf(names, options, command);
      const { operations, running } = await reachToChange(spool, options);
      reportResult(action, await giveOrder(operations, action, selection, options.dryRun), options, running);
    },
  );
}
