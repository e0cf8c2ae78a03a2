import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fs from "fs-extra";
import { createSite } from "./daemon.js";
import { readLedger } from "./modules/ledger-router.js";

const module = fileURLToPath(new URL("modules/ledger-router.js", import.meta.url));

/** A site whose router is modules/ledger-router.js, with `router` as its options. */
export async function createLedgerSite({ config = {}, router = {}, ...rest } = {}) {
  const site = await createSite(rest);
  const ledger = join(site.folder, "ledger");
  const configure = site.configure.bind(site);
  site.configure = (given) =>
    configure({ router: { type: "module", module, options: { ledger, ...router } }, ...given });
  site.configure(config);
  return Object.assign(site, {
    calls: (name) => readLedger(ledger).filter(({ call }) => call === name),
    callsBy: ({ child }) => readLedger(ledger).filter(({ pid }) => pid === child.pid).length,
    submitted: () => site.calls("submit").map(({ task }) => task),
    /** For a manual router: gives the task to an agent, or reports `outcome`. */
    answer(id, outcome) {
      fs.writeFileSync(`${ledger}.order`, outcome ? JSON.stringify(outcome) : "");
      fs.renameSync(`${ledger}.order`, `${ledger}.${id}`);
    },
    setRouterDown: (down) => (down ? fs.writeFileSync(`${ledger}.down`, "") : fs.removeSync(`${ledger}.down`)),
  });
}

export const ids = (count, prefix = "1-T") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

/** The path with another state. */
export const inState = (path, state) => path.replace(/(\.retry)?\.[a-z]+$/, `.${state}`);

export const linesOf = (path) =>
  fs
    .readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
