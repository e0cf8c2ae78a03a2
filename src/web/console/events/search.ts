import { useEffect, useState } from "preact/hooks";
import type { Page, Search } from "../../../operations/api-types.ts";
import { get } from "../../shared/api.ts";
import { queryOf } from "../address.ts";

const PAGE_SIZE = 50;

export type Found = Page & { searching: boolean; error?: unknown };
const NOTHING_YET: Found = { events: [], remaining: 0, searching: true };

/** One page. The daemon answers a long search in parts, which are shown as they come. */
export function useSearch(search: Search, inputs: unknown[]): Found {
  const query = queryOf(search);
  const [state, setState] = useState({ query, found: NOTHING_YET });
  useEffect(() => {
    const stop = new AbortController();
    const show = (found: Found) => stop.signal.aborted || setState({ query, found });
    async function run() {
      let page: Page = { events: [], remaining: 0, next: search.cursor };
      let searching = true;
      while (searching) {
        const limit = PAGE_SIZE - page.events.length;
        const part = await get<Page>(`api/events${queryOf({ ...search, limit, cursor: page.next })}`, stop.signal);
        page = { ...part, events: [...page.events, ...part.events] };
        searching = page.next !== undefined && page.events.length < PAGE_SIZE;
        show({ ...page, searching });
      }
    }
    run().catch((error: unknown) => show({ ...NOTHING_YET, searching: false, error }));
    return () => stop.abort();
  }, [query, ...inputs]);
  return state.query === query ? state.found : NOTHING_YET;
}
