// This file is two folders deep in src/, in dist/ and in the command's bundle.
import { createRequire } from "node:module";

/** A file or folder of the package, by its path from the top. */
export const inPackage = (path: string): URL => new URL(`../../${path}`, import.meta.url);

const manifest = createRequire(import.meta.url)("../../package.json") as { version: string; description: string };
export const { version: VERSION, description: DESCRIPTION } = manifest;
