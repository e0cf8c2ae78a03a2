// The mailboxes that a Sender or a Destination names.
import { createRequire } from "node:module";
import { domainToUnicode } from "node:url";
import type * as PostalMime from "postal-mime";
import { foldShapes, foldText, lowerCase, readable, withoutInvisibles } from "./mail-text.ts";

/** Both are folded. The name may be empty. */
export type Mailbox = { name: string; address: string };

/** Loaded at the first field that is more than a bare address, so that few commands wait for it. */
let postalMime: typeof PostalMime | undefined;
const loadParser = () => (postalMime ??= createRequire(import.meta.url)("postal-mime") as typeof PostalMime);

/** Up to DNS's 63 characters, which also bounds the time that punycode takes. */
const PUNYCODE_LABEL = /(?<![a-z\d-])xn--[a-z\d-]{1,59}(?![a-z\d-])/g;

/** Of an address, a part of one or a pattern. Unlike in text, ß is not ss: straße.de and strasse.de have two owners. */
export function foldAddress(text: string): string {
  if (/^[\w.+-]+@[\w.-]*\w$/.test(text) && !/xn--/i.test(text)) return text.toLowerCase();
  const address = lowerCase(foldShapes(text)).trim();
  const unquoted = (each: string) => /^(['"])(.*)\1$/s.exec(each)?.[2] ?? each;
  return unquoted(unquoted(address).replace(/^(smtp|mailto): */, ""))
    .replace(/^([^@]*@[^?]*)\?.*/s, "$1")
    .replace(PUNYCODE_LABEL, (label) => lowerCase(domainToUnicode(label)) || label);
}

/** `support+77@example.com` is also `support@example.com`. */
export function withAndWithoutTag(address: string): string[] {
  const untagged = address.replace(/^([^+@]+)\+[^@]*(?=@)/, "$1");
  return untagged === address ? [address] : [address, untagged];
}

/** Puts the commas and brackets of RFC 5322 where Outlook and people leave them out. */
function punctuate(field: string): string {
  if (!/[<(["]/.test(field)) return field.replace(/\S+/g, (word) => (word.includes("@") ? `${word},` : word));
  return field.replace(/\[(?:smtp|mailto):([^[\]]*)\]/gi, "<$1>").replace(/>(?=\r?\n)/g, ">,");
}

const ADDRESS = /^[^\s<>]+@[^\s<>@"]+$/;
const looksLikeAddress = (text: string) => /\S@\S/.test(text);

function parse(field: string): Mailbox[] {
  // The parser would decode names itself, but misreads Windows-1252 and a character that is split between two words.
  const stillEncoded = punctuate(field).replaceAll("=?", "=\u00ad?");
  return loadParser()
    .addressParser(stillEncoded, { flatten: true })
    .map(({ name, address = "" }) => ({
      name: foldText(withoutInvisibles(name)).replace(/^'(.*)'$/, "$1"),
      address: foldAddress(address).replace(/\.$/, ""),
    }))
    .filter(({ address }) => address.split("@").length === 2 && ADDRESS.test(address));
}

/** Those in lists and groups too. Empty for a field with no address, such as a phone number. */
export function mailboxesIn(given: string): Mailbox[] {
  const field = withoutInvisibles(given).replaceAll("＠", "@").trim();
  if (/^[\w.+:-]+@[\w.-]*\w$/.test(field)) return [{ name: "", address: foldAddress(field) }];
  if (!/@|=\?/.test(field)) return [];
  const mailboxes = parse(field);
  // Some programs encode or quote the whole field, and a stray quote or parenthesis hides all that follows it.
  return mailboxes.length > 0 ? mailboxes : parse(withoutInvisibles(readable(field)).replace(/["()]/g, " "));
}

/** Each address, also without its tag. */
export const addressesOf = (mailboxes: Mailbox[]): string[] =>
  mailboxes.flatMap(({ address }) => withAndWithoutTag(address));

/** `name <address>` for each mailbox, and the field as a whole. What only poses as an address is blotted out. */
export function namedForms(field: string, mailboxes: Mailbox[]): string[] {
  const forms = mailboxes.flatMap(({ name, address }) => {
    const words = name.split(" ").map((word) => (looksLikeAddress(word) ? "\ufffd" : word));
    return withAndWithoutTag(address).map((each) => `${words.join(" ")} <${each}>`.trimStart());
  });
  const poses = ({ name, address }: Mailbox) => looksLikeAddress(name) && foldAddress(name) !== address;
  return mailboxes.some(poses) ? forms : [...forms, foldText(field)];
}
