// What is stuck, and what to do about it.
import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { LOGIN_REFUSED } from "../siebel/siebel.ts";
import type { Entry } from "../spool/catalog.ts";
import { FREE_INODES, type Shortage } from "../spool/reserve.ts";
import type { Spool } from "../spool/spool.ts";
import type { State } from "../spool/states.ts";
import { SIEBEL } from "../workflow/parts.ts";
import type { SpoolStatus, Trouble } from "./api-types.ts";
import { readEvent, summarise } from "./event.ts";
import type { View } from "./view.ts";
import { pauseText } from "./words.ts";
import { resumeCommand } from "./pauses.ts";

type Facts = Omit<SpoolStatus, "trouble" | "healthy">;

const STUCK: { state: State; level: Trouble["level"]; says: string; remedy: string }[] = [
  {
    state: "crash",
    level: "problem",
    says: "parked after two crashes",
    remedy: "Find the cause in its timeline and the log, then run: evtspool requeue <spool> --state crash",
  },
  {
    state: "failed",
    level: "problem",
    says: "parked as unreadable",
    remedy: "Mend or delete each file, then run: evtspool requeue <spool> --state failed",
  },
  {
    state: "error",
    level: "problem",
    says: "failing, to be tried again",
    remedy: "Mend the cause, then try at once with: evtspool flush <spool>",
  },
  {
    state: "hold",
    level: "notice",
    says: "parked until released",
    remedy: "See them with: evtspool list <spool> --state hold",
  },
];

const OUTAGE = {
  code: "outage",
  remedy: "Work goes on by itself when it answers. To test it now: evtspool flush <spool>",
};
/** Its cause says what to do. */
const REFUSED_LOGIN = { code: "login-refused", remedy: "Until then tasks are accepted, and wait." };

function* ofSurroundings({ daemon, destinations, kafka, pauses, total }: Facts, dropped: number): Generator<Trouble> {
  if (daemon.state === "silent") {
    const message = "An evtspool holds the spool's lock and does not answer.";
    const remedy = "It may be starting or stopping. If this lasts, read its log, and restart it if it hangs.";
    yield { level: "problem", code: "daemon-silent", message, remedy };
  }
  for (const { name, cause } of destinations.filter(({ state }) => state === "down")) {
    const isLogin = name === SIEBEL && cause?.startsWith(LOGIN_REFUSED);
    yield { level: "problem", ...(isLogin ? REFUSED_LOGIN : OUTAGE), message: `${name} is down: ${cause}` };
  }
  if (kafka?.brokers === "down") {
    const message = `Kafka's brokers are down: ${kafka.cause ?? "they do not answer"}`;
    yield { level: "problem", code: "kafka-down", message, remedy: "Messages wait in Kafka until they answer." };
  }
  if (daemon.state === "stopped" && total + dropped > 0) {
    const message = `No daemon is running for ${counted(total + dropped, "event")}.`;
    yield { level: "notice", code: "stopped", message, remedy: "Run: evtspool start <spool> --config FILE" };
  }
  for (const pause of pauses) {
    yield { level: "notice", code: "pause", message: pauseText(pause), remedy: `Run: ${resumeCommand(pause)}` };
  }
}

function lowDisk({ has, remedy }: Shortage): Trouble {
  return { level: "problem", code: "low-disk", message: `The spool's disk has ${has}: new tasks are refused.`, remedy };
}

/** Only the daemon knows its reserve. One that starts with no inode left cannot write down how to reach it. */
async function ofDisk({ disk, root }: View): Promise<Trouble[]> {
  return (await disk.freeInodes(root)) > 0 ? [] : [lowDisk({ has: "no inodes free", remedy: FREE_INODES })];
}

export async function findTrouble(view: View, facts: Facts, oldest: Record<State, Entry[]>): Promise<Trouble[]> {
  const found = [...ofSurroundings(facts, view.dropped), ...(await (view.live?.trouble() ?? ofDisk(view)))];
  for (const stall of view.live?.stalls() ?? []) {
    const remedy = "See what runs with: evtspool list <spool> --state xevt,retry.xevt,retry.evt";
    found.push({ level: "problem", code: "stalled", message: `The ${stall}.`, remedy });
  }
  for (const { state, level, says, remedy } of STUCK.filter((each) => facts.states[each.state] > 0)) {
    const examples = [];
    for (const entry of oldest[state]) {
      const { id, key, error } = summarise(view, await readEvent(view, entry));
      examples.push({ id, key, cause: state === "hold" ? undefined : error });
    }
    const message = `${counted(facts.states[state], "event")} in .${state}: ${says}.`;
    found.push({ level, code: state, message, remedy, state, examples });
  }
  return found.sort((a, b) => Number(a.level === "notice") - Number(b.level === "notice"));
}

const SHOWN_FOR = 3_600_000;
/** The status shows these for as long as they last. */
const SHOWN_OTHERWISE = ["low-disk", "login-refused", "snapshot-failed"];

/** Trouble that the files do not show. A notice is not told when its cause ends, so it is shown for an hour. */
export function watchTrouble(spool: Spool, router: ManagedRouter, { clock, notices }: Context) {
  const latest = new Map<string, { at: number; trouble: Trouble }>();
  const close = notices.listen((notice) => {
    if (notice.type !== "trouble" || SHOWN_OTHERWISE.includes(notice.code)) return;
    const { code, remedy } = notice;
    const message = `Within the last hour: ${notice.message}`;
    latest.set(code, { at: clock.elapsed(), trouble: { level: "notice", code, message, remedy } });
  });

  async function read(): Promise<Trouble[]> {
    const recent = [...latest.values()].filter(({ at }) => clock.elapsed() - at < SHOWN_FOR);
    const found = [...(router.problems?.() ?? []), ...recent.map(({ trouble }) => trouble)];
    const shortage = await spool.reserve.shortage();
    return shortage ? [lowDisk(shortage), ...found] : found;
  }
  return { read, close };
}
