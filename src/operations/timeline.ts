import type { Attribution } from "../base/actor.ts";
import { counted } from "../base/counts.ts";
import type { ImportFact } from "../intake/drop-events.ts";
import type { Outcome } from "../routers/router.ts";
import type { Fact, RunFact } from "../spool/event-file.ts";
import { isHoldFact, isSaidToBeHeld, type HoldFact } from "../spool/holds.ts";
import { COPY } from "../spool/names.ts";
import { RULE, type TaskBody, type TaskFact } from "../workflow/task-state.ts";
import type { EventDetail, EventSummary, Moment } from "./api-types.ts";
import type { Content } from "./event.ts";
import { crashText } from "./failures.ts";
import { statusText } from "./words.ts";

function outcomeText(outcome: Outcome): string {
  const { by } = outcome;
  switch (outcome.type) {
    case "routed":
      return `Accepted by ${by ? `${by} for ` : ""}${outcome.agentId}`;
    case "closed":
      return `Closed by ${by ?? "its agent"}`;
    case "returned":
      if (outcome.notBefore)
        return `Parked by ${by ?? outcome.agentId} until ${new Date(outcome.notBefore).toISOString()}`;
      if (outcome.forAgent) return `Passed from ${outcome.agentId} to ${outcome.forAgent}${by ? ` by ${by}` : ""}`;
      if (by) return `Given back by ${by}${outcome.agentId ? `, from ${outcome.agentId}` : ""}: ${outcome.reason}`;
      return `Came back${outcome.agentId ? ` from ${outcome.agentId}` : ""}: ${outcome.reason}`;
    case "failed":
      return `Refused for good by the router: ${outcome.reason}`;
  }
}

const byText = ({ actor, reason }: Attribution) => `by ${actor}${reason ? `: ${reason}` : ""}`;

function stepText({ step, skipped, fields, priority, action, reason }: Extract<TaskFact, { fact: "step" }>): string {
  if (skipped) return `Step ${step} kept failing, and is left out`;
  const set = [...Object.keys(fields ?? {}), ...(typeof priority === "number" ? [`priority ${priority}`] : [])];
  const verdict = action && action !== "route" && `it said to ${action} the task${reason ? `: ${reason}` : ""}`;
  return [`Step ${step} done`, set.length > 0 && `it set ${set.join(", ")}`, verdict].filter(Boolean).join("; ");
}

/** Undefined for a fact that belongs to another kind of event. */
function factText(fact: TaskFact | RunFact | HoldFact | ImportFact): string | undefined {
  switch (fact.fact) {
    case "asked":
      return `Siebel was asked, and had it at ${statusText(fact.status)}`;
    case "settled":
      if (fact.repair) return `Siebel had it at an 01 of ours that came late, after its ${statusText(fact.status)}`;
      return `Siebel had it at ${statusText(fact.status)}, so nothing was left to do`;
    case "unconfirmed":
      return "An update may take effect late, so Siebel's status is checked after the end";
    case "reopened":
      return "Siebel has opened the task anew, so its status is left to the next event";
    case "status":
      return `Set to ${statusText(fact.status)} in Siebel`;
    case "step":
      return stepText(fact);
    case "directed":
      return `${fact.forAgent ? `Given to ${fact.forAgent}` : `Given priority ${fact.priority}`} ${byText(fact)}`;
    case "ticket":
      return `Submitting to the router for ${fact.scriptSelector}`;
    case "submitted":
      return `The router took it, as ${fact.reference}`;
    case "outcome":
      return outcomeText(fact.outcome);
    case "removal":
      if (fact.source === RULE) return "Canceled by its group's rule";
      return `Removal asked for ${fact.actor ? byText(fact) : `(${fact.source})`}`;
    case "cancel":
      return fact.answer === "canceled" ? "Canceled at the router" : "Too late to cancel at the router";
    case "note":
      return fact.text || "A note was erased";
    case "strike":
      return `Was running at a crash (strike ${fact.strike}): ${crashText(fact)}`;
    case "cleared":
      return "Ran safely, so its strike has lapsed";
    case "requeued":
      return fact.actor ? `Requeued ${byText(fact)}` : "Requeued by hand; strikes cleared";
    case "error":
      return `${fact.step} failed: ${fact.cause || "(erased)"}`;
    case "held":
    case "released": {
      const how =
        fact.by === "rename"
          ? "by renaming its file"
          : byText({ actor: fact.by === RULE ? "a rule" : "an administrator", ...fact });
      return `${fact.fact === "held" ? "Put on hold" : "Released"} ${how}`;
    }
    case "imported":
      return fact.count === undefined ? "Imported" : `Imported, with ${counted(fact.count, "task")}`;
    default:
      return undefined;
  }
}

function momentOf(written: Fact, understood: boolean): Moment {
  const { at, fact, ...rest } = written;
  const ofAnyKind = fact === "error" || fact === "imported" || fact === "requeued" || isHoldFact(written);
  const text = understood || ofAnyKind ? factText(written as TaskFact) : undefined;
  return { at, fact, text: text ?? (Object.keys(rest).length > 0 ? `${fact} ${JSON.stringify(rest)}` : fact) };
}

/** A rename that only the file's name shows, since no daemon saw it or the file could not take the line. */
function unwritten({ kind, state }: EventSummary, facts: Fact[]): Moment[] {
  const isHeld = state === "hold";
  if (kind === COPY || isHeld === isSaidToBeHeld(facts)) return [];
  return [isHeld ? { fact: "held", text: "Put on hold" } : { fact: "released", text: "Released" }];
}

/** The tasks that a dropped file brought or removed. */
export function importOf({ file }: Content): EventDetail["imported"] {
  const { count, keys } = (file?.facts as ImportFact[] | undefined)?.find(({ fact }) => fact === "imported") ?? {};
  return count && keys ? { count, keys } : undefined;
}

export function timelineOf(summary: EventSummary, { file, taskState }: Content): Moment[] {
  const { received, finished, result } = summary;
  const facts = file?.facts ?? [];
  const { source, ...by } = (file?.header ?? {}) as Partial<TaskBody>;
  const origin = by.actor ? `, submitted ${byText(by)}` : typeof source === "string" ? ` (${source})` : "";
  return [
    { at: received, fact: "received", text: `Received${origin}` },
    ...facts.map((fact) => momentOf(fact, taskState !== undefined)),
    ...unwritten(summary, facts),
    ...(finished ? [{ at: finished, fact: "finished", text: `Finished: ${result}` }] : []),
  ];
}
