// Reads a small document in one go. Lists are for `streamXml`.
import { createRequire } from "node:module";
import { decodeXML } from "entities";
import type * as FastXmlParser from "fast-xml-parser";
import { BadInput, messageOf } from "../base/errors.ts";
import { DEEPEST_NESTING, MOST_NODES, strictParser, tooDeep, type XmlElement } from "./xml.ts";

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

/** Gives the root element. Throws BadInput. */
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
