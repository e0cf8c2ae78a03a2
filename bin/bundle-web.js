import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const BUNDLED = ["preact", "uplot", "eventsource-parser"];

/** Their licences ask that these go with every copy. */
function licences() {
  const textOf = (name) => readFileSync(new URL("LICENSE", import.meta.resolve(`${name}/package.json`)), "utf8");
  return BUNDLED.map((name) => `/*! ${name}\n${textOf(name)}*/`).join("\n");
}

/** Builds the admin port's web application into dist/web/. */
export async function bundleWeb() {
  await build({
    absWorkingDir: fileURLToPath(new URL("../src/web/", import.meta.url)),
    entryPoints: ["app.tsx", "ticker.ts", "index.html", "icon.svg"],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "../../dist/web",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox115", "safari16.4"],
    footer: { js: licences() },
    logLevel: "warning",
  });
}
