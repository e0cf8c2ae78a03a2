import "./events.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { counted, numberText } from "../../../base/counts.ts";
import type { SpoolStatus } from "../../../operations/api-types.ts";
import { sentence } from "../../shared/format.ts";
import { useTitle } from "../../shared/hooks.ts";
import { Banner, Button } from "../../shared/parts.tsx";
import { useActions } from "../actions/actions.tsx";
import { BulkButtons } from "../actions/bulk-actions.tsx";
import { eventsAddress } from "../address.ts";
import { EventTable } from "./event-table.tsx";
import { FilterForm } from "./filter-form.tsx";
import { countMatches, inSpool, readFilter } from "./filter.ts";
import { isInSpool, useSearch, useTotal, type Found, type ListVisit, type Total } from "./search.ts";

/** The page from which each page was reached, since a cursor only leads forwards. */
const previousPages = new Map<string, string>();

function totalText(inSpoolNow: number | undefined, total: Total | undefined): string {
  if (inSpoolNow !== undefined) return ` · ${numberText(inSpoolNow)} in the spool now`;
  return total ? ` · ${numberText(total.count)} matching ${total.counting ? "so far…" : "in all"}` : "";
}

function summaryOf({ events, searching, next, remaining }: Found, total: string): string {
  if (!searching) return `${counted(events.length, "event")} shown${total}`;
  if (!next) return "Searching…";
  const left = next.startsWith("spool/") ? counted(remaining, "file") : `${counted(remaining, "day")} of history`;
  return `Searching… ${left} to go`;
}

export function ListPage({
  status,
  params,
  visit,
}: {
  status: SpoolStatus;
  params: URLSearchParams;
  visit: ListVisit;
}) {
  const filter = readFilter(params);
  const history = params.get("history") === "true";
  const cursor = params.get("cursor") ?? undefined;
  const pageAt = (place?: string) => eventsAddress({ ...filter, history, cursor: place });
  const here = pageAt(cursor);

  const { reachable, revision } = useActions();
  const { found, refresh, refreshes } = useSearch({ ...filter, history, cursor }, visit, reachable, revision);
  const { events, next, searching, error } = found;
  const whole = inSpool(filter);
  const withHistory = filter.state?.includes("done") ?? history;
  const inSpoolNow = whole && !withHistory ? countMatches(whole, status) : undefined;
  const mustCount = inSpoolNow === undefined && Boolean(cursor ?? (!searching && next));
  const counting = useTotal(mustCount ? { ...filter, history } : undefined, [refreshes]);
  const total = mustCount ? counting : { count: events.length, counting: false };

  // An empty list has no rows that could move.
  const isBehind = !searching && !cursor && error === undefined && events.length === 0 && Boolean(inSpoolNow);
  useEffect(() => void (isBehind && refresh()), [status.at]);

  const [, redraw] = useState({});
  const ticked = visit.ticked?.revision === revision ? visit.ticked.ids : undefined;
  const selected = events.filter((event) => ticked?.has(event.id) && isInSpool(event));
  const tick = (ids: Set<string>) => redraw((visit.ticked = { revision, ids }));
  const results = useRef<HTMLElement>(null);
  useTitle("Events");

  function turnTo(page: string) {
    location.hash = page;
    results.current?.focus();
  }
  function turnOn() {
    previousPages.set(pageAt(next), here);
    turnTo(pageAt(next));
  }
  const previous = previousPages.get(here);

  return (
    <>
      <h1>Events</h1>
      <FilterForm filter={filter} history={history} groups={status.groups.map(({ name }) => name)} onRepeat={refresh} />
      {error !== undefined ? (
        reachable && <Banner tone="danger">{sentence(error)}</Banner>
      ) : (
        <section ref={results} tabIndex={-1} class="card results" aria-label="Results" aria-busy={searching}>
          <div class="heading">
            <div class="row">
              <span aria-live="polite">{summaryOf(found, totalText(inSpoolNow, total))}</span>
              <Button small onPress={refresh}>
                Refresh
              </Button>
            </div>
            {whole && (
              <div class="row" role="group" aria-labelledby="scope">
                <span id="scope" class={selected.length > 0 ? "badge accent" : "muted"}>
                  {selected.length > 0 ? `${selected.length} selected` : "All matching"}
                </span>
                <BulkButtons small target={selected.length > 0 ? { events: selected } : { filter: whole }} />
              </div>
            )}
          </div>
          {!history && !filter.state && Object.keys(filter).length > 0 && (
            <p class="hint muted">
              Finished events are left out.{" "}
              <a href={eventsAddress({ ...filter, history: true })}>Look in the history too</a>
            </p>
          )}
          {events.length > 0 && <EventTable events={events} selected={selected} onSelect={tick} />}
          {events.length === 0 && !searching && <p class="nothing muted">No {cursor && "further "}event matches.</p>}
          {(cursor || (next && !searching)) && (
            <nav class="row end" aria-label="Result pages">
              <Button small disabled={!cursor} onPress={() => turnTo(pageAt())}>
                First
              </Button>
              <Button small disabled={!previous} onPress={() => previous && turnTo(previous)}>
                Previous
              </Button>
              <Button small disabled={!next || searching} onPress={turnOn}>
                Next
              </Button>
            </nav>
          )}
        </section>
      )}
    </>
  );
}
