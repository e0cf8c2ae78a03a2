// One group's backlog into a Siebel that takes a second a call, and fresh tasks of other groups meanwhile.
import { setTimeout } from "node:timers/promises";
import { siebelSettings } from "../../src/siebel/settings.ts";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";
import { percentile } from "./rates.js";
import { startSiebel } from "./siebel.js";
import { post, startWithTeam } from "./team.js";

const CALL_MS = 1000;
/** It outlasts the measure. */
const BACKLOG = 15_000;
const FRESH = 300;
/** No divisor of a call's time, so that fresh tasks come at every point of a call. */
const FRESH_EVERY_MS = 97;
const QUIET = ["sales", "billing", "returns"];

export async function intoSlowSiebel() {
  const siebel = await startSiebel({ callMs: CALL_MS });
  const [postedAt, trips] = [new Map(), []];
  const onOffer = (id) => postedAt.has(id) && trips.push((performance.now() - postedAt.get(id)) / CALL_MS);
  const { url } = await startWithTeam(siebel, { quiet: QUIET, onOffer });
  await post(
    url,
    Array.from({ length: BACKLOG }, (_, n) => sampleTask(`1-B${n}`)),
  );

  const [began, rowsBefore] = [performance.now(), siebel.rows];
  for (let n = 0; n < FRESH; n++) {
    postedAt.set(`1-F${n}`, performance.now());
    void post(url, sampleTask(`1-F${n}`, { Destination: `${QUIET[n % QUIET.length]}@example.com` }));
    await setTimeout(FRESH_EVERY_MS);
  }
  await until(() => trips.length === FRESH, "the offers of the fresh tasks");
  const { concurrency, batchSize } = siebelSettings.parse({});
  const most = (concurrency * batchSize * (performance.now() - began)) / CALL_MS;
  return {
    "rows, % of what the sessions can carry": (100 * (siebel.rows - rowsBefore - 2 * FRESH)) / most,
    "a fresh task's offer, round trips, median": percentile(trips, 0.5),
    "a fresh task's offer, round trips, p99": percentile(trips, 0.99),
  };
}
