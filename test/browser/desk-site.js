import { signIn } from "../support/browser.js";
import { builtinSite, serveAdmin } from "../support/builtin.js";

export const config = {
  agents: [
    { id: "agent-1", password: "pässword", capacity: 2 },
    { id: "agent-2", name: "Night Desk" },
  ],
  queues: { Billing: {} },
  activityUrl: "https://siebel.example.org/show?id={MediaURL}",
};

export const readySwitch = (page, checked) => page.getByRole("switch", { name: "Ready", checked });
export const happened = (site) => site.reports.map(({ type, reason }) => reason ?? type);

/** Gives `atDesk`, which has agent-1 signed in and ready, on a clock that the test moves. */
export const deskOpener = (open) => async (browserOptions, changes) => {
  const site = await builtinSite({ ...config, ...changes }, { ready: ["agent-1"] });
  const admin = await serveAdmin(site, { password: "secret" });
  const page = await open(`${admin.url}/agent`, browserOptions);
  await signIn(page, "agent-1", "pässword");
  await readySwitch(page, true).waitFor();
  const serveAgain = () => serveAdmin(site, { password: "secret", port: Number(new URL(admin.url).port) });
  return { site, admin, page, serveAgain };
};
