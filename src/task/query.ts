// What someone searches for. It is compared as a rule's pattern is, except that accents do not count in a part.
import { addressesOf, foldAddress, mailboxesIn, namedForms, type Mailbox } from "./addresses.ts";
import { foldLetters, foldShapes, foldText, readable, withoutAccents } from "./mail-text.ts";

export type TextQuery = {
  inText(text: string): boolean;
  /** In a Sender or a Destination. */
  inAddresses(field: string): boolean;
  /** In a display name that has a field of its own. */
  inName(name: string): boolean;
  /** Any JSON that holds a match has each of these, in the sense of `mayHold`. */
  words: string[];
};

const loosely = (text: string) => withoutAccents(foldLetters(text));
export const wordsOf = (text: string) => loosely(text).match(/[\p{L}\p{N}]+/gu) ?? [];

/** Not `@example.org`, `-bounces@example.org` or `anna@example`. */
const WHOLE_ADDRESS = /^[\p{L}\p{N}_][^\s@<>,;]*@([\p{L}\p{M}\p{N}_-]+\.)+[\p{L}\p{M}\p{N}-]{2,}$/u;

/** The mailbox of `anna@example.org` or `Anna <anna@example.org>`, and of no other words that hold an address. */
export function mailboxMeantBy(given: string): Mailbox | undefined {
  const mailboxes = /[>\]]\s*$/.test(given) ? mailboxesIn(given) : [{ name: "", address: foldAddress(given) }];
  return mailboxes.length === 1 ? mailboxes.find(({ address }) => WHOLE_ADDRESS.test(address)) : undefined;
}

/** Scripts that put no space between words may touch an address. */
const ADDRESS_IN_TEXT = /[\p{sc=Latin}\d_][\p{sc=Latin}\d_.+'-]*(?:@[\p{sc=Latin}\d.-]+)?/gu;

function mailboxQuery(wanted: Mailbox): TextQuery {
  // Many senders share one noreply@ address, and only their names tell them apart.
  const isNamedSo = ({ name }: Mailbox) => !name || loosely(name).includes(loosely(wanted.name));
  const isAmong = (mailboxes: Mailbox[]) => addressesOf(mailboxes.filter(isNamedSo)).includes(wanted.address);
  function inText(given: string): boolean {
    const text = foldShapes(readable(given));
    const words = text.includes("@") ? [...text.split(/[\s<>()[\],;"]/), ...(text.match(ADDRESS_IN_TEXT) ?? [])] : [];
    return isAmong(words.map((word) => ({ name: "", address: foldAddress(word).replace(/\.{1,3}$/, "") })));
  }
  return {
    inText,
    inAddresses: (field) => isAmong(mailboxesIn(field)),
    inName: () => false,
    words: wordsOf(wanted.address),
  };
}

function partQuery(given: string, part: string): TextQuery {
  const ofAddress = loosely(foldAddress(readable(given))) || part;
  // A space at the edge of the query also stands for the edge of the text.
  const inText = (text: string) => ` ${withoutAccents(foldText(text))} `.includes(part);
  const inName = (name: string) => !/\S@|@\S/.test(part) && inText(name);
  function inAddresses(field: string): boolean {
    if (inName(field)) return true;
    const mailboxes = mailboxesIn(field);
    const inAddress = (address: string) => loosely(address).includes(/\s/.test(part) ? part : ofAddress);
    return addressesOf(mailboxes).some(inAddress) || namedForms(field, mailboxes).some(inText);
  }
  return { inText, inAddresses, inName, words: wordsOf(ofAddress) };
}

/** A whole address means that mailbox, and anything else matches as a part. Undefined if there is nothing to see. */
export function compileQuery(given: string): TextQuery | undefined {
  const part = loosely(readable(given));
  if (part.trim() === "") return undefined;
  const mailbox = mailboxMeantBy(given);
  return mailbox ? mailboxQuery(mailbox) : partQuery(given, part);
}

/** False only for JSON in whose texts a query with these words finds nothing. Much quicker than parsing it. */
export function mayHold(json: string, words: string[]): boolean {
  const line = json.toLowerCase();
  const missing = words.filter((word) => !line.includes(word));
  // Encoded words, punycode and escaped control characters hide letters.
  if (missing.length === 0 || /=\?|xn--|\\[ub]/.test(line)) return true;
  const folded = line.replace(/[^ -~]+/g, loosely);
  return folded !== line && (folded.includes("xn--") || missing.every((word) => folded.includes(word)));
}
