// The tests start evtspool hundreds of times, and much of a start goes to finding and reading its libraries' modules.
// So they run it bundled with those. EVTSPOOL_UNBUNDLED=1 runs the command as it is shipped.
import { join, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import fs from "fs-extra";

const DIST = fileURLToPath(new URL("../../dist", import.meta.url));
const BUNDLE = fileURLToPath(new URL("../../node_modules/.cache/evtspool", import.meta.url));

const builtAt = (folder) => fs.statSync(join(folder, ".built"), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** What a module finds by its own address, such as the web pages, stays where it is. */
const keepAddresses = {
  name: "keep-addresses",
  setup: (build) =>
    build.onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(DIST + sep)) return undefined;
      const address = JSON.stringify(pathToFileURL(path).href);
      // These two are loaded by most starts, so they are bundled too.
      const contents = fs
        .readFileSync(path, "utf8")
        .replace(/createRequire\(import\.meta\.url\)(?=\("(axios|fast-xml-parser)"\))/g, "require");
      return { contents: contents.replaceAll("import.meta.url", address) };
    }),
};

export async function mochaGlobalSetup() {
  if (process.env.EVTSPOOL_UNBUNDLED || !builtAt(DIST)) return;
  process.env.EVTSPOOL_BUNDLE = join(BUNDLE, "main.mjs");
  if (builtAt(BUNDLE) > builtAt(DIST)) return;
  fs.emptyDirSync(BUNDLE);
  const { build } = await import("esbuild");
  await build({
    entryPoints: [join(DIST, "cli/main.js")],
    outdir: BUNDLE,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    // What is loaded only on demand stays so.
    splitting: true,
    platform: "node",
    format: "esm",
    // It reads its codecs from a WebAssembly file beside it.
    external: ["@platformatic/kafka"],
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(import.meta.url);` },
    minifyWhitespace: true,
    legalComments: "none",
    lineLimit: 200,
    plugins: [keepAddresses],
    logLevel: "error",
  });
  fs.writeFileSync(join(BUNDLE, ".built"), "");
}
