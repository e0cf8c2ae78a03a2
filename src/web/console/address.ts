// All that chooses a view is in the address, after the #, so that it can be bookmarked and works below any prefix.
import type { Filter } from "../../operations/api-types.ts";
import { useBrowserValue } from "../shared/hooks.ts";

export type Address = { page: "overview" | "events" | "event"; params: URLSearchParams; hash: string };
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
export const eventAddress = (id: string): string => `#/event${queryOf({ id })}`;

export function useAddress(): Address {
  const hash = useBrowserValue(window, "hashchange", () => location.hash);
  const [, path, query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { page: path === "events" || path === "event" ? path : "overview", params: new URLSearchParams(query), hash };
}
