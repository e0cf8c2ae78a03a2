import { useEffect, useState } from "preact/hooks";
import type { EventSummary, Page, Search } from "../../../operations/api-types.ts";
import { get } from "../../shared/api.ts";
import { usePoll } from "../../shared/hooks.ts";
import { queryOf } from "../address.ts";
import type { Visit } from "../visits.ts";

const PAGE_SIZE = 50;
const FOLLOW_EVERY_MS = 2000;

/** `gone`: it has left the spool, and today's history does not have it. */
export type Row = EventSummary & { gone?: boolean };
/** Once it is not `searching`, it has a `next` only if something more matches. */
export type Found = Omit<Page, "events"> & { events: Row[]; searching: boolean; error?: unknown };
export type ListVisit = Visit & { found?: Found; ticked?: { revision: number; ids: Set<string> } };

const NOTHING_YET: Found = { events: [], remaining: 0, searching: true };

const getPage = (search: Search, signal: AbortSignal) => get<Page>(`api/events${queryOf(search)}`, signal);

export const isInSpool = ({ state, gone }: Row): boolean => state !== "done" && !gone;

/** The daemon answers a long search in parts, which are shown as they come. */
async function findPage(search: Search, signal: AbortSignal, show: (found: Found) => void): Promise<Found> {
  let page: Page = { events: [], remaining: 0, next: search.cursor };
  do {
    const part = await getPage({ ...search, limit: PAGE_SIZE - page.events.length, cursor: page.next }, signal);
    page = { ...part, events: [...page.events, ...part.events] };
    if (page.next) show({ ...page, searching: true });
  } while (page.next && page.events.length < PAGE_SIZE);
  while (page.next) {
    const { events, next, remaining } = await getPage({ ...search, brief: true, limit: 1, cursor: page.next }, signal);
    if (events.length > 0) break;
    page = { events: page.events, next, remaining };
    if (next) show({ ...page, searching: true });
  }
  return { ...page, searching: false };
}

/** The same rows, as they stand now. */
async function follow(rows: Row[], signal: AbortSignal): Promise<Row[]> {
  const ids = rows.filter(isInSpool).map(({ id }) => id);
  if (ids.length === 0) return rows;
  const { events } = await getPage({ ids, history: true, limit: ids.length }, signal);
  return rows.map((row) => (isInSpool(row) ? (events.find(({ id }) => id === row.id) ?? { ...row, gone: true }) : row));
}

/** One page. Its rows follow their events, but keep their places until `refresh`, lest a tick land on another. */
export function useSearch(search: Search, visit: ListVisit, reachable: boolean, revision: number) {
  const [sofar, setSofar] = useState({ visit, found: NOTHING_YET });
  const [refreshes, setRefreshes] = useState(0);
  useEffect(() => {
    if (visit.found) return undefined;
    const stop = new AbortController();
    const show = (found: Found) => void (stop.signal.aborted || setSofar({ visit, found }));
    findPage(search, stop.signal, show).then(
      (found) => show((visit.found = found)),
      (error: unknown) => show({ ...NOTHING_YET, searching: false, error }),
    );
    return () => stop.abort();
  }, [visit, refreshes, reachable]);

  async function followRows(signal: AbortSignal) {
    const { found } = visit;
    const events = found && (await follow(found.events, signal));
    if (events && visit.found === found) visit.found = { ...found, events };
  }
  usePoll(followRows, { everyMs: FOLLOW_EVERY_MS }, [visit, revision]);

  function refresh() {
    setSofar({ visit, found: { ...(visit.found ?? NOTHING_YET), next: undefined, searching: true } });
    visit.found = undefined;
    setRefreshes((count) => count + 1);
  }
  return { found: visit.found ?? (sofar.visit === visit ? sofar.found : NOTHING_YET), refresh, refreshes };
}

export type Total = { count: number; counting: boolean };

/** How many match, on all pages. Without a search it counts nothing. */
export function useTotal(search: Search | undefined, inputs: unknown[]): Total | undefined {
  const query = search && queryOf(search);
  const [total, setTotal] = useState<Total & { query: string | undefined }>();
  useEffect(() => {
    if (!search) return undefined;
    const stop = new AbortController();
    async function countFrom(cursor: string | undefined, before: number): Promise<void> {
      const { count = 0, next } = await getPage({ ...search, count: true, cursor }, stop.signal);
      setTotal({ query, count: before + count, counting: next !== undefined });
      if (next) await countFrom(next, before + count);
    }
    // The search itself shows what is wrong.
    countFrom(undefined, 0).catch(() => stop.signal.aborted || setTotal(undefined));
    return () => stop.abort();
  }, [query, ...inputs]);
  return search && total?.query === query ? total : undefined;
}
