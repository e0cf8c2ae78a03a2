// A schema's file: avsc's types, and beside them the Siebel names that avsc drops.
import { createRequire } from "node:module";
import type Avsc from "avsc";
import { BadInput, messageOf } from "../../base/errors.ts";
import { shorten } from "../../base/text.ts";
import { checkDepth, checkSize, isObject, parseJson } from "../json.ts";

/** `name` is Siebel's. */
export type AvroField = { name: string; field: Avsc.types.Field; shape: Shape };

/** A type of the schema. Records can contain themselves. */
export type Shape = { type: Avsc.Type } & (
  | { kind: "record"; siebelName: string | undefined; fields: AvroField[] }
  | { kind: "array" | "map"; of: Shape }
  | { kind: "union"; branches: Shape[] }
  | { kind: "null" | "boolean" | "int" | "long" | "float" | "double" | "string" | "bytes" | "fixed" | "enum" }
);
export type RecordShape = Extract<Shape, { kind: "record" }>;

export type AvroSchema = {
  root: RecordShape;
  /** Set if the root has the primary record's fields itself, and is not a payload around them. */
  component: string | undefined;
  structure: 1 | 2;
  /** Avro's Parsing Canonical Form. */
  canonical: string;
};

/** What stands beside the components in a payload. */
const ENVELOPE = ["BusinessObjName", "BusinessCompName"];

/** Only a config with a schema loads it. */
const avsc = () => createRequire(import.meta.url)("avsc") as typeof Avsc;

/** avsc's own long is a number, which has 53 bits. */
function exactLong(): Avsc.Type {
  return avsc().types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer(value: bigint) {
      const bytes = Buffer.alloc(8);
      bytes.writeBigInt64LE(value);
      return bytes;
    },
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === "bigint" && BigInt.asIntN(64, value) === value,
    compare: (a: bigint, b: bigint) => Number(a - b),
  }) as unknown as Avsc.Type;
}

let plain: Record<"long" | "bytes", Avsc.Type> | undefined;
export const plainTypes = () => (plain ??= { long: exactLong(), bytes: avsc().Type.forSchema("bytes") });

export const isNested = (shape: Shape): boolean =>
  shape.kind === "union" ? shape.branches.some(isNested) : ["record", "array", "map"].includes(shape.kind);

function siebelNameIn(json: unknown): string | undefined {
  const name = isObject(json) ? json.siebelName : undefined;
  if (name === undefined) return undefined;
  // What is copied from a web page has no-break spaces, and would match no field.
  if (typeof name === "string" && name.trim() && !/\p{Cc}/u.test(name)) return name.replace(/\s/g, " ").trim();
  throw new Error("a siebelName must be one line of text, and not empty");
}

function recordNameIn(shape: Shape): string | undefined {
  if (shape.kind === "union") return shape.branches.map(recordNameIn).find(Boolean);
  if (shape.kind === "array") return recordNameIn(shape.of);
  return shape.kind === "record" ? shape.siebelName : undefined;
}

/** Walks the JSON beside the type that was made of it. A record is defined where it is first met. */
function shapeOf(json: unknown, type: Avsc.Type, records: Map<Avsc.Type, RecordShape>, depth: number): Shape {
  const inner = (part: unknown, of: Avsc.Type) => shapeOf(part, of, records, depth);
  const given = isObject(json) ? json : {};
  const { types } = avsc();
  if (type instanceof types.WrappedUnionType) {
    return { kind: "union", type, branches: type.types.map((each, index) => inner((json as unknown[])[index], each)) };
  }
  if (type instanceof types.ArrayType) return { kind: "array", type, of: inner(given.items, type.itemsType) };
  if (type instanceof types.MapType)
    return { kind: "map", type, of: inner(given.values, type.valuesType as Avsc.Type) };
  if (!(type instanceof types.RecordType)) return { kind: type.typeName.replace("abstract:", ""), type } as Shape;
  const known = records.get(type);
  if (known) return known;
  checkDepth(depth);
  const record: RecordShape = { kind: "record", type, siebelName: siebelNameIn(json), fields: [] };
  records.set(type, record);
  for (const [index, field] of type.fields.entries()) {
    const ofField = (given.fields as { type: unknown }[])[index];
    const shape = shapeOf(ofField?.type, field.type, records, depth + 1);
    const name = siebelNameIn(ofField) ?? recordNameIn(shape);
    record.fields.push({ name: name ?? field.name, field, shape });
  }
  const names = record.fields.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new Error(`two fields of ${type.name} stand for ${twice}: give one another siebelName`);
  return record;
}

function compile(text: string): AvroSchema {
  const json = JSON.parse(text) as Avsc.Schema;
  const isLong = (each: unknown) => (isObject(each) ? each.type : each) === "long";
  const typeHook = (each: unknown) => (isLong(each) ? plainTypes().long : undefined);
  const type = avsc().Type.forSchema(json, { wrapUnions: true, omitRecordMethods: true, typeHook });
  const records = new Map<Avsc.Type, RecordShape>();
  const root = shapeOf(json, type, records, 0);
  if (root.kind !== "record" || !type.name) throw new Error('its outermost type must be a "record" with a name');
  const texts = root.fields.filter(({ name, shape }) => !isNested(shape) && !ENVELOPE.includes(name));
  const isComponent = texts.length > 0 && !texts.some(({ name }) => name === "ToSubscriber");
  const hasFields = [...records.values()].some(({ fields }) =>
    fields.some(({ name, shape }) => name === "Fields" && isNested(shape)),
  );
  return {
    root,
    component: isComponent ? (root.siebelName ?? type.name.replace(/.*\./, "")) : undefined,
    structure: hasFields ? 1 : 2,
    canonical: JSON.stringify(avsc().Type.forSchema(json, { wrapUnions: true }).schema()),
  };
}

/** Java's parser, and so Siebel, allows comments. Lines keep their numbers. */
const withoutComments = (text: string): string =>
  text.replace(
    /("[^"\\\n]*(?:\\.[^"\\\n]*)*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g,
    (all, string?: string) => string ?? all.replace(/./g, " "),
  );

/** By their texts, of which a config has few. */
const compiled = new Map<string, AvroSchema>();

/** Throws BadInput. */
export function schemaOf(text: string): AvroSchema {
  let schema = compiled.get(text);
  if (schema) return schema;
  checkSize(text.length);
  const json = withoutComments(text);
  // For its errors, which name the line. It gives numbers as text, and avsc wants them as they are.
  parseJson(json);
  try {
    schema = compile(json);
  } catch (error) {
    const cause = error instanceof RangeError ? "it is nested too deep" : shorten(messageOf(error), 200);
    throw new BadInput(`it is not an Avro schema: ${cause}`);
  }
  compiled.set(text, schema);
  return schema;
}
