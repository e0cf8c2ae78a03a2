// What is stuck, and what to do about it.
import { join } from "node:path";
import { counted, numberText } from "../base/counts.ts";
import type { Problem } from "../base/notices.ts";
import type { Health } from "../scheduler/destination.ts";
import { LOGIN_REFUSED } from "../siebel/siebel.ts";
import { refOf } from "../spool/catalog.ts";
import { readMembership } from "../spool/membership.ts";
import { receivedAt } from "../spool/names.ts";
import { FREE_INODES, type Shortage } from "../spool/reserve.ts";
import type { State } from "../spool/states.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type { SpoolStatus, Trouble } from "./api-types.ts";
import { readEvent, summarise, type Reading } from "./event.ts";
import { failuresInARow } from "./failures.ts";
import { resumeCommand } from "./pauses.ts";
import type { Census } from "./tally.ts";
import type { View } from "./view.ts";
import { pauseText } from "./words.ts";

type Facts = Omit<SpoolStatus, "trouble" | "healthy">;

const STUCK: { state: State; level: Trouble["level"]; says: string; remedy: string }[] = [
  {
    state: "crash",
    level: "problem",
    says: "parked after two crashes",
    remedy: "Find the cause in its timeline and the log. Then run: evtspool requeue <spool> --state crash",
  },
  {
    state: "failed",
    level: "problem",
    says: "parked as unreadable",
    remedy: "Mend or delete each file. Then run: evtspool requeue <spool> --state failed",
  },
  {
    state: "error",
    level: "problem",
    says: "failing, to be tried again",
    remedy: "Mend the cause. To try at once, run: evtspool flush <spool>",
  },
  {
    state: "hold",
    level: "notice",
    says: "parked until released",
    remedy: "To see them, run: evtspool list <spool> --state hold",
  },
];

export function outageProblem({ name: about, cause = "", since }: Health): Problem {
  const outage = { level: "problem", about, since, message: `${about} is down: ${cause}` } as const;
  // That cause says what to do.
  if (about === SIEBEL && cause.startsWith(LOGIN_REFUSED))
    return { ...outage, code: "login-refused", remedy: "Until then tasks are accepted, and wait." };
  const remedy = "Work goes on by itself when it answers. To test it now, run: evtspool flush <spool>";
  return { ...outage, code: "outage", remedy };
}

export function lowDisk({ has, remedy }: Shortage): Omit<Problem, "since"> {
  return { level: "problem", code: "low-disk", message: `The spool's disk has ${has}: new tasks are refused.`, remedy };
}

/** Only the daemon knows its reserve. One that starts with no inode left cannot write down how to reach it. */
async function ofDisk({ disk, root }: View): Promise<Trouble[]> {
  return (await disk.freeInodes(root)) > 0 ? [] : [lowDisk({ has: "no inodes free", remedy: FREE_INODES })];
}

async function ofStoppedNode({ disk, root, daemon }: View): Promise<Trouble[]> {
  if (daemon.state !== "stopped" || !(await readMembership(disk, root))) return [];
  const message = "This spool belongs to a cluster, and its node is stopped: what it shows is not the cluster's state.";
  return [{ level: "notice", code: "node-stopped", message, remedy: "Ask a node that is running." }];
}

function* ofSurroundings({ daemon, pauses, total }: Facts, dropped: number): Generator<Trouble> {
  if (daemon.state === "silent") {
    const message = "An evtspool holds the spool's lock and does not answer.";
    const remedy = "It may be starting or stopping. If this lasts, read its log, and restart it if it hangs.";
    yield { level: "problem", code: "daemon-silent", message, remedy };
  }
  if (daemon.state === "stopped" && total + dropped > 0) {
    const message = `No daemon is running for ${counted(total + dropped, "event")}.`;
    yield { level: "notice", code: "stopped", message, remedy: "Run: evtspool start <spool> --config FILE" };
  }
  for (const pause of pauses) {
    const remedy = `Run: ${resumeCommand(pause)}`;
    yield { level: "notice", code: "pause", message: pauseText(pause), remedy, since: pause.since };
  }
}

/** NaN if nothing says. A file that cannot be read has no facts, and has been so since it was last changed. */
async function stuckSince({ disk, root }: View, reading: Reading): Promise<number> {
  const { entry, file, unreadable } = reading;
  if (entry?.state === "hold") return Date.parse(file?.facts.findLast(({ fact }) => fact === "held")?.at ?? "");
  const [first] = failuresInARow(reading);
  if (first || !entry || !(unreadable ?? entry.ignored)) return Date.parse(first?.at ?? "");
  const stats = await disk.stat(join(root, refOf(entry).file)).catch(() => {});
  return Math.max(stats?.mtimeMs ?? NaN, receivedAt(entry.id));
}

async function ofStuckEvents(view: View, facts: Facts, stuck: Census["stuck"]): Promise<Trouble[]> {
  const found: Trouble[] = [];
  for (const { state, level, says, remedy } of STUCK.filter((each) => stuck[each.state].count > 0)) {
    const { count, oldest } = stuck[state];
    const readings = (await Promise.all(oldest.map((entry) => readEvent(view, entry)))).filter((each) => !!each);
    const examples = readings.map((reading) => {
      const { id, key, error } = summarise(view, reading);
      return { id, key, cause: state === "hold" ? undefined : error };
    });
    const times = (await Promise.all(readings.map((reading) => stuckSince(view, reading)))).filter(Number.isFinite);
    const since = times.length > 0 ? new Date(Math.min(...times)).toISOString() : undefined;
    const atRest = facts.states[state];
    const message =
      atRest >= count
        ? `${counted(count, "event")} in .${state}: ${says}.`
        : `${counted(count, "event")} failing: ${numberText(atRest)} in .${state}, ${numberText(count - atRest)} queued or running for another try.`;
    found.push({ level, code: state, message, remedy, since, state, examples });
  }
  return found;
}

export async function findTrouble(view: View, facts: Facts, stuck: Census["stuck"]): Promise<Trouble[]> {
  const found = [
    ...(await (view.live?.trouble() ?? ofDisk(view))),
    ...(await ofStoppedNode(view)),
    ...ofSurroundings(facts, view.dropped),
    ...(await ofStuckEvents(view, facts, stuck)),
  ];
  return found.sort((a, b) => Number(a.level === "notice") - Number(b.level === "notice"));
}
