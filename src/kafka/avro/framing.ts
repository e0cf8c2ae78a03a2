// What comes before a message's Avro data.
import { BadInput } from "../../base/errors.ts";
import { OPENS_AS_JSON } from "../json.ts";
import { schemaOf, type AvroSchema } from "./schema.ts";
import type { AvroSettings } from "./settings.ts";

const SINGLE_OBJECT = Buffer.from([0xc3, 0x01]);
const REGISTRY_PREFIX = 5;
/** The seed and the polynomial of CRC-64-AVRO. */
const EMPTY = 0xc15d213aa4d7a795n;

const singleObjectPrefixes = new WeakMap<AvroSchema, Buffer>();

/** The mark, and the schema's fingerprint. avsc has only the fingerprints that node:crypto has. */
function singleObjectPrefix(schema: AvroSchema): Buffer {
  let prefix = singleObjectPrefixes.get(schema);
  if (prefix) return prefix;
  let crc = EMPTY;
  for (const byte of Buffer.from(schema.canonical)) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? EMPTY : 0n);
  }
  prefix = Buffer.concat([SINGLE_OBJECT, Buffer.alloc(8)]);
  prefix.writeBigUInt64LE(crc, SINGLE_OBJECT.length);
  singleObjectPrefixes.set(schema, prefix);
  return prefix;
}

const startsWith = (bytes: Buffer, opening: Buffer) => bytes.subarray(0, opening.length).equals(opening);

/** For bytes that do not fit: what else their opening could be. */
export function hintFor(bytes: Buffer, { framing }: AvroSettings): string {
  const opening = bytes.toString("latin1", 0, 16);
  if (OPENS_AS_JSON.test(opening)) return "; it looks like JSON";
  if (opening.startsWith("Obj\x01")) return "; it looks like a container file, which is not read";
  const looks = startsWith(bytes, SINGLE_OBJECT) ? "single-object" : opening.startsWith("\0\0") ? "registry" : framing;
  return looks === framing ? "" : `; it looks like framing: ${looks}`;
}

/** Throws BadInput. */
export function prefixOf({ framing, schema, schemaId }: AvroSettings): Buffer {
  if (framing === "bare") return Buffer.alloc(0);
  if (framing === "single-object") return singleObjectPrefix(schemaOf(schema));
  if (schemaId === undefined)
    throw new BadInput("a registry's framing holds the schema's id: set kafka.avro[].schemaId");
  const prefix = Buffer.alloc(REGISTRY_PREFIX);
  prefix.writeUInt32BE(schemaId, 1);
  return prefix;
}

/** Throws BadInput. */
export function withoutPrefix(bytes: Buffer, avro: AvroSettings): Buffer {
  const { framing, schemaId } = avro;
  if (framing === "registry") {
    if (bytes.length < REGISTRY_PREFIX || bytes[0] !== 0)
      throw new BadInput("it lacks the prefix of framing: registry");
    const id = bytes.readUInt32BE(1);
    if (id !== (schemaId ?? id)) throw new BadInput(`it was written with schema ${id}, and schemaId is ${schemaId}`);
    return bytes.subarray(REGISTRY_PREFIX);
  }
  const prefix = prefixOf(avro);
  if (startsWith(bytes, prefix)) return bytes.subarray(prefix.length);
  if (startsWith(bytes, SINGLE_OBJECT)) throw new BadInput("its fingerprint is that of another schema");
  throw new BadInput("it lacks the mark of framing: single-object");
}
