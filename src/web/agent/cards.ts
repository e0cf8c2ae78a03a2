// Which cards a column shows. One that leaves keeps its place for a moment, so that the next does not take it unseen.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Departure, Desk, TaskView } from "../../routers/builtin/views.ts";

/** `at` is when the view came, by `performance.now()`. */
export type Card = { view: TaskView; at: number; left?: { why: string; isNews: boolean; until: number } };

const STAYS_MS = { own: 3000, news: 8000 };

/** What the agent did, which a supervisor may also do for them. */
const DEEDS: Partial<Record<Departure["reason"], string>> = {
  done: "Marked done",
  rejected: "Rejected",
  transferred: "Transferred",
  parked: "Parked",
  canceled: "Canceled, since its removal was asked for",
};
const NEWS: Partial<Record<Departure["reason"], string>> = {
  "no-answer": "Timed out, and back in its queue.",
  "not-ready": "Back in its queue, since you are not ready.",
  "no-capacity": "Back in its queue, since your capacity was lowered.",
  withdrawn: "Withdrawn by Siebel.",
  "taken-away": "Taken away by a supervisor.",
};

function whyItLeft({ tasks, departures }: Desk, ticket: string, actedOn: Set<string>) {
  if (tasks.some(({ ticketId }) => ticketId === ticket)) return { why: "Accepted.", isNews: false };
  const { reason, by } = departures?.find(({ ticketId }) => ticketId === ticket) ?? {};
  const deed = reason && DEEDS[reason];
  if (!deed) return { why: (reason && NEWS[reason]) ?? "It is no longer at this desk.", isNews: true };
  if (by && !actedOn.has(ticket)) return { why: `Taken away by ${by}: ${deed.toLowerCase()}.`, isNews: true };
  return { why: `${deed}.`, isNews: reason === "canceled" };
}

/** `actedOn` has the tickets that were rejected, transferred or marked done on this very page. */
export function useCards(desk: Desk, at: number, state: TaskView["state"], actedOn: Set<string>): Card[] {
  const cards = useRef(new Map<string, Card>()).current;
  const [, redraw] = useState({});
  const now = performance.now();
  const present = desk.tasks.filter((view) => view.state === state);
  for (const [ticket, card] of cards) {
    if (card.left && card.left.until <= now) cards.delete(ticket);
    if (card.left || present.some(({ ticketId }) => ticketId === ticket)) continue;
    const { why, isNews } = whyItLeft(desk, ticket, actedOn);
    cards.set(ticket, { ...card, left: { why, isNews, until: now + STAYS_MS[isNews ? "news" : "own"] } });
  }
  for (const view of present) cards.set(view.ticketId, { view, at });

  const nextToGo = Math.min(...Array.from(cards.values(), ({ left }) => left?.until ?? Infinity));
  useEffect(() => {
    if (nextToGo === Infinity) return undefined;
    const timer = setTimeout(() => redraw({}), nextToGo - now + 10);
    return () => clearTimeout(timer);
  });
  return [...cards.values()];
}
