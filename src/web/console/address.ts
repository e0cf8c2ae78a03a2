// All that chooses a view is in the address, after the #, so that it can be bookmarked and works below any prefix.
import { useMemo } from "preact/hooks";
import type { Filter } from "../../operations/api-types.ts";
import { useBrowserValue } from "../shared/hooks.ts";
import { currentVisit, type Visit } from "./visits.ts";

const PAGES = ["overview", "events", "event", "floor", "reports", "audit"] as const;

export type Address = { page: (typeof PAGES)[number]; params: URLSearchParams; visit: Visit };
type Values = Record<string, string | string[] | boolean | number | undefined>;

/** Leaves out what is empty. */
export function queryOf(values: Values): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  const query = new URLSearchParams(given.filter(([, text]) => text)).toString().replaceAll("%2C", ",");
  return query && `?${query}`;
}

export const overviewAddress = (values: Values = {}): string => `#/${queryOf(values)}`;
export const eventsAddress = (search: Filter & { history?: boolean; cursor?: string } = {}): string =>
  `#/events${queryOf(search)}`;
export const FLOOR_ADDRESS = "#/floor";
export const reportsAddress = (values: Values = {}): string => `#/reports${queryOf(values)}`;
export const auditAddress = (values: Values = {}): string => `#/audit${queryOf(values)}`;
export const eventAddress = (id: string): string => `#/event${queryOf({ id })}`;

export function useAddress(): Address {
  const visit = useBrowserValue(window, "hashchange", currentVisit);
  return useMemo(() => {
    const [, path, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
    return {
      page: PAGES.find((each) => each === path) ?? "overview",
      params: new URLSearchParams(query),
      visit,
    };
  }, [visit]);
}
