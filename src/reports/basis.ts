// What of the config a report needs. The daemon keeps it in the spool, so that the command needs no config.
import { IANAZone } from "luxon";
import { machineZone } from "../config/values.ts";
import type { Disk } from "../spool/disk.ts";
import { readStored } from "../spool/store.ts";
import type { CalendarSettings } from "../task/calendar.ts";
import { groupSettings, type GroupSettings } from "../task/group-settings.ts";
import type { TimeStyle } from "../task/time.ts";
import { createGroups, type Groups } from "../workflow/groups.ts";

export const BASIS = "report-basis";
const QUARTER_HOUR = 900_000;

export type StoredBasis = {
  timeZone: string;
  timeStyle: TimeStyle;
  calendars: Record<string, CalendarSettings>;
  groups: Pick<GroupSettings, "name" | "calendar" | "answerWithin">[];
};

export type Basis = Pick<StoredBasis, "timeZone" | "timeStyle"> & {
  groups: Groups;
  dayOf(this: void, time: number): string;
};

type BasisConfig = Pick<StoredBasis, "calendars" | "groups"> & {
  siebel: TimeStyle;
  reports: { timeZone?: string | undefined };
};

export function storedBasisOf({ reports, siebel, calendars, groups }: BasisConfig): StoredBasis {
  return {
    timeZone: reports.timeZone ?? Object.values(calendars)[0]?.timeZone ?? machineZone(),
    timeStyle: { timeZone: siebel.timeZone, dayFirst: siebel.dayFirst },
    calendars,
    groups: groups.map(({ name, calendar, answerWithin }) => ({ name, calendar, answerWithin })),
  };
}

export function basisFrom({ timeZone, timeStyle, calendars, groups }: StoredBasis): Basis {
  const zone = IANAZone.create(timeZone);
  // No zone's day begins within a quarter of an hour, and asking the zone is slow.
  const days = new Map<number, string>();
  function dayOf(time: number): string {
    const quarter = Math.floor(time / QUARTER_HOUR) * QUARTER_HOUR;
    let day = days.get(quarter);
    if (day === undefined) {
      if (days.size > 50_000) days.clear();
      days.set(quarter, (day = new Date(quarter + zone.offset(quarter) * 60_000).toISOString().slice(0, 10)));
    }
    return day;
  }
  const whole = groups.map((group) => ({ ...groupSettings.parse({ name: group.name }), ...group }));
  return { timeZone, timeStyle, groups: createGroups({ groups: whole, calendars }), dayOf };
}

/** Of the daemon that last ran. Needs no lock. */
export async function readBasis(disk: Disk, root: string): Promise<Basis> {
  const timeZone = machineZone();
  const stored = (await readStored(disk, root, BASIS)) as Partial<StoredBasis> | undefined;
  return basisFrom({ timeZone, timeStyle: { timeZone }, calendars: {}, groups: [], ...stored });
}
