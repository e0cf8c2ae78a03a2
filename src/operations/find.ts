import type { Catalog, Entry } from "../spool/catalog.ts";
import { DROP, encodeKey, TASK, withoutDropEnding } from "../spool/names.ts";

const EVENT_NAME = /(?:^|[\\/])(\d{8}T\d{9}-[0-9a-z]{8})(?:_[^\\/]+)?$/;

/** The event id in an id, a file name or a path. Undefined for a key. */
export const eventIdIn = (name: string): string | undefined => EVENT_NAME.exec(name)?.[1];

/** Gives a function from whatever an administrator calls an event to its entries, oldest first; tasks come first. */
export async function createFinder(catalog: Catalog): Promise<(name: string) => Entry[]> {
  const kinds = new Set([TASK]);
  await catalog.walk(({ kind }) => void kinds.add(kind));
  return (name) => {
    const entry = catalog.get(eventIdIn(name) ?? "");
    const keysOf = (kind: string) => new Set(kind === DROP ? [name, withoutDropEnding(name)] : [name]);
    const byKey = (kind: string) => [...keysOf(kind)].flatMap((key) => catalog.byKey(encodeKey(kind, key)));
    return entry ? [entry] : [...kinds].flatMap(byKey);
  };
}
