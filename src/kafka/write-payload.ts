import { BadInput } from "../base/errors.ts";
import type { KafkaSettings } from "./settings.ts";

/** `single` is its own SingleRecordAsJSONObject. */
export type Component = { name: string; records: ComponentRecord[]; single?: boolean };
export type ComponentRecord = { fields: Record<string, string>; children: Component[] };
type Publication = { object: string; component: string; record: ComponentRecord };

export type Layout = { structure: 1 | 2; single: boolean };

/** As in Siebel, a variable that is empty or invalid means 1. */
export function layoutOf(settings: Partial<KafkaSettings> = {}, environment = process.env): Layout {
  const structure = settings.structure ?? environment.SIEBEL_EVENT_PUBSUB_PAYLOAD_STRUCT?.trim();
  return { structure: String(structure) === "2" ? 2 : 1, single: settings.singleRecordAsJSONObject ?? false };
}

function objectOf(entries: (readonly [string, unknown])[]): object {
  const object = Object.fromEntries(entries);
  if (Object.keys(object).length === entries.length) return object;
  throw new BadInput("a business component has the name of another one, or of a field, beside it: rename one");
}

function structure1({ object, component, record }: Publication): object {
  const children = record.children.map(({ name, records }) => {
    if (records.some((each) => each.children.length > 0)) {
      throw new BadInput("structure 1 has no place for the children of a child: use structure 2");
    }
    const all = records.map(({ fields }) => fields);
    return [name, { "Field List": { Fields: all.length === 1 ? all[0] : all }, BusinessCompName: name }] as const;
  });
  const primary = { Fields: record.fields, BusinessCompName: component };
  return objectOf([[component, primary], ...children, ["BusinessObjName", object]]);
}

function structure2({ fields, children }: ComponentRecord, singleByDefault: boolean): object {
  const nested = children.map(({ name, records, single = singleByDefault }) => {
    const all = records.map((record) => structure2(record, singleByDefault));
    return [name, single && all.length === 1 ? all[0] : all] as const;
  });
  return objectOf([...Object.entries(fields), ...nested]);
}

/** Throws BadInput. */
export function writePayload(publication: Publication, { structure, single }: Layout): string {
  if (structure === 1) return JSON.stringify(structure1(publication));
  return JSON.stringify({ [publication.component]: structure2(publication.record, single) });
}
