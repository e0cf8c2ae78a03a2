// What each alert says. None holds a secret or a customer's words.
import { Duration } from "luxon";
import { parkedMessage, type EventRef, type Notice } from "../../base/notices.ts";
import { quoted } from "../../base/text.ts";

export type Alert = {
  /** Alerts of one kind share their digests. There are few kinds. */
  kind: string;
  /** A few words, for a subject. */
  title: string;
  message: string;
  cause?: string;
  /** `<spool>` stands for the spool's path. */
  remedy: string;
  task?: string;
  group?: string;
};

const TROUBLE_TITLES: Record<string, string> = {
  "login-refused": "Siebel refuses the login",
  "low-disk": "The spool's disk is nearly full",
  "disk-fault": "The spool's disk fails",
  "out-of-reach": "Something in the spool cannot be taken in",
  "snapshot-failed": "Siebel's open tasks cannot be fetched",
  "odd-records": "Tasks in Siebel cannot be taken over",
  flood: "One sender floods a group",
  bouncing: "A task keeps coming back",
  "no-agent": "No agent can take a task",
  "agent-removed": "A removed agent holds tasks",
  "cisco-fate-unknown": "Cisco does not say what became of a task",
  "cisco-reserved-too-long": "A task has been reserved at Cisco for too long",
  "cisco-polls-failing": "Cisco answers no polls",
  "cisco-login-refused": "Cisco refuses the login",
  "cisco-search-behind": "Cisco's search is behind",
  "cisco-maybe-doubled": "A task may be at Cisco twice",
  "kafka-topic": "A Kafka topic cannot be read",
  "kafka-gap": "Kafka has lost messages before they were read",
  "kafka-consumer": "The Kafka consumer keeps failing",
  "leader-changed": "Another node leads the cluster",
  "node-missing": "A node of the cluster is missing",
  "database-down": "The cluster's database is down",
};

function inWords(ms: number): string {
  const rounded = ms < 120_000 ? Math.ceil(ms / 1000) * 1000 : Math.floor(ms / 60_000) * 60_000;
  const parts = Duration.fromMillis(rounded, { locale: "en" }).shiftTo("days", "hours", "minutes", "seconds");
  return parts.toHuman({ showZeros: false }) || "0 seconds";
}

/** Other kinds of event share their key with others, so they go by their id. An address would be blotted out. */
const nameOf = ({ kind, key, id }: EventRef) => quoted(kind === "task" && !/^-|@/.test(key) ? key : id);

export type EventTrouble = Extract<Notice, { type: "error" | "crash" | "failed" }>;

export function eventAlert({ type, event, message, cause }: EventTrouble): Alert {
  const show = `evtspool show <spool> ${nameOf(event)}`;
  const requeue = `evtspool requeue <spool> ${nameOf(event)}`;
  const wording = {
    error: [
      "An event is in .error",
      `It is retried by itself. See why with: ${show}`,
      "Once mended, retry now with: evtspool flush <spool>",
    ],
    crash: [
      "An event may have caused a crash",
      `See its timeline with: ${show}`,
      `Once mended, run it again with: ${requeue}`,
    ],
    failed: ["An event cannot be read", "Mend the file in an editor.", `Then run it again with: ${requeue}`],
  };
  const [title = "", ...remedy] = wording[type];
  return { kind: type, title, message, cause, remedy: remedy.join("\n"), task: event.key, group: event.group };
}

/** For a file that was parked by an earlier run, in the words that were logged then. */
export function parkedNotice(type: "crash" | "failed", event: EventRef): EventTrouble {
  return { type, event, message: parkedMessage(type, event) };
}

export function troubleAlert({ code, message, remedy, task, group }: Extract<Notice, { type: "trouble" }>): Alert {
  const named = task === undefined || message.includes(`Task ${task} `) ? message : `Task ${task}: ${message}`;
  return { kind: code, title: TROUBLE_TITLES[code] ?? `Trouble: ${code}`, message: named, remedy, task, group };
}

export function outageAlert(destination: string, downMs: number, cause: string | undefined): Alert {
  return {
    kind: "outage",
    title: `${destination} is down`,
    message: `${destination} has been down for ${inWords(downMs)}. Events wait in the spool, and none is lost.`,
    cause,
    remedy:
      "Work goes on by itself once it answers. See the backlog with: evtspool status <spool>\n" +
      "Once mended, retry now with: evtspool flush <spool>",
  };
}

export function recoveryAlert(destination: string, downMs: number): Alert {
  return {
    kind: "recovered",
    title: `${destination} is up again`,
    message: `${destination} answers again, after ${inWords(downMs)}.`,
    remedy: "There is nothing to mend. Watch the backlog drain with: evtspool status <spool>",
  };
}

export function overdueAlert(event: EventRef, waitedMs: number): Alert {
  return {
    kind: "waited-too-long",
    title: "A task has waited too long",
    message: `Task ${event.key} in group ${event.group} has waited ${inWords(waitedMs)}, and no agent has it.`,
    remedy: `See why with: evtspool show <spool> ${nameOf(event)}\nIf it needs no answer: evtspool cancel <spool> ${nameOf(event)}`,
    task: event.key,
    group: event.group,
  };
}

/** `leftMs` is open time, and undefined for a task that is late already. */
export function dueSoonAlert(event: EventRef, leftMs: number | undefined): Alert {
  const state = leftMs === undefined ? "is overdue" : `is due in ${inWords(leftMs)} of open time`;
  return {
    kind: "due-soon",
    title: leftMs === undefined ? "A task is overdue" : "A task is due soon",
    message: `Task ${event.key} in group ${event.group} ${state}, and no agent has it.`,
    remedy: `See why with: evtspool show <spool> ${nameOf(event)}\nThe console can give it to an agent, or raise its priority.`,
    task: event.key,
    group: event.group,
  };
}
