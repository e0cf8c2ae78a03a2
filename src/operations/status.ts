import { VERSION } from "../base/package.ts";
import { readStored } from "../spool/store.ts";
import { ROUTER, SIEBEL } from "../workflow/parts.ts";
import type { DestinationStatus, Pause, SpoolStatus } from "./api-types.ts";
import { isGroupPaused, namesPaused, parsePauses, PAUSES } from "./pauses.ts";
import { AGE_LIMITS, takeCensus } from "./tally.ts";
import { findTrouble } from "./trouble.ts";
import type { View } from "./view.ts";

export const readPauses = async ({ disk, root }: View): Promise<Pause[]> =>
  parsePauses(await readStored(disk, root, PAUSES));

export function destinationsOf({ live }: View, pauses: Pause[]): DestinationStatus[] {
  if (live) return live.destinations();
  const paused = namesPaused(pauses, "destination");
  const names = [...new Set([SIEBEL, ROUTER, ...paused])];
  return names.map((name) => ({ name, state: paused.includes(name) ? "paused" : "unknown" }));
}

export async function readStatus(view: View): Promise<SpoolStatus> {
  const census = await takeCensus(view);
  const pauses = await readPauses(view);
  const facts = {
    spool: view.root,
    at: new Date(view.clock.now()).toISOString(),
    simulated: view.simulated,
    version: ["running", "stopped"].includes(view.daemon.state) ? VERSION : undefined,
    daemon: view.daemon,
    ...census.all,
    groups: [...census.groups]
      .map(([name, tally]) => ({ name, paused: isGroupPaused(pauses, name), ...tally }))
      .sort((a, b) => (a.name < b.name ? -1 : 1)),
    ageLimitsMs: AGE_LIMITS,
    destinations: destinationsOf(view, pauses),
    pauses,
    freeMegabytes: Math.floor((await view.disk.freeBytes(view.root)) / 2 ** 20),
    kafka: view.live?.kafka(),
    cluster: view.live?.cluster(),
  };
  const trouble = await findTrouble(view, facts, census.stuck);
  return { healthy: trouble.every(({ level }) => level !== "problem"), trouble, ...facts };
}
