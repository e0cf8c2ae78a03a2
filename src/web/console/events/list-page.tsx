import "./events.css";
import { useRef, useState } from "preact/hooks";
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
import { useSearch, type Found } from "./search.ts";

/** The page from which each page was reached, since a cursor only leads forwards. */
const previousPages = new Map<string, string>();

function summaryOf({ events, searching, next, remaining }: Found, matching: number | undefined): string {
  if (!searching) {
    const total = matching === undefined ? "" : ` · ${numberText(matching)} in the spool now`;
    return `${counted(events.length, "event")} shown${total}`;
  }
  if (!next) return "Searching…";
  const left = next.startsWith("spool/") ? counted(remaining, "file") : `${counted(remaining, "day")} of history`;
  return `Searching… ${left} to go`;
}

export function ListPage({ status, params }: { status: SpoolStatus; params: URLSearchParams }) {
  const filter = readFilter(params);
  const history = params.get("history") === "true";
  const cursor = params.get("cursor") ?? undefined;
  const pageAt = (place?: string) => eventsAddress({ ...filter, history, cursor: place });
  const here = pageAt(cursor);

  const { reachable, revision } = useActions();
  const [refreshes, setRefreshes] = useState(0);
  const refresh = () => setRefreshes(refreshes + 1);
  // Rows do not move by themselves, so that nobody ticks one that has just taken another's place.
  const found = useSearch({ ...filter, history, cursor }, [revision, refreshes, reachable]);
  const scope = `${revision} ${here}`;
  const [ticked, setTicked] = useState({ scope, ids: new Set<string>() });
  const selected = found.events.filter(
    ({ id, state }) => ticked.scope === scope && ticked.ids.has(id) && state !== "done",
  );
  const results = useRef<HTMLElement>(null);
  useTitle("Events");

  const whole = inSpool(filter);
  const { events, next, searching, error } = found;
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
              <span aria-live="polite">{summaryOf(found, whole && countMatches(whole, status))}</span>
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
          {events.length > 0 && (
            <EventTable events={events} selected={selected} onSelect={(ids) => setTicked({ scope, ids })} />
          )}
          {events.length === 0 && !searching && (
            <p class="nothing muted">
              No {cursor && "further "}event matches.{" "}
              {!history && !filter.state && (
                <a href={eventsAddress({ ...filter, history: true })}>Look in the history too</a>
              )}
            </p>
          )}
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
