import { createRequire } from "node:module";
import { decodeXML } from "entities";
import type * as FastXmlParser from "fast-xml-parser";
import { SaxesParser } from "saxes";
import { BadInput, messageOf } from "../base/errors.ts";

/** An element under its local name. `text` is its own text, decoded once and not trimmed. */
export type XmlElement = { name: string; text: string; children: XmlElement[] };

export const DEEPEST_NESTING = 64;
/** Elements and attributes. A full task record has 27. */
export const MOST_NODES = 1_000_000;
/** Characters from one start tag to the next. The parser needs about 40 bytes for each. */
const LONGEST_TEXT = 1_000_000;

/** Its CommonJS build is one file, which loads in a fifth of the time. */
const { XMLParser } = createRequire(import.meta.url)("fast-xml-parser") as typeof FastXmlParser;

const parser = new XMLParser({
  preserveOrder: true,
  removeNSPrefix: true,
  ignoreAttributes: true,
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  cdataPropName: "#cdata",
  jPath: false,
});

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

/** fast-xml-parser accepts truncated documents, so a strict parser reads the text first. */
function checkWellFormed(xml: string): void {
  const checker = strictParser();
  let [depth, nodes, run] = [0, 0, 0];
  const count = () => {
    if (++nodes > MOST_NODES) throw new BadInput(`the XML has more than ${MOST_NODES} nodes: send less at a time`);
  };
  checker.on("attribute", count);
  checker.on("text", ({ length }) => {
    if ((run += length) > LONGEST_TEXT) throw new BadInput(`the XML has a text of over ${LONGEST_TEXT} characters`);
  });
  checker.on("opentagstart", () => {
    count();
    run = 0;
    if (++depth > DEEPEST_NESTING) throw tooDeep();
  });
  checker.on("closetag", () => (depth -= 1));
  checker.write(xml).close();
}

/** fast-xml-parser takes an apostrophe in a processing instruction for an opening quote, and skips what follows. */
function withoutInstructions(wellFormed: string): string {
  return wellFormed.replace(/(<!\[CDATA\[.*?\]\]>)|<!--.*?-->|<\?.*?\?>/gs, "$1");
}

type Node = Record<string, string | Node[]>;

function toElement(name: string, nodes: Node[]): XmlElement {
  const element: XmlElement = { name, text: "", children: [] };
  for (const node of nodes) {
    for (const key in node) {
      const value = node[key] ?? "";
      if (typeof value === "string") element.text += decodeXML(value);
      else if (key === "#cdata") element.text += value[0]?.["#text"] as string;
      else element.children.push(toElement(key, value));
    }
  }
  return element;
}

/** Gives the root element of a small document, in one go. Lists are for `streamXml`. Throws BadInput. */
export function parseXml(text: string): XmlElement {
  const xml = text.trimStart();
  try {
    checkWellFormed(xml);
    return toElement("", parser.parse(withoutInstructions(xml)) as Node[]).children[0] as XmlElement;
  } catch (error) {
    if (error instanceof BadInput) throw error;
    throw new BadInput(`the XML is malformed or cut short: ${messageOf(error)}`);
  }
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
