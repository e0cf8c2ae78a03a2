// What an event's file, and a running daemon, say of its errors and crashes.
import type { RunFact } from "../spool/event-file.ts";
import type { Content, Reading } from "./event.ts";
import type { View } from "./view.ts";

type FailureFact = Extract<RunFact, { fact: "error" | "strike" }>;

/** Facts that are written around a failing step. Any other shows that the event has got on. */
const NO_PROGRESS = ["error", "strike", "requeued", "held", "released", "note", "removal", "unconfirmed", "asked"];

const factsOf = ({ file }: Content) => (file?.facts ?? []) as RunFact[];
const isFailure = (each: RunFact): each is FailureFact => each.fact === "error" || each.fact === "strike";

export const crashText = ({ step, cause = "the daemon died" }: Extract<RunFact, { fact: "strike" }>): string =>
  step === undefined ? cause : `${step}: ${cause}`;

export const lastError = (content: Content) => factsOf(content).findLast((each) => each.fact === "error");

/** The latest error, or what ended the thread that ran it, also if that has passed. */
export function causeOf({ live }: View, reading: Reading): string | undefined {
  const known = (reading.entry && live?.causeOf(reading.entry)) ?? reading.unreadable;
  if (known !== undefined) return known;
  const last = factsOf(reading).findLast(isFailure);
  return last?.fact === "strike" ? crashText(last) : last?.cause;
}

/** Those since it last got on, oldest first. */
export function failuresInARow(content: Content): FailureFact[] {
  const facts = factsOf(content);
  const since = facts.slice(facts.findLastIndex(({ fact }) => !NO_PROGRESS.includes(fact)) + 1);
  // Siebel is asked before other steps too, so its answer ends only the failures of asking.
  const answered = since.findLastIndex(({ fact }: { fact: string }) => fact === "asked");
  const isAnswered = (each: FailureFact, index: number) => index < answered && each.step === "QueryTaskById";
  return since.filter((each, index): each is FailureFact => isFailure(each) && !isAnswered(each, index));
}

/** The cause, unless the event is in the spool and has got past it. */
export function standingCause(view: View, reading: Reading): string | undefined {
  const { entry, unreadable } = reading;
  const stands =
    !entry ||
    ["error", "paused", "crash"].includes(entry.state) ||
    (view.live?.causeOf(entry) ?? unreadable) !== undefined ||
    (entry.state !== "waiting" && failuresInARow(reading).length > 0);
  return stands ? causeOf(view, reading) : undefined;
}
