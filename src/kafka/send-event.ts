// Siebel's SendEvent method: from a property set to a message.
import { randomUUID } from "node:crypto";
import { BadInput } from "../base/errors.ts";
import type { Outgoing } from "./broker.ts";
import { idOf } from "./event.ts";
import { checkSize } from "./json.ts";
import { readPropertySet, type CheckedSet, type PropertySet } from "./property-set.ts";
import { topicName } from "./topic-name.ts";
import { writePayload, type Component, type ComponentRecord, type Layout } from "./write-payload.ts";

const isComponent = ({ properties }: CheckedSet) => "BusinessCompName" in properties;

function readFlag(text: string | undefined): boolean | undefined {
  if (!text?.trim()) return undefined;
  if (/^\s*(true|false)\s*$/i.test(text)) return /true/i.test(text);
  throw new BadInput("SingleRecordAsJSONObject must be true or false");
}

function readPartitions(text: string | undefined): number[] | undefined {
  if (!text?.trim()) return undefined;
  const numbers = text.split(",").map((each) => each.trim());
  if (numbers.every((each) => /^\d{1,9}$/.test(each))) return [...new Set(numbers.map(Number))];
  throw new BadInput('partitions must be whole numbers with commas between them, such as "0,1,3"');
}

/** A set with properties is a record, and one without is a list of records. */
function readRecords(set: CheckedSet): ComponentRecord[] {
  const { properties, children } = set;
  if (isComponent(set)) throw new BadInput("a child business component belongs inside a record, or beside the primary");
  if (Object.keys(properties).length === 0) return children.flatMap(readRecords);
  return [{ fields: { ...properties }, children: children.map(readComponent) }];
}

function readComponent({ properties, children }: CheckedSet): Component {
  const { BusinessCompName: name, SingleRecordAsJSONObject: single, ...others } = properties;
  if (!name?.trim()) throw new BadInput("a set lacks its BusinessCompName");
  if (Object.keys(others).length > 0) throw new BadInput("put fields into a set of their own, below BusinessCompName");
  return { name, single: readFlag(single), records: children.flatMap(readRecords) };
}

/** The first business component is the primary one, and its id is the message's key. Throws BadInput. */
export function toMessage(given: PropertySet | string, layout: Layout): Outgoing {
  const { properties, children } = readPropertySet(given);
  const { topic: name = "", partitions, BusinessObjName, SingleRecordAsJSONObject, ...others } = properties;
  const topic = name.trim();
  if (!topicName.safeParse(topic).success) {
    throw new BadInput('the property "topic" must name a topic, in letters, digits, dots, - and _');
  }
  if (Object.keys(others).length > 0) {
    throw new BadInput("the outer set may have only topic, partitions, BusinessObjName and SingleRecordAsJSONObject");
  }
  const [primary, ...siblings] = children.map(readComponent);
  const [record, second] = primary?.records ?? [];
  if (!primary || !record || second) throw new BadInput("the first business component must have exactly one record");
  const component = primary.name;
  const whole = { fields: record.fields, children: [...record.children, ...siblings] };
  const value = writePayload(
    { object: BusinessObjName || component, component, record: whole },
    { ...layout, single: readFlag(SingleRecordAsJSONObject) ?? layout.single },
  );
  checkSize(value.length);
  const key = idOf({ component, idOnly: false, fields: record.fields, children: {} });
  return { id: randomUUID(), topic, partitions: readPartitions(partitions), key, value };
}
