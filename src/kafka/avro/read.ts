// From Avro to the JSON that Siebel made it of. No error quotes a value.
// avsc reads the single values. Lists and records are walked here, since avsc believes any length and depth.
import { isUtf8 } from "node:buffer";
import type Avsc from "avsc";
import { BadInput } from "../../base/errors.ts";
import { checkDepth, checkSize, type JsonObject } from "../json.ts";
import { hintFor, withoutPrefix } from "./framing.ts";
import { isNested, plainTypes, schemaOf, type RecordShape, type Shape } from "./schema.ts";
import type { AvroSettings } from "./settings.ts";

/** A null or an empty record takes no bytes, so the payload's size is no limit to their number. */
const MOST_VALUES = 200_000;
const LONGEST_NUMBER = 10;

/** The fewest digits that give the same 32 bits. */
function floatText(value: number): string {
  const texts = Array.from({ length: 9 }, (_, index) => Number(value.toPrecision(index + 1)));
  return String(texts.find((each) => Math.fround(each) === value) ?? value);
}

class Decoder {
  readonly #bytes: Buffer;
  /** The schema's names, down to the value that is being read. */
  readonly path: string[] = [];
  #at = 0;
  #values = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  whole(root: RecordShape): JsonObject {
    const record = this.#record(root, 0);
    const left = this.#bytes.length - this.#at;
    if (left > 0) throw new BadInput(`it goes on after the last field, for ${left} of its bytes`);
    return record;
  }

  #single<T>(type: Avsc.Type): T {
    const { value, offset } = type.decode(this.#bytes, this.#at);
    if (!(offset >= this.#at)) throw new BadInput("it is cut short, or has a wrong length");
    this.#at = offset;
    return value as T;
  }

  #long(): bigint {
    const from = this.#at;
    const value = this.#single<bigint>(plainTypes().long);
    if (this.#at - from > LONGEST_NUMBER) throw new BadInput("a number has over 64 bits");
    return value;
  }

  #choice<T>(choices: T[], what: string): T {
    const chosen = choices[Number(this.#long())];
    if (chosen === undefined) throw new BadInput(`it names a ${what} that the schema lacks`);
    return chosen;
  }

  #text(): string {
    const bytes = this.#single<Buffer>(plainTypes().bytes);
    if (!isUtf8(bytes)) throw new BadInput("a string is not UTF-8");
    return bytes.toString();
  }

  #items<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let count = Number(this.#long()); count !== 0; count = Number(this.#long())) {
      // The block's size in bytes follows a negative count.
      if (count < 0) this.#long();
      for (let left = Math.abs(count); left > 0; left--) items.push(read());
    }
    return items;
  }

  #record({ fields }: RecordShape, depth: number): JsonObject {
    checkDepth(depth);
    const entries = fields.flatMap(({ name, field, shape }) => {
      this.path.push(field.name);
      const value = this.#value(shape, depth + 1);
      this.path.pop();
      // A child that is null is not there. It is not an empty field.
      return value === null && isNested(shape) ? [] : [[name, value] as const];
    });
    return Object.fromEntries(entries);
  }

  #value(shape: Shape, depth: number): unknown {
    if (shape.kind === "union") return this.#value(this.#choice(shape.branches, "branch of a union"), depth);
    if (++this.#values > MOST_VALUES) throw new BadInput(`it has more than ${MOST_VALUES} values`);
    switch (shape.kind) {
      case "record":
        return this.#record(shape, depth);
      case "array":
        return this.#items(() => this.#value(shape.of, depth));
      case "map":
        return Object.fromEntries(this.#items(() => [this.#text(), this.#value(shape.of, depth + 1)]));
      case "null":
        return null;
      case "string":
        return this.#text();
      case "enum":
        return this.#choice((shape.type as Avsc.types.EnumType).symbols, "symbol");
      case "boolean":
        if ((this.#bytes[this.#at] ?? 0) > 1) throw new BadInput("a boolean is neither 0 nor 1");
        return String(this.#single<boolean>(shape.type));
      case "int":
      case "long": {
        const value = this.#long();
        if (shape.kind === "int" && BigInt.asIntN(32, value) !== value) throw new BadInput("an int has over 32 bits");
        return String(value);
      }
      case "float":
        return floatText(this.#single(shape.type));
      case "double":
        return String(this.#single<number>(shape.type));
      case "bytes":
      case "fixed":
        return this.#single<Buffer>(shape.type).toString("base64");
    }
  }
}

/** With Siebel's names, and every value as text. Throws BadInput. */
export function readAvro(given: Uint8Array, avro: AvroSettings): JsonObject {
  checkSize(given.length);
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const { root, component } = schemaOf(avro.schema);
  let decoder: Decoder | undefined;
  try {
    decoder = new Decoder(withoutPrefix(bytes, avro));
    const record = decoder.whole(root);
    return component === undefined ? record : { [component]: record };
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    const where = decoder?.path.length ? ` at ${decoder.path.slice(0, 6).join(".")}` : "";
    throw new BadInput(`it does not fit its schema in kafka.avro${where}: ${error.message}${hintFor(bytes, avro)}`);
  }
}
