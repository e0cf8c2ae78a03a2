import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Joins the command's own modules into dist/command/, since Node takes longer to find them than to run them. */
export async function bundleCommand() {
  await build({
    absWorkingDir: fileURLToPath(new URL("../dist/", import.meta.url)),
    entryPoints: ["cli/main.js"],
    outdir: "command",
    bundle: true,
    // What is loaded only on demand stays so.
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    logLevel: "warning",
  });
}
