// evtspool's own intake and Siebel client, with another queue between them.
// Arguments: the queue's module, its server's address, Siebel's URL, and "idle" to run no worker.
import { systemClock } from "../../../dist/base/clock.js";
import { silentLog } from "../../../dist/base/log.js";
import { Notices } from "../../../dist/base/notices.js";
import { startIntake } from "../../../dist/intake/server.js";
import { intakeSettings } from "../../../dist/intake/settings.js";
import { createSiebel } from "../../../dist/siebel/client.js";
import { siebelSettings } from "../../../dist/siebel/settings.js";

const [module, address, url, idle] = process.argv.slice(2);
const context = { clock: systemClock, log: silentLog, notices: new Notices() };
const siebel = createSiebel(siebelSettings.parse({ url }), { read: async () => {}, write: async () => {} }, context);

/** `keepOutcome` stores that the task was routed, which evtspool always does. */
async function work({ MediaURL }, keepOutcome) {
  const { signal } = new AbortController();
  await siebel.update({ MediaURL, MCA_RoutingStatus: "01" }, { signal });
  await keepOutcome?.({ type: "routed", agentId: "agent-1" });
  await siebel.update({ MediaURL, MCA_RoutingStatus: "02" }, { signal });
}

const { default: open } = await import(`./${module}.js`);
const add = await open(address, idle ? undefined : work);
const inbox = { accept: (task) => add(task).then(() => "stored") };
const intake = await startIntake(
  intakeSettings.parse({ port: 0 }),
  { inbox, timeStyle: { timeZone: "UTC", dayFirst: false } },
  context,
);
console.log(JSON.stringify({ intake: intake.url }));
