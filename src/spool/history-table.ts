// What is kept in memory of finished events: 32 bytes each, in buffers that the garbage collector never walks.
import { hash } from "node:crypto";

/** How an event ended. Few differ, so a row holds only a place in a list of them. */
export type Traits = { status?: string | undefined; unconfirmed?: true | undefined };

/** `offset` is where the record's line begins in its day's file. */
export type HistoryRow = Traits & { id: string; offset: number };

/** A row is 88 bits of the key's SHA-256, the whole id, the line's offset, and the place of its traits. */
const [KEY, ID, OFFSET, TRAITS] = [0, 11, 25, 30];
export const ROW_BYTES = 32;
/** Rows are linked by 16-bit numbers, of which 0 ends a chain. */
export const MOST_ROWS = 0xffff;
const FEWEST_ROWS = 16;

const ID_FORM = /^\d{8}T\d{9}-[0-9a-z]{8}$/;
export const isId = (text: string): boolean => ID_FORM.test(text);

/** A key or an id as a row holds it: one character for each byte. */
export type Mark = string;

export const keyMark = (key: string): Mark => hash("sha256", key, "binary").slice(0, ID - KEY);

const scratch = Buffer.alloc(OFFSET - ID);

export function idMark(id: string): Mark {
  scratch.writeUIntLE(parseInt(id.slice(19), 36), 0, 6);
  scratch.writeUInt32LE(Number(id.slice(9, 18)), 6);
  scratch.writeUInt32LE(Number(id.slice(0, 8)), 10);
  return scratch.toString("latin1");
}

function idIn(bytes: Buffer, at: number): string {
  const digits = (from: number, length: number) => String(bytes.readUInt32LE(at + from)).padStart(length, "0");
  return `${digits(10, 8)}T${digits(6, 9)}-${bytes.readUIntLE(at, 6).toString(36).padStart(8, "0")}`;
}

/** A chained hash table over one field of the rows. The field's first two bytes are random, and choose the chain. */
class Chains {
  readonly #field: number;
  readonly #first: Uint16Array;
  readonly #next: Uint16Array;

  constructor(field: number, capacity: number) {
    this.#field = field;
    this.#first = new Uint16Array(Math.ceil((capacity + 1) / 2));
    this.#next = new Uint16Array(capacity);
  }

  link(bytes: Buffer, row: number): void {
    const chain = bytes.readUInt16LE(row * ROW_BYTES + this.#field) % this.#first.length;
    this.#next[row] = this.#first[chain] ?? 0;
    this.#first[chain] = row + 1;
  }

  /** The newest row with this mark, or the newest before the row `before`, which has it too. -1 if there is none. */
  find(bytes: Buffer, mark: Mark, before?: number): number {
    const chain = (mark.charCodeAt(0) + 256 * mark.charCodeAt(1)) % this.#first.length;
    let row = ((before === undefined ? this.#first[chain] : this.#next[before]) ?? 0) - 1;
    for (; row >= 0; row = (this.#next[row] ?? 0) - 1) {
      const at = row * ROW_BYTES + this.#field;
      let same = 0;
      while (same < mark.length && bytes[at + same] === mark.charCodeAt(same)) same++;
      if (same === mark.length) break;
    }
    return row;
  }
}

/** Up to MOST_ROWS records of one day, in the order of their lines. */
export class HistoryTable {
  readonly traits: Traits[];
  #bytes: Buffer;
  #size: number;
  #byKey!: Chains;
  #byId!: Chains;

  /** Takes over what `bytes` and `traits` of another table gave. */
  constructor(bytes: Buffer = Buffer.alloc(0), traits: Traits[] = []) {
    this.traits = traits;
    this.#bytes = bytes;
    this.#size = bytes.length / ROW_BYTES;
    this.#linkAll();
  }

  get size(): number {
    return this.#size;
  }

  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#size * ROW_BYTES);
  }

  push(key: string, { id, offset, status, unconfirmed }: HistoryRow): void {
    const at = this.#size * ROW_BYTES;
    if (at === this.#bytes.length) this.#resize(Math.min(MOST_ROWS, Math.max(FEWEST_ROWS, 2 * this.#size)));
    let place = this.traits.findIndex((each) => each.status === status && each.unconfirmed === unconfirmed);
    if (place < 0) place = this.traits.push({ status, unconfirmed }) - 1;
    this.#bytes.write(keyMark(key) + idMark(id), at + KEY, "latin1");
    this.#bytes.writeUIntLE(offset, at + OFFSET, TRAITS - OFFSET);
    this.#bytes.writeUInt16LE(place, at + TRAITS);
    this.#link(this.#size++);
  }

  /** Gives back the room that was made for more rows. */
  trim(): void {
    if (this.#bytes.length > this.#size * ROW_BYTES) this.#resize(this.#size);
  }

  hasId(mark: Mark): boolean {
    return this.#byId.find(this.#bytes, mark) >= 0;
  }

  /** The key's newest row, or the one before its row `before`. -1 if there is none. */
  findKey(mark: Mark, before?: number): number {
    return this.#byKey.find(this.#bytes, mark, before);
  }

  row(row: number): HistoryRow {
    const [bytes, at] = [this.#bytes, row * ROW_BYTES];
    const offset = bytes.readUIntLE(at + OFFSET, TRAITS - OFFSET);
    return { id: idIn(bytes, at + ID), offset, ...this.traits[bytes.readUInt16LE(at + TRAITS)] };
  }

  #resize(capacity: number): void {
    this.#bytes = Buffer.concat([this.bytes], capacity * ROW_BYTES);
    this.#linkAll();
  }

  #linkAll(): void {
    this.#byKey = new Chains(KEY, this.#bytes.length / ROW_BYTES);
    this.#byId = new Chains(ID, this.#bytes.length / ROW_BYTES);
    for (let row = 0; row < this.#size; row++) this.#link(row);
  }

  #link(row: number): void {
    this.#byKey.link(this.#bytes, row);
    this.#byId.link(this.#bytes, row);
  }
}
