import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Builds the admin port's web application into dist/web/. */
export async function bundleWeb() {
  await build({
    absWorkingDir: fileURLToPath(new URL("../src/admin/web/", import.meta.url)),
    entryPoints: ["app.tsx", "index.html", "icon.svg"],
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: "../../../dist/web",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox115", "safari16.4"],
    logLevel: "warning",
  });
}
