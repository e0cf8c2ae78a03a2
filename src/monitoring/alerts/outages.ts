import type { Clock } from "../../base/clock.ts";
import type { Health } from "../../scheduler/destination.ts";
import { outageAlert, recoveryAlert, type Alert } from "./alert.ts";

/** Gives the alerts that a look at the destinations calls for: an outage that has lasted, and the end of that one. */
export function outageWatch(clock: Clock): (destinations: Health[], outageAfter: number) => Alert[] {
  const outages = new Map<string, { began: number; told: boolean }>();
  return (destinations, outageAfter) =>
    destinations.flatMap(({ name, state, cause }) => {
      const outage = outages.get(name) ?? { began: clock.elapsed(), told: false };
      const downMs = clock.elapsed() - outage.began;
      // An outage in a maintenance window is no news, and one that was told has not ended by being paused.
      if (state === "paused" && outage.told) return [];
      if (state !== "down") {
        outages.delete(name);
        return outage.told ? [recoveryAlert(name, downMs)] : [];
      }
      outages.set(name, outage);
      if (outage.told || downMs < outageAfter) return [];
      outage.told = true;
      return [outageAlert(name, downMs, cause)];
    });
}
