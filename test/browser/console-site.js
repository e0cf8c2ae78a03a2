import { join } from "node:path";
import fs from "fs-extra";
import { button, useBrowser } from "../support/browser.js";
import { createLedgerSite } from "../support/ledger-site.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const STEP = `import fs from "node:fs";
const is = (name) => fs.existsSync(new URL(name, import.meta.url));
export default async (task) => {
  if (is("slow")) await new Promise(() => {});
  if (task.Value1 && !is("mended")) throw Object.assign(new Error(task.Value1), { code: task.Value1 });
};`;

let latest;

/** As `useBrowser`, with each page signed in to the latest site as an administrator. */
export function useConsole() {
  const open = useBrowser();
  return (url, options) => open(url, { signedInTo: latest.daemon, ...options });
}

/** A real daemon with the groups "billing" and "default". Its tasks wait at the router until `site.answer`. */
export async function startConsoleSite({ config: given = {}, siebel } = {}) {
  const groups = [{ name: "billing", match: { Destination: "billing@*" }, steps: ["./look-up.js"] }];
  const config = { groups, worker: { firstRetry: "4m" }, ...given };
  const site = await createLedgerSite({ config, siebel, router: { manual: true }, files: { "look-up.js": STEP } });
  site.daemon = await site.start();
  latest = site;
  const { adminUrl } = site.daemon;
  const inState = (state) => site.files().filter((name) => name.endsWith(`.${state}`));
  return Object.assign(site, {
    url: (address = "") => `${adminUrl}/${address}`,
    untilCount: (state, count) => until(() => inState(state).length === count, `${count} files in .${state}`),
    /** One at a time, so that they arrive in order. */
    async add(ids, fields) {
      for (const id of ids) await site.daemon.post(sampleTask(id, fields));
    },
    addFailing: (ids, cause = "no such account", fields = {}) =>
      site.add(ids, { Destination: "billing@example.com", Key1: "Cause", Value1: cause, ...fields }),
    mend: () => fs.writeFileSync(join(site.folder, "mended"), ""),
    slowDown: () => fs.writeFileSync(join(site.folder, "slow"), ""),
    untilSynced: () => until(() => site.daemon.log.some(({ message }) => message.startsWith("Siebel has "))),
    /** On the same admin port. */
    async startAgain() {
      site.configure({ ...config, admin: { ...config.admin, port: Number(new URL(adminUrl).port) } });
      site.daemon = await site.start();
    },
  });
}

export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const trouble = (page, hasText) =>
  page.getByRole("list", { name: "Trouble" }).getByRole("listitem").filter({ hasText });
export const reported = (page, text) => page.getByRole("status").getByText(text).waitFor();

export async function confirm(page, name) {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Waits until the list shows just these keys, in this order. */
export async function untilListed(page, keys) {
  let shown;
  const read = () => page.locator("[aria-busy=false] tbody a").allTextContents();
  await until(
    async () => String((shown = await read())) === String(keys),
    () => `the list ${String(keys)}, not ${String(shown)}`,
  );
}
