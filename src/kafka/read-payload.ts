// From a message's JSON to the normal form. No error quotes the payload.
import { BadInput } from "../base/errors.ts";
import { decodeText } from "../base/text.ts";
import type { EventRecord, SiebelEvent } from "./event.ts";
import { checkDepth, checkSize, isObject, parseJson, type JsonObject } from "./json.ts";

const MAY_BE_AVRO = "it may be Avro: if so, give the topic its schema in kafka.avro";
const NAMES = ["BusinessObjName", "BusinessCompName"];

const isNested = (value: unknown) => typeof value === "object" && value !== null;
const without = (object: JsonObject, names: string[]) =>
  Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));

/** One record, a list of them, or nothing. */
function listOf(value: unknown): JsonObject[] {
  const list = [value].flat().filter((each) => each !== undefined && each !== null && each !== "");
  if (!list.every(isObject)) throw new BadInput("it has text or a list where a record of fields belongs");
  return list.filter((each) => Object.keys(each).length > 0);
}

/** Fields, with children nested among them. A child without records is left out, as Siebel may do too. */
function readRecord(object: JsonObject, depth = 0): EventRecord {
  checkDepth(depth);
  const entries = Object.entries(object);
  const fields = entries.filter(([, value]) => !isNested(value)) as [string, string | boolean | null][];
  const children = entries
    .filter(([, value]) => isNested(value))
    .map(([name, value]) => [name, listOf(value).map((child) => readRecord(child, depth + 1))] as const);
  return {
    fields: Object.fromEntries(fields.map(([name, value]) => [name, String(value ?? "")])),
    children: Object.fromEntries(children.filter(([, records]) => records.length > 0)),
  };
}

function onlyRecord(records: JsonObject[]): JsonObject {
  if (records.length > 1) throw new BadInput(`it has ${records.length} primary records; send one in each message`);
  return records[0] ?? {};
}

/** The records of a business component in structure 1. */
function recordsOf(component: unknown): JsonObject[] {
  const holders = listOf(component).flatMap((each) => [each, ...listOf(each["Field List"])]);
  return holders.flatMap((holder) => listOf(holder.Fields));
}

function readStructure1(payload: JsonObject, components: [string, unknown][]) {
  const direct = components.filter(([, value]) => listOf(value).some((each) => "Fields" in each));
  const candidates = direct.length > 0 ? direct : components;
  const primary =
    candidates.length === 1 ? candidates[0] : candidates.find(([name]) => name === payload.BusinessObjName);
  if (!primary) throw new BadInput('its primary business component is unclear: give that one alone "Fields" directly');
  const [component, value] = primary;
  const record = readRecord(onlyRecord(recordsOf(value)));
  const siblings = components.filter((each) => each !== primary).map(([name, each]) => [name, recordsOf(each)]);
  const { children } = readRecord(Object.fromEntries(siblings));
  return { component, fields: record.fields, children: { ...record.children, ...children } };
}

/** Throws BadInput. */
export function readObject(payload: JsonObject): SiebelEvent {
  const components = Object.entries(payload).filter(([, value]) => isNested(value));
  const [first, second] = components;
  if (!first) {
    const { fields } = readRecord(without(payload, NAMES));
    const { ToSubscriber: flag = "", ...rest } = fields;
    if (Object.keys(rest).length === 0) throw new BadInput("it holds no business component and no id");
    return { component: "", idOnly: flag.toLowerCase() === "true", fields: rest, children: {} };
  }
  const wraps = (each: JsonObject) => isNested(each.Fields) || "Field List" in each;
  if (components.some(([, value]) => listOf(value).some(wraps))) {
    return { ...readStructure1(payload, components), idOnly: false };
  }
  if (second) throw new BadInput(`it is in neither structure: it has ${components.length} components without "Fields"`);
  return { component: first[0], ...readRecord(onlyRecord(listOf(first[1]))), idOnly: false };
}

/** Throws BadInput. */
export function readPayload(bytes: Uint8Array): SiebelEvent {
  checkSize(bytes.length);
  let text: string;
  try {
    text = decodeText(bytes);
  } catch {
    throw new BadInput(
      `it is not JSON: its bytes are not UTF-8 text. Unless it is in another encoding, ${MAY_BE_AVRO}`,
    );
  }
  // Avro's lengths and small numbers are valid UTF-8, and some are letters.
  if (/^\s*[^\s{[]/.test(text)) throw new BadInput(`it is not JSON with a { at its start, so ${MAY_BE_AVRO}`);
  const payload = parseJson(text);
  if (!isObject(payload)) throw new BadInput("it is JSON, but not an object with a business component");
  return readObject(payload);
}
