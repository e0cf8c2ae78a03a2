import { join } from "node:path";
import fs from "fs-extra";

/** Each of their values has the word "quartz", and nobody else's has. */
export const ADDRESS = "quartz@example.org";
export const THEIRS = {
  Sender: `Zoe Quartz <Quartz@Example.org>`,
  Subject: "My quartz clock",
  TypeSpecific1: "Zoe Quartz",
  Key1: "quartz-club",
  Value1: "QUARTZ-4711",
};

/** The files below a folder that still have that word, in their names or in UTF-8, UTF-16 or base64. */
export function tracesIn(folder) {
  return fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => {
      const path = join(folder, name);
      try {
        return /quartz|cXVhcnR6|F1YXJ0|xdWFydH/i.test(
          name + (fs.statSync(path).isFile() ? fs.readFileSync(path, "latin1").replaceAll("\0", "") : ""),
        );
      } catch {
        // It has been renamed.
        return false;
      }
    })
    .sort();
}
