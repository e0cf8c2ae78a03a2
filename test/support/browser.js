import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, firefox } from "playwright-core";
import { afterTest } from "./cleanup.js";

function findProgram(variable, names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env[variable] ?? onPath.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`These tests need ${names[0]}: put it on PATH, or set ${variable} to its full path.`);
  return path;
}

export const launchChromium = () =>
  chromium.launch({
    executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    args: ["--disable-gpu", "--disable-quic"],
  });

/** Starting a process for each page would take much of the suite's time. */
const ONE_CONTENT_PROCESS = {
  "fission.webContentIsolationStrategy": 0,
  "dom.ipc.processCount": 1,
  "dom.ipc.keepProcessesAlive.web": 1,
  "dom.ipc.processPrelaunch.enabled": false,
};

/** That channel is the ordinary Firefox, through WebDriver BiDi. Playwright 1.65 needs a command that ESR 153 lacks. */
const launchFirefox = () =>
  firefox.launch({
    channel: "moz-firefox",
    executablePath: findProgram("FIREFOX", ["firefox", "firefox-esr"]),
    firefoxUserPrefs: ONE_CONTENT_PROCESS,
  });

export const inFirefox = process.env.EVTSPOOL_BROWSER === "firefox";

/**
 * Call it in a `describe`. It gives `open(url, options)`, for a page that is closed when the test ends.
 * With `signedInTo`, a daemon, it first follows that one's sign-in link.
 * The test fails if the page throws, breaks its content security policy, opens a dialog or asks another origin than
 * its own and `mayAsk`.
 */
export function useBrowser() {
  let browser;
  before(async () => {
    browser = await (inFirefox ? launchFirefox() : launchChromium());
  });
  after(() => browser?.close());

  return async (url, { signedInTo, mayAsk, ...options } = {}) => {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(25_000);
    const faults = [];
    context.on("weberror", (fault) => faults.push(fault.error().message));
    context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    context.on("dialog", (dialog) => {
      faults.push(`a dialog opened: ${dialog.message()}`);
      void dialog.dismiss();
    });
    await context.route(
      (asked) => ![new URL(url).origin, mayAsk].includes(asked.origin),
      (route) => {
        faults.push(`the page asked for ${route.request().url()}`);
        return route.abort();
      },
    );
    afterTest(async () => {
      await context.close();
      if (faults.length > 0) throw new Error(faults.join("\n"));
    });
    if (signedInTo) await (await openIn(context, await signedInTo.signInLink())).close();
    return openIn(context, url);
  };
}

async function openIn(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/** Another tab of the same browser. */
export const openTab = (page, url = page.url()) => openIn(page.context(), url);

/** Firefox's driver would wait for a load that a change of the address's # does not bring. */
export const goBack = (page) =>
  page.evaluate(() => new Promise((resolve) => (addEventListener("hashchange", () => resolve()), history.back())));

export const scrollsSideways = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth > document.documentElement.clientWidth);

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });

export async function signIn(page, name, password) {
  await page.getByLabel("user name").fill(name);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}
