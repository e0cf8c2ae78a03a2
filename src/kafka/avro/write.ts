// Projects Siebel's JSON onto a schema, by Siebel's own rules. No error quotes a value.
import { BadInput } from "../../base/errors.ts";
import type { Outgoing } from "../broker.ts";
import type { EventRecord } from "../event.ts";
import { checkDepth, isObject, type JsonObject } from "../json.ts";
import { readObject } from "../read-payload.ts";
import { writePayload, type ComponentRecord } from "../write-payload.ts";
import { prefixOf } from "./framing.ts";
import { isNested, schemaOf, type AvroSchema, type RecordShape, type Shape } from "./schema.ts";
import { avroFor, type AvroSettings } from "./settings.ts";

const WHOLE = /^[+-]?\d{1,19}$/;
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** Siebel's own booleans are Y and N. */
const BOOLEANS = new Map(Object.entries({ true: true, y: true, false: false, n: false }));

/** `used` counts the payload's own values that have found a place. */
type Projecting = { path: string[]; tally: { used: number } };

/** Undefined if the text is no such value. */
function fromText({ kind }: Shape, text: string): unknown {
  const trimmed = text.trim();
  if (kind === "string" || kind === "enum") return text;
  if (kind === "boolean") return BOOLEANS.get(trimmed.toLowerCase());
  if (kind === "int" || kind === "long")
    return WHOLE.test(trimmed) ? (kind === "int" ? Number : BigInt)(trimmed) : undefined;
  if (kind === "float" || kind === "double") return DECIMAL.test(trimmed) ? Number(trimmed) : undefined;
  if (kind !== "bytes" && kind !== "fixed") return undefined;
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

function misfit({ path }: Projecting, cause: string): BadInput {
  return new BadInput(`it does not fit its schema in kafka.avro at ${path.join(".")}: ${cause}`);
}

function toRecord({ fields }: RecordShape, given: JsonObject, at: Projecting): unknown {
  checkDepth(at.path.length);
  const entries = fields.map(({ name, field, shape }) => {
    const found = Object.hasOwn(given, name) ? given[name] : undefined;
    // Siebel has no other way to leave a number out.
    const value = found === "" && !takes(shape, found) ? undefined : found;
    const preset: unknown = value === undefined ? field.defaultValue() : undefined;
    return [
      field.name,
      preset === undefined ? project(shape, value, { ...at, path: [...at.path, field.name] }) : preset,
    ];
  });
  return Object.fromEntries(entries);
}

function takes(shape: Shape, value: unknown): boolean {
  if (shape.kind === "union") return shape.branches.some((each) => takes(each, value));
  if (typeof value !== "string") return isNested(shape);
  const read = fromText(shape, value);
  return read !== undefined && shape.type.isValid(read);
}

function branchFor(branches: Shape[], value: unknown): Shape | undefined {
  const ofKind = (kind: Shape["kind"]) => branches.find((each) => each.kind === kind);
  if (value === undefined) return ofKind("null") ?? branches[0];
  // Text stays text where it may, so that 007 does not become 7.
  const closest = ofKind(typeof value === "string" ? "string" : Array.isArray(value) ? "array" : "record");
  return closest ?? branches.find((each) => takes(each, value));
}

/** Gives the value as avsc wants it. `value` is undefined if the payload lacks it. */
function project(shape: Shape, value: unknown, at: Projecting): unknown {
  if (shape.kind === "null") return null;
  if (shape.kind === "union") {
    const branch = branchFor(shape.branches, value);
    if (!branch) throw misfit(at, "the value is of none of the union's types");
    return branch.kind === "null" ? null : { [branch.type.branchName ?? ""]: project(branch, value, at) };
  }
  const list: unknown[] = value === undefined ? [] : [value].flat();
  if (shape.kind === "array") return list.map((each) => project(shape.of, each, at));
  if (shape.kind === "record" || shape.kind === "map") {
    const one = list.length === 1 ? list[0] : {};
    if (!isObject(one)) throw misfit(at, "it has text where a record belongs");
    if (shape.kind === "record") return toRecord(shape, one, at);
    return Object.fromEntries(Object.entries(one).map(([name, each]) => [name, project(shape.of, each, at)]));
  }
  if (value === undefined) {
    if (shape.kind === "string") return "";
    throw misfit(at, "it has no value, and the schema no default");
  }
  if (typeof value !== "string" || !takes(shape, value)) throw misfit(at, `the value is no valid ${shape.kind}`);
  at.tally.used++;
  return fromText(shape, value);
}

const toComponents = ({ fields, children }: EventRecord): ComponentRecord => ({
  fields,
  children: Object.entries(children).map(([name, records]) => ({ name, records: records.map(toComponents) })),
});

/** The schema decides the structure, whichever the payload was queued in. */
function inStructureOf({ structure, component }: AvroSchema, json: string): JsonObject {
  let payload = JSON.parse(json) as JsonObject;
  if ((typeof payload.BusinessObjName === "string") !== (structure === 1)) {
    const event = readObject(payload);
    const publication = { object: event.component, component: event.component, record: toComponents(event) };
    payload = JSON.parse(writePayload(publication, { structure, single: false })) as JsonObject;
  }
  return component === undefined || structure === 1 ? payload : (Object.values(payload)[0] as JsonObject);
}

/** Throws BadInput. */
export function writeAvro(json: string, avro: AvroSettings): Buffer {
  const schema = schemaOf(avro.schema);
  const at = { path: [], tally: { used: 0 } };
  const value = toRecord(schema.root, inStructureOf(schema, json), at);
  if (at.tally.used === 0) {
    throw new BadInput("none of its fields is in its schema in kafka.avro: check the names, and each siebelName");
  }
  return Buffer.concat([prefixOf(avro), schema.root.type.toBuffer(value)]);
}

/** A publication waits as JSON, since its partition decides its schema. Throws BadInput. */
export function bytesToSend(entries: AvroSettings[], { topic, value }: Outgoing, partition: number): Buffer {
  const avro = avroFor(entries, { topic, partition });
  return avro ? writeAvro(value, avro) : Buffer.from(value);
}

/** Refuses, before it is queued, what fits none of the schemas that it could be sent with. Throws BadInput. */
export function checkFits(entries: AvroSettings[], { topic, partitions, value }: Outgoing): void {
  const candidates =
    partitions?.map((partition) => avroFor(entries, { topic, partition })) ??
    entries.filter((each) => each.topic === topic);
  let refusal: unknown;
  for (const avro of new Set(candidates)) {
    try {
      return void (avro && writeAvro(value, avro));
    } catch (error) {
      refusal = error;
    }
  }
  if (refusal) throw refusal;
}
