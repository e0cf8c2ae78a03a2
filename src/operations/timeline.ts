import type { Outcome } from "../routers/router.ts";
import type { Fact, RunFact } from "../spool/event-file.ts";
import type { TaskFact } from "../workflow/task-state.ts";
import type { EventSummary, Moment } from "./api-types.ts";
import { crashText, type Content } from "./event.ts";
import { statusText } from "./words.ts";

function outcomeText(outcome: Outcome): string {
  switch (outcome.type) {
    case "routed":
      return `Accepted by ${outcome.agentId}`;
    case "closed":
      return "Closed by its agent";
    case "returned":
      return `Came back${outcome.agentId ? ` from ${outcome.agentId}` : ""}: ${outcome.reason}`;
    case "failed":
      return `Refused for good by the router: ${outcome.reason}`;
  }
}

/** Undefined for a fact that belongs to another kind of event. */
function factText(fact: TaskFact | RunFact): string | undefined {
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
      return `Step ${fact.step} done${fact.fields ? `; it set ${Object.keys(fact.fields).join(", ")}` : ""}`;
    case "ticket":
      return `Submitting to the router for ${fact.scriptSelector}`;
    case "submitted":
      return `The router took it, as ${fact.reference}`;
    case "outcome":
      return outcomeText(fact.outcome);
    case "removal":
      return `Removal asked for (${fact.source})`;
    case "cancel":
      return fact.answer === "canceled" ? "Canceled at the router" : "Too late to cancel at the router";
    case "note":
      return fact.text;
    case "strike":
      return `Was running at a crash (strike ${fact.strike}): ${crashText(fact)}`;
    case "cleared":
      return "Ran safely, so its strike has lapsed";
    case "requeued":
      return "Requeued by hand; strikes cleared";
    case "error":
      return `${fact.step} failed: ${fact.cause}`;
    default:
      return undefined;
  }
}

function momentOf(written: Fact, understood: boolean): Moment {
  const { at, fact, ...rest } = written;
  const text = understood || fact === "error" ? factText(written as TaskFact) : undefined;
  return { at, fact, text: text ?? (Object.keys(rest).length > 0 ? `${fact} ${JSON.stringify(rest)}` : fact) };
}

export function timelineOf({ received, finished, result }: EventSummary, { file, taskState }: Content): Moment[] {
  const source = file?.header.source;
  return [
    { at: received, fact: "received", text: `Received${typeof source === "string" ? ` (${source})` : ""}` },
    ...(file?.facts ?? []).map((fact) => momentOf(fact, taskState !== undefined)),
    ...(finished ? [{ at: finished, fact: "finished", text: `Finished: ${result}` }] : []),
  ];
}
