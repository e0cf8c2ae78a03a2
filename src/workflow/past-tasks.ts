import type { PastTask } from "../routers/router.ts";
import { dayOf } from "../spool/day-expiry.ts";
import { historyFiles, readDay } from "../spool/history-reader.ts";
import { TASK } from "../spool/names.ts";
import type { Parts } from "./parts.ts";
import { tryStateOf } from "./task-record.ts";

/** The tasks that agents have finished since that time, newest first. */
export async function* pastTasks({ spool, groups }: Parts, since: number): AsyncGenerator<PastTask> {
  const { disk, root, simulated } = spool;
  const days = (await historyFiles(disk, root)).filter((day) => day >= dayOf(since));
  for (const day of days.reverse()) {
    for await (const record of readDay(disk, root, day, (line) => line.includes('"result":"routed"'))) {
      const at = Date.parse(record.finished);
      const isWanted = record.kind === TASK && at >= since && Boolean(record.header.simulated) === simulated;
      const { task, attempt, scriptSelector } = (isWanted && tryStateOf({ ...record, untidy: false })) || {};
      if (!task || !attempt?.routed) continue;
      const groupSelector = groups.get(record.group).scriptSelector;
      const selector = scriptSelector ?? task.MCA_RerouteScript ?? groupSelector;
      yield { task, agentId: attempt.routed.agentId, scriptSelector: selector, groupSelector, at };
    }
  }
}
