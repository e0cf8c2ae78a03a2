// Siebel passes on control characters from a mail's subject, and a service bus may write an emoji as two references.
// XML forbids both, and one such subject would make a whole list or batch unreadable.

/** The last is an & that starts no reference. One that is too long to wait for may be whole in the next piece. */
const CDATA_OR_REFERENCE = /<!\[CDATA\[.*?(?:(\]\]>)|$)|&#(x[\da-f]+|\d+);|&(?!#?\w+;|#?\w{31})/gis;
const FORBIDDEN = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
/** What may be the start of a reference, or of either end of a CDATA section. */
const UNFINISHED = /(?:&#?\w*|<[![CDAT]*|\]{1,2})?$/;
const LONGEST_UNFINISHED = 32;

/** Mends a document piece by piece, wherever it is cut. What XML forbids becomes U+FFFD. */
export class CharacterMender {
  /** The end of the last piece, which cannot be judged without the next. */
  rest = "";
  #inCdata = false;

  mend(piece: string): string {
    const text = this.rest + piece;
    const unfinished = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "";
    const resolved = this.#resolveSuspects(text.slice(0, text.length - unfinished.length));
    const halfPair = /[\ud800-\udbff]/.exec(resolved.slice(-1))?.[0] ?? "";
    this.rest = halfPair + unfinished;
    return resolved.slice(0, resolved.length - halfPair.length).replace(FORBIDDEN, "\ufffd");
  }

  #resolveSuspects(text: string): string {
    const opening = this.#inCdata ? "<![CDATA[" : "";
    const resolve = (match: string, closing: string | undefined, digits: string | undefined) => {
      // The parser would read on to the next semicolon, and report that place. This it refuses where it stands.
      if (match === "&") return "&;";
      if (digits === undefined) {
        this.#inCdata = closing === undefined;
        return match;
      }
      const code = Number(`0${digits}`);
      const suspect = (code < 0x20 && code !== 0x0d) || (code >= 0xd800 && code <= 0xffff);
      return suspect ? String.fromCharCode(code) : match;
    };
    return (opening + text).replace(CDATA_OR_REFERENCE, resolve).slice(opening.length);
  }
}
