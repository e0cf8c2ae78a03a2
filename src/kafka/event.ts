// The one normal form of Siebel's events, whichever structure they came in.

/** Every value is text. `children` has the records of each child business component, under its name. */
export type EventRecord = { fields: Record<string, string>; children: Record<string, EventRecord[]> };

export type SiebelEvent = EventRecord & {
  /** The primary business component; empty if the message names none. */
  component: string;
  /** The first message of two-step publishing, which holds only the record's id. */
  idOnly: boolean;
};

function fieldOf({ fields }: EventRecord, name: string): string | undefined {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

/** `Field` is the primary record's. `Child.Field` is that of the child component's first record. */
export function lookUp(record: EventRecord, path: string): string | undefined {
  const own = fieldOf(record, path);
  if (own !== undefined) return own;
  const [name = "", [first] = []] = Object.entries(record.children).find(([each]) => path.startsWith(`${each}.`)) ?? [];
  return first && lookUp(first, path.slice(name.length + 1));
}

/** `Id`, or else for a Contact `Contact Id`. In an id-only message, the only field. */
export function idOf(event: SiebelEvent, idField?: string): string | undefined {
  const names = idField ? [idField] : ["Id", `${event.component} Id`];
  const [only, ...others] = event.idOnly ? Object.values(event.fields) : [];
  const candidates = [...names.map((name) => lookUp(event, name)), others.length === 0 ? only : fieldOf(event, "Id")];
  return candidates.map((id) => id?.trim()).find(Boolean);
}
