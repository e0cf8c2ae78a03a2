// Where an event is and why, in words.
import type { ExplainTicket, Why } from "../routers/managed.ts";
import type { Entry } from "../spool/catalog.ts";
import { COPY } from "../spool/names.ts";
import { routeTime } from "../task/task.ts";
import type { TaskFact, TaskState } from "../workflow/task-state.ts";
import type { Pause } from "./api-types.ts";
import type { Reading } from "./event.ts";
import { destinationsOf, readPauses } from "./status.ts";
import type { View } from "./view.ts";
import { pauseText } from "./words.ts";
import { resumeCommand } from "./pauses.ts";

export type Explain = (reading: Reading) => Why;

const RESULTS: Record<string, string> = {
  removed: "It was canceled before an agent took it.",
  refused: "The router refused it for good.",
  settled: "Siebel showed that it needed no routing.",
};

function whyWaiting({ live, clock }: View, entry: Entry, taskState: TaskState | undefined): string {
  if (!taskState) return "It waits for an answer or for its time.";
  const { attempt, task } = taskState;
  if (attempt.routed) return `${attempt.routed.agentId} has it and has not closed it yet.`;
  if (taskState.removal) return "It is being canceled, and waits for the router's answer.";
  if (attempt.reference !== undefined) return "The router has it, and it waits for an agent.";
  if (live?.waitsForCapacity(entry)) return "It waits for room at the router.";
  const forItsTime = `for its MCA_RouteTimeStamp, ${task.MCA_RouteTimeStamp}`;
  // Without the daemon, Siebel's time zone is not known.
  if (!live && task.MCA_RouteTimeStamp) return `It waits ${forItsTime}, or for room at the router.`;
  if (live && (routeTime(task, live.timeZone) ?? 0) > clock.now()) return `It waits ${forItsTime}.`;
  if (taskState.refusals > 0) return "The router gave it back, and it waits to be submitted again.";
  return attempt.begun ? "It waits until the router can say whether it has it." : "It waits for room at the router.";
}

function whyAtRouter({ entry, file, taskState }: Reading, explainTicket: ExplainTicket): Why | undefined {
  if (entry?.state !== "waiting" || !taskState || taskState.removal) return undefined;
  const { ticket, reference, routed } = taskState.attempt;
  if (reference === undefined || routed) return undefined;
  const submit = (file?.facts as TaskFact[] | undefined)?.findLast((each) => each.fact === "ticket");
  return explainTicket(ticket, submit?.scriptSelector ?? "");
}

function whyQueued(view: View, entry: Entry, pauses: Pause[]): Why {
  if (!view.catalog.isFirst(entry)) return { why: "It waits until an earlier event with its key has finished." };
  const pause = pauses.find(({ scope, name }) => scope !== "group" || name === entry.group);
  if (pause) return { why: `It is queued. ${pauseText(pause)}`, remedy: `Run: ${resumeCommand(pause)}` };
  if (view.daemon.state === "stopped") return { why: "It is queued, and no daemon is running." };
  const down = destinationsOf(view, pauses).find(({ state }) => state === "down");
  if (down) return { why: `It is queued, and ${down.name} is down: ${down.cause}` };
  const alone = entry.state === "retry.evt" ? " It was running at a crash, so it will run alone." : "";
  return { why: `It is queued and waits for its turn.${alone}` };
}

export function explain(view: View, { entry, record, taskState, unreadable }: Reading, pauses: Pause[]): Why {
  if (!entry) {
    const agent = taskState?.attempt.routed?.agentId;
    return { why: agent ? `It was routed to ${agent}.` : (RESULTS[record.result] ?? `It is done: ${record.result}.`) };
  }
  const then = (command: string) => `run: evtspool ${command} <spool> ${entry.id}`;
  const flush = "Mend the cause, then try at once with: evtspool flush <spool>";
  switch (entry.state) {
    case "evt":
    case "retry.evt": {
      const queued = whyQueued(view, entry, pauses);
      return taskState?.removal ? { ...queued, why: `It is being canceled. ${queued.why}` } : queued;
    }
    case "xevt":
    case "retry.xevt":
      if (view.daemon.state !== "stopped") return { why: "It is running now." };
      return { why: "It was running when the daemon died, and gets a strike at the next start." };
    case "waiting":
      return { why: whyWaiting(view, entry, taskState) };
    case "error":
      if (unreadable) return { why: "Its file cannot be read.", remedy: `Mend the file, then ${then("requeue")}` };
      return { why: "A step failed, and is tried again until it works.", remedy: flush };
    case "paused":
      return { why: "Its destination was down, and it goes on when that answers.", remedy: flush };
    case "crash":
      return { why: "It is parked: it was running at two crashes.", remedy: `Mend the cause, then ${then("requeue")}` };
    case "failed":
      return { why: "It is parked: its file cannot be read.", remedy: `Mend the file, then ${then("requeue")}` };
    case "hold":
      if (entry.kind !== COPY) return { why: "It was put on hold.", remedy: `To let it go on, ${then("release")}` };
      return { why: "It is a second file for one event, and was set aside.", remedy: "Delete the file." };
  }
}

/** For any number of events of one moment. */
export async function createExplainer(view: View): Promise<Explain> {
  const pauses = await readPauses(view);
  const atRouter = view.live?.explainAtRouter();
  return (reading) => (atRouter && whyAtRouter(reading, atRouter)) ?? explain(view, reading, pauses);
}
