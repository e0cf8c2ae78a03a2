// XML of any length, in one pass and in little memory.
import { BadInput } from "../base/errors.ts";
import { CharacterMender } from "./characters.ts";
import { DEEPEST_NESTING, strictParser, tooDeep, type XmlElement } from "./xml.ts";

/** Characters of a document that are held at once. A task with every field at its limit has 830,000. */
export const MOST_HELD = 2_000_000;
/** Of the text between taken elements, enough is kept to show that there was some. */
const LONGEST_TEXT_BETWEEN = 10;

/** Is shown each element as it closes. One for which it gives true is left out of the tree. `ancestors[0]` is the root. */
export type Taker = (
  element: XmlElement,
  ancestors: readonly XmlElement[],
  attributes: Record<string, string>,
) => boolean;

export type XmlSource = {
  text: AsyncIterable<string>;
  /** The text that an xop:Include stands for. Throws BadInput. */
  include?: (href: string) => string;
};

/** The root has no ancestor, so its own attributes declare its namespace. */
function namespaceOfRoot(name: string, attributes: Record<string, string>): string | undefined {
  return attributes[name.includes(":") ? `xmlns:${name.slice(0, name.indexOf(":"))}` : "xmlns"];
}

/** Gives the root element, with whatever `take` left in it. What XML forbids becomes U+FFFD. Throws BadInput. */
export async function streamXml(
  { text: pieces, include }: XmlSource,
  take: Taker,
  onRoot?: (namespace: string | undefined) => void,
): Promise<XmlElement> {
  const parser = strictParser();
  const open: XmlElement[] = [];
  /** For each open element, the characters that were held at the end of the tag before it. */
  const heldBefore: number[] = [];
  let [written, released, heldAtLastTag] = [0, 0, 0];
  let root: XmlElement | undefined;
  /** An element whose text an xop:Include has given. The spaces around that are only layout. */
  let filled: XmlElement | undefined;

  const checkHeld = (position: number) => {
    if (position - released <= MOST_HELD) return;
    throw new BadInput(`the XML has over ${MOST_HELD} characters in one task, or outside its tasks`);
  };
  const addText = (text: string) => {
    const element = open.at(-1);
    if (element && (element !== filled || text.trim())) element.text += text;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("opentag", ({ name, attributes }) => {
    if (open.length === 0) onRoot?.(namespaceOfRoot(name, attributes));
    if (open.push({ name: name.slice(name.indexOf(":") + 1), text: "", children: [] }) > DEEPEST_NESTING)
      throw tooDeep();
    heldBefore.push(heldAtLastTag);
    heldAtLastTag = parser.position - released;
  });
  parser.on("closetag", ({ attributes }) => {
    const [element, held, parent] = [open.pop() as XmlElement, heldBefore.pop() as number, open.at(-1)];
    if (!parent) root = element;
    else if (include && element.name === "Include" && attributes.href !== undefined) {
      const content = include(attributes.href);
      released -= content.length;
      checkHeld(parser.position);
      filled = Object.assign(parent, { text: parent.text.trim() + content });
    } else if (!take(element, open, attributes)) parent.children.push(element);
    else {
      released = parser.position - held;
      parent.text = parent.text.trim().slice(0, LONGEST_TEXT_BETWEEN);
    }
    heldAtLastTag = parser.position - released;
  });

  const mender = new CharacterMender();
  for await (const piece of pieces) {
    // Nothing may precede a declaration, but errors name the lines of the file.
    const blank = written === 0 && !mender.rest ? piece.slice(0, piece.length - piece.trimStart().length) : "";
    parser.line += blank.split("\n").length - 1;
    const text = mender.mend(piece.slice(blank.length));
    parser.write(text);
    checkHeld((written += text.length));
  }
  parser.write(mender.rest).close();
  return root as XmlElement;
}
