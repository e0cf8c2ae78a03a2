import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { evtspool } from "../support/daemon.js";
import { createLedgerSite } from "../support/ledger-site.js";

/** Fails on a subject with "bad" in it, until the file `mended` is beside it. */
const STEP = `import { existsSync } from "node:fs";
export default async ({ Subject }) => {
  if (Subject.includes("bad") && !existsSync(new URL("mended", import.meta.url))) throw new Error("the lookup failed");
};`;

export const BILLING = { Destination: "billing@example.com" };

/** Adds `run(command, ...args)`, which puts the spool in, and `json`, which also checks the exit code. */
export function withCommands(site) {
  site.run = (command, ...args) => {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return evtspool([...command.split(" "), site.spool, ...args], options);
  };
  site.json = async (code, command, ...args) => {
    const run = await site.run(command, "--json", ...args);
    expect(run.code, run.stdout + run.stderr).to.equal(code);
    return JSON.parse(run.stdout);
  };
  /** Through `submit`, daemon running or not. */
  site.submit = (tasks) => site.json(0, "submit", "-", "--config", site.configFile, { input: JSON.stringify(tasks) });
  fs.ensureDirSync(site.spool);
  return site;
}

/** Its router routes only when told to, and nothing is retried by itself. */
export async function createCommandSite({ config, ...rest } = {}) {
  const groups = [{ name: "billing", match: BILLING, steps: ["./look-up.js"] }];
  const site = await createLedgerSite({
    config: { groups, worker: { firstRetry: "5m" }, ...config },
    router: { manual: true },
    files: { "look-up.js": STEP },
    ...rest,
  });
  site.mend = () => fs.writeFileSync(join(site.folder, "mended"), "");
  return withCommands(site);
}

/** Every name, size and time of change below a folder. */
export function fingerprint(folder) {
  return ["", ...fs.readdirSync(folder, { recursive: true }).map(String)].sort().map((name) => {
    const { size, mtimeMs } = fs.statSync(join(folder, name));
    return `${name} ${size} ${mtimeMs}`;
  });
}

/** Makes a command take one of its pipes for a terminal. */
export const asTerminal = (stream) => ({ NODE_OPTIONS: `--import=data:text/javascript,process.${stream}.isTTY=true` });
