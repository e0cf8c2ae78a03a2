// The one mailbox that is to be erased, and how to know it.
import { domainToASCII } from "node:url";
import { BadInput } from "../base/errors.ts";
import { mailboxesIn } from "../task/addresses.ts";
import { mailboxMeantBy, mayHold, wordsOf } from "../task/query.ts";

const BLOT = "[erased]";

export type Customer = {
  /** Whether a Sender has this very mailbox. One with a `+tag` is another. */
  isIn: (sender: unknown) => boolean;
  /** Whether the address stands anywhere in the text, and not as part of a longer one. */
  isNamedIn: (text: string) => boolean;
  /** Never longer than the text. */
  blotOut: (text: string) => string;
  /** False only for JSON for which both of the above are. It is much quicker. */
  mayBeIn: (json: string) => boolean;
};

/** As it is, and as a URL, JSON within JSON, or XML may write it. */
function spellingsOf(character: string): string {
  if (/[a-z\d]/.test(character)) return character;
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  const inUrl = Buffer.from(character).toString("hex").replace(/../g, "%$&");
  return `(?:\\u{${hex}}|${inUrl}|\\\\+u${hex.padStart(4, "0")}|&#${code};|&#x${hex};)`;
}

const STARTS = String.raw`(?:(?<![\p{sc=Latin}\d_.+-]|\w'|%2[BE])|(?<=\\[nrt]|%(?:20|22|3[ACD])))`;
const ENDS = String.raw`(?![\p{sc=Latin}\d_-]|(?:\.|%2E)[\p{sc=Latin}\d])`;

/** Throws BadInput. */
export function readCustomer(given: string): Customer {
  const { address } = mailboxMeantBy(given.trim()) ?? {};
  if (!address || address.includes("*"))
    throw new BadInput("Give one whole address as the sender, such as customer@example.org, with no pattern.");
  const inAscii = address.replace(/[^@]+$/, (domain) => domainToASCII(domain) || domain);
  const forms = [...new Set([address, inAscii])].map((form) => Array.from(form, spellingsOf).join(""));
  const pattern = new RegExp(`${STARTS}(?:${forms.join("|")})${ENDS}`, "giu");
  const words = wordsOf(address);
  return {
    isIn: (sender) => typeof sender === "string" && mailboxesIn(sender).some((each) => each.address === address),
    isNamedIn: (text) => text.search(pattern) >= 0,
    blotOut: (text) => text.replace(pattern, (found) => BLOT.slice(0, found.length)),
    mayBeIn: (json) => json.includes('"valueBase64"') || mayHold(json, words),
  };
}
