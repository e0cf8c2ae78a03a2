// This file is two folders deep in src/, in dist/ and in the command's bundle.
import { readFileSync } from "node:fs";

/** A file or folder of the package, by its path from the top. */
export const inPackage = (path: string): URL => new URL(`../../${path}`, import.meta.url);

export const { version: VERSION, description: DESCRIPTION } = JSON.parse(
  readFileSync(inPackage("package.json"), "utf8"),
) as { version: string; description: string };
