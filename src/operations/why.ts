// Where an event is and why, in words.
import type { ExplainTicket, Why } from "../routers/managed.ts";
import type { Wait } from "../scheduler/event-type.ts";
import type { Entry } from "../spool/catalog.ts";
import { isHoldFact } from "../spool/holds.ts";
import { COPY } from "../spool/names.ts";
import { DISK } from "../spool/reserve.ts";
import { RULE, type TaskState } from "../workflow/task-state.ts";
import type { Pause } from "./api-types.ts";
import { isCanceling, type Reading } from "./event.ts";
import { readPauses } from "./status.ts";
import type { View } from "./view.ts";
import { CANCELING, pauseText } from "./words.ts";
import { resumeCommand } from "./pauses.ts";

export type Explain = (reading: Reading) => Why;

const RESULTS: Record<string, string> = {
  removed: "It was canceled before an agent took it.",
  refused: "The router refused it for good.",
  settled: "Siebel showed that it needed no routing.",
};

function whyWithRouter(taskState: TaskState | undefined): string {
  const agent = taskState?.attempt.routed?.agentId;
  const tooLate = taskState?.removal ? " Its removal came too late, unless they give it back." : "";
  if (agent !== undefined) return `${agent} has it and has not closed it yet.${tooLate}`;
  if (taskState?.removal) return "It waits for the router's answer.";
  return "The router has it, and it waits for an agent.";
}

function whyHeld({ file }: Reading): string {
  const last = file?.facts.findLast(isHoldFact);
  return last?.by === RULE
    ? `A rule has put it on hold${last.reason ? `: ${last.reason}` : ""}.`
    : "It was put on hold.";
}

const whyPaused = (pause: Pause): Why => ({
  why: `It is queued. ${pauseText(pause)}`,
  remedy: `Run: ${resumeCommand(pause)}`,
});

/** Puts the scheduler's own reason into words. */
function whyItWaits(view: View, { entry, taskState }: Reading, wait: Wait, pauses: Pause[]): Why {
  switch (wait.for) {
    case "turn": {
      const pause = pauses.find(({ scope, name }) => scope === "all" || (scope === "group" && name === entry?.group));
      if (wait.behind === "pause" && pause) return whyPaused(pause);
      if (wait.behind === "suspect") return { why: "It was running at a crash, and waits for its turn to run alone." };
      return { why: `It is queued and waits for its turn${wait.destination ? ` at ${wait.destination}` : ""}.` };
    }
    case "destination": {
      const pause = pauses.find(({ scope, name }) => scope === "destination" && name === wait.destination);
      if (pause) return whyPaused(pause);
      if (wait.destination === DISK)
        return {
          why: "It waits for space on the spool's disk.",
          remedy: "Free some space or inodes: the status says which.",
        };
      const down = view.live?.destinations().find(({ name }) => name === wait.destination);
      return { why: `It is queued, and ${wait.destination} is down: ${down?.cause}` };
    }
    case "capacity":
      return { why: "It waits for capacity at the router, which is at its rate or has no place for its group." };
    case "time":
      if (wait.of === "backoff") return { why: "The router gave it back, and it waits to be submitted again." };
      if (wait.of === "find") return { why: "It waits until the router can say whether it has it." };
      return { why: `It waits for its MCA_RouteTimeStamp, ${taskState?.task.MCA_RouteTimeStamp}.` };
    case "agent":
      return { why: whyWithRouter(taskState) };
    case "retry":
      return { why: "It is left alone until its file is changed." };
    case "predecessor":
      return { why: "It waits until an earlier event with its key has finished." };
  }
}

/** With no daemon to ask, the file and the pauses say what they can. */
function whyByFile(view: View, entry: Entry, taskState: TaskState | undefined, pauses: Pause[]): Why {
  if (entry.state === "waiting") {
    const { attempt, task } = taskState ?? {};
    if (attempt?.reference !== undefined || attempt?.routed) return { why: whyWithRouter(taskState) };
    const stamp = task?.MCA_RouteTimeStamp;
    return {
      why: `It waits ${stamp ? `for its MCA_RouteTimeStamp, ${stamp}, or ` : ""}to be submitted to the router.`,
    };
  }
  if (!view.catalog.isFirst(entry)) return { why: "It waits until an earlier event with its key has finished." };
  const pause = pauses.find(({ scope, name }) => scope !== "group" || name === entry.group);
  if (pause) return whyPaused(pause);
  return { why: view.daemon.state === "stopped" ? "It is queued, and no daemon is running." : "It is queued." };
}

function whyAtRouter({ taskState }: Reading, explainTicket: ExplainTicket): Why | undefined {
  if (!taskState || taskState.removal) return undefined;
  const { ticket, reference, routed } = taskState.attempt;
  if (reference === undefined || routed) return undefined;
  return explainTicket(ticket);
}

export function explain(view: View, reading: Reading, pauses: Pause[]): Why {
  const found = whyByState(view, reading, pauses);
  return isCanceling(reading) ? { ...found, why: `${CANCELING} ${found.why}` } : found;
}

function whyByState(view: View, reading: Reading, pauses: Pause[]): Why {
  const { entry, record, taskState, unreadable } = reading;
  if (!entry) {
    const agent = taskState?.attempt.routed?.agentId;
    return { why: agent ? `It was routed to ${agent}.` : (RESULTS[record.result] ?? `It is done: ${record.result}.`) };
  }
  const then = (command: string) => `run: evtspool ${command} <spool> ${entry.id}`;
  const flush = "Mend the cause. To try at once, run: evtspool flush <spool>";
  switch (entry.state) {
    case "evt":
    case "retry.evt":
    case "waiting": {
      const wait = view.live?.waitOf(entry);
      if (view.live && !wait) return { why: "It is running now." };
      return wait ? whyItWaits(view, reading, wait, pauses) : whyByFile(view, entry, taskState, pauses);
    }
    case "xevt":
    case "retry.xevt": {
      const wait = view.live?.waitOf(entry);
      if (wait) return whyItWaits(view, reading, wait, pauses);
      if (view.daemon.state !== "stopped") return { why: "It is running now." };
      return { why: "It was running when the daemon died, and gets a strike at the next start." };
    }
    case "error":
      if (unreadable) return { why: "Its file cannot be read.", remedy: `Mend the file. Then ${then("requeue")}` };
      return { why: "A step failed, and is tried again until it works.", remedy: flush };
    case "paused":
      return { why: "Its destination was down, and it goes on when that answers.", remedy: flush };
    case "crash":
      return { why: "It is parked: it was running at two crashes.", remedy: `Mend the cause. Then ${then("requeue")}` };
    case "failed":
      return { why: "It is parked: its file cannot be read.", remedy: `Mend the file. Then ${then("requeue")}` };
    case "hold":
      if (entry.kind !== COPY) return { why: whyHeld(reading), remedy: `To let it go on, ${then("release")}` };
      return { why: "It is a second file for one event, and was set aside.", remedy: "Delete the file." };
  }
}

/** For any number of events of one moment. */
export async function createExplainer(view: View): Promise<Explain> {
  const pauses = await readPauses(view);
  const atRouter = view.live?.explainAtRouter();
  const isAtRouter = ({ entry }: Reading) => entry && view.live?.waitOf(entry)?.for === "agent";
  return (reading) =>
    (atRouter && isAtRouter(reading) && whyAtRouter(reading, atRouter)) || explain(view, reading, pauses);
}
