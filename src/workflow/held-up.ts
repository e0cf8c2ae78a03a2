import type { HeldUp } from "../routers/router.ts";
import { receivedAt, TASK } from "../spool/names.ts";
import { SIEBEL, type Parts } from "./parts.ts";
import type { TaskRecord } from "./task-record.ts";

function waitsForSiebel({ wait, pass, failures }: TaskRecord): boolean {
  const lane = wait?.for === "admission" ? wait : pass?.lane;
  return lane?.destination.name === SIEBEL || failures?.outage === SIEBEL;
}

/** The tasks that the router would have if Siebel answered: new, returned and inherited ones. No file is read. */
export function heldUpBySiebel(parts: Parts): HeldUp {
  const siebel = parts.scheduler.destinations.get(SIEBEL);
  return {
    isAny: () => !siebel.isUsable,
    *tasks() {
      if (siebel.isUsable) return;
      for (const entry of parts.spool.catalog.all() as Iterable<TaskRecord>) {
        const isAtRouter = entry.attempt?.heldFor && entry.attempt.followed;
        if (entry.kind !== TASK || entry.closing || isAtRouter || !waitsForSiebel(entry)) continue;
        const groupSelector = parts.groups.get(entry.group).scriptSelector;
        yield {
          scriptSelector: entry.ownSelector ?? groupSelector,
          groupSelector,
          receivedAt: receivedAt(entry.id),
          dueAt: entry.dueAt,
        };
      }
    },
  };
}
