import { SaxesParser } from "saxes";
import { BadInput } from "../base/errors.ts";

/** An element under its local name. `text` is its own text, decoded once and not trimmed. */
export type XmlElement = { name: string; text: string; children: XmlElement[] };

export const DEEPEST_NESTING = 64;
/** Elements and attributes. A full task record has 27. */
export const MOST_NODES = 1_000_000;

export const tooDeep = () => new BadInput(`the XML is nested deeper than ${DEEPEST_NESTING} levels`);

/** A parser that throws BadInput at the first thing that is malformed. */
export function strictParser(): SaxesParser {
  const strict = new SaxesParser();
  strict.on("error", ({ message }) => {
    // The name that follows a further colon is left out: in unescaped text it is part of a customer's words.
    const cause = /^\d+:\d+: ([^:]*?)\.?(:|$)/.exec(message)?.[1];
    if (cause === "empty entity name") {
      throw new BadInput(
        `the XML is malformed: line ${strict.line}, column ${strict.column - 1}: write this & as &amp;`,
      );
    }
    throw new BadInput(`the XML is malformed or cut short: line ${strict.line}, column ${strict.column}: ${cause}`);
  });
  strict.on("doctype", () => {
    throw new BadInput("the XML has a DOCTYPE, which is not allowed");
  });
  return strict;
}

export function child(element: XmlElement | undefined, name: string): XmlElement | undefined {
  return element?.children.find((each) => each.name === name);
}

/** Every element of that name below `element`, in document order, without looking inside the matches. */
export function descendants(element: XmlElement, name: string): XmlElement[] {
  return element.children.flatMap((each) => (each.name === name ? [each] : descendants(each, name)));
}

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;" };

/** Text for an element or a double-quoted attribute. What XML cannot carry becomes U+FFFD. */
export function escapeXml(text: string): string {
  return text.replace(
    /[&<>"]|[^\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu,
    (character) => ESCAPES[character] ?? "\ufffd",
  );
}

/** `<name>text</name>`, escaped. */
export function textElement(name: string, text: string): string {
  return `<${name}>${escapeXml(text)}</${name}>`;
}
