import { forEachGently } from "../base/each.ts";
import { BadInput } from "../base/errors.ts";
import type { Entry } from "../spool/catalog.ts";
import { historyFiles, readHistory } from "../spool/history-reader.ts";
import { oldestFirst } from "../spool/names.ts";
import { isParked } from "../spool/states.ts";
import type { EventSummary, Page, Search } from "./api-types.ts";
import { readEvent, readFinished, summarise } from "./event.ts";
import { compileFilter, type Matcher } from "./filter.ts";
import type { View } from "./view.ts";
import { createExplainer, explain } from "./why.ts";

const USUAL_PAGE = 100;
/** Files looked at for one page, so that a search for something rare answers in parts. */
const MOST_LOOKED_AT = 10_000;

/** `spool/<last id>`, or `<day's file>/<last id and its end>`; nothing after the slash is the beginning. */
const CURSOR = /^(spool|\d{4}-\d\d-\d\d\.jsonl)\/(.*)$/;

/** The entries whose names match, oldest first. */
export async function selectByName(view: View, matcher: Matcher, after = ""): Promise<Entry[]> {
  const entries: Entry[] = [];
  await view.catalog.walk((entry) => void (entry.id > after && matcher.byName(entry) && entries.push(entry)));
  return entries.sort(oldestFirst);
}

/** The matches of one page, or for a count only their number. */
class Matches {
  readonly events: EventSummary[] = [];
  /** The ids of those that may finish just now, and so be in the history too. */
  readonly inSpool = new Set<string>();
  count = 0;
  readonly #query: Search;

  constructor(query: Search) {
    this.#query = query;
  }

  get isFull(): boolean {
    return this.events.length === (this.#query.limit ?? USUAL_PAGE);
  }

  add(summary: () => EventSummary): void {
    this.count++;
    if (!this.#query.count) this.events.push(summary());
  }

  page(rest: Pick<Page, "next" | "remaining">): Page {
    return { events: this.events, ...(this.#query.count && { count: this.count }), ...rest };
  }
}

async function searchSpool(view: View, matcher: Matcher, after: string, matches: Matches, brief: boolean) {
  const entries = await selectByName(view, matcher, after);
  const explainer = brief ? undefined : await createExplainer(view);
  const full = new AbortController();
  let lookedAt = 0;
  async function look(entry: Entry): Promise<void> {
    lookedAt++;
    if (!view.catalog.has(entry)) return;
    // A name holds only the start of a very long key.
    const namesWillDo = brief && !matcher.byContent && !entry.key.includes("~");
    const reading = namesWillDo ? { entry } : await readEvent(view, entry);
    if (!reading || matcher.byContent?.(reading) === false) return;
    if (!isParked(entry.state)) matches.inSpool.add(entry.id);
    matches.add(() => ({ ...summarise(view, reading), why: explainer?.(reading).why }));
    if (matches.isFull) full.abort();
  }
  await forEachGently(entries.slice(0, MOST_LOOKED_AT), look, { signal: full.signal });
  const remaining = entries.length - lookedAt;
  return matches.page({ remaining, next: remaining > 0 ? `spool/${entries[lookedAt - 1]?.id}` : undefined });
}

/** Gives the place to go on from if the page is full. */
async function searchDay(view: View, matcher: Matcher, day: string, after: string, matches: Matches) {
  // An event that was put back by hand is in the history twice, so its id alone is not a place.
  let marks = after ? after.split("_") : undefined;
  function wanted(line: string): boolean {
    if (!marks) return matcher.mayBeIn(line);
    if (marks.every((mark) => line.includes(mark))) marks = undefined;
    return false;
  }
  for await (const record of readHistory({ ...view.disk, list: async () => [day] }, view.root, wanted)) {
    if (matches.inSpool.has(record.id) || !matcher.byName({ ...record, state: "done" })) continue;
    const reading = readFinished(record);
    if (matcher.byContent?.(reading) === false) continue;
    matches.add(() => ({ ...summarise(view, reading), why: explain(view, reading, []).why }));
    if (matches.isFull) return `${day}/${record.id}_${record.finished}`;
  }
  return undefined;
}

/** Throws BadInput. */
export async function search(view: View, query: Search): Promise<Page> {
  const { cursor = "spool/", state } = query;
  const matches = new Matches(query);
  const matcher = compileFilter(view, query);
  const [, place, after = ""] = CURSOR.exec(cursor) ?? [];
  if (!place) throw new BadInput("The cursor must be the `next` of an earlier page.");
  const page: Page =
    place === "spool"
      ? await searchSpool(view, matcher, after, matches, Boolean(query.brief || query.count))
      : matches.page({ remaining: 0 });
  if (page.next || !(state ? state.includes("done") : query.history)) return page;

  const days = (await historyFiles(view.disk, view.root))
    .filter((day) => (place === "spool" || day <= place) && day.replaceAll("-", "") >= matcher.firstId.slice(0, 8))
    .reverse();
  const [day] = days;
  if (day === undefined) return page;
  const next = matches.isFull ? `${day}/` : await searchDay(view, matcher, day, day === place ? after : "", matches);
  if (next) return matches.page({ remaining: days.length, next });
  return matches.page({ remaining: days.length - 1, next: days[1] && `${days[1]}/` });
}
