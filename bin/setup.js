// Makes a checkout runnable: installs the dependencies and builds dist/, each only when it is out of date.
import { execSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
// Output goes to stderr, because `npm pack` prints the tarball's name on stdout.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

// Within `npm install`, npm has just done this, except in a global install from git, which leaves out the compiler.
const stale =
  process.env.npm_lifecycle_event !== "prepare" &&
  changedAt("package-lock.json") > changedAt("node_modules/.package-lock.json") + 5000;
if (stale || !existsSync("node_modules/typescript")) {
  run("npm ci --include=dev --ignore-scripts --global=false --dry-run=false --prefix .");
}

const sources = readdirSync("src", { recursive: true }).map((name) => join("src", name));
const recipes = ["tsconfig.json", "package-lock.json", "bin/bundle-command.js", "bin/bundle-web.js"];
if ([...sources, ...recipes].some((path) => changedAt(path) > changedAt("dist/.built"))) {
  rmSync("dist", { recursive: true, force: true });
  run("node node_modules/typescript/bin/tsc");
  const { bundleWeb } = await import("./bundle-web.js");
  const { bundleCommand } = await import("./bundle-command.js");
  await Promise.all([bundleWeb(), bundleCommand()]);
  writeFileSync("dist/.built", "");
}
