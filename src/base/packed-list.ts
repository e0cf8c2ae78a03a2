/** Characters of JSON that are gathered before they leave the heap. */
const PART = 32_768;

/**
 * A list of JSON values that is kept outside the JavaScript heap, whose limit ends the process. Items come back as
 * copies, so none holds on to the larger text that its strings were cut from.
 */
export class PackedList<T> implements Iterable<T> {
  readonly #parts: Buffer[] = [];
  #open = "";
  #length = 0;

  get length(): number {
    return this.#length;
  }

  push(item: T): void {
    this.#length += 1;
    this.#open += `${this.#open && ","}${JSON.stringify(item)}`;
    if (this.#open.length < PART) return;
    this.#parts.push(Buffer.from(this.#open));
    this.#open = "";
  }

  *[Symbol.iterator](): Iterator<T> {
    if (this.#length === 0) return;
    for (const part of [...this.#parts, this.#open]) yield* JSON.parse(`[${part.toString()}]`) as T[];
  }
}
