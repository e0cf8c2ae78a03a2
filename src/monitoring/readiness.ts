import { Hono } from "hono";
import type { Context } from "../base/context.ts";
import type { Entry } from "../spool/catalog.ts";
import type { Health } from "../scheduler/destination.ts";
import type { Parts } from "../workflow/parts.ts";

const STALLED_AFTER = 60_000;
const SAMPLE_EVERY = 1000;
/** This many events in `.error`, with none getting through since, are no longer those events' own fault. */
const MANY_FAILING = 10;

export type Readiness = {
  routes: Hono;
  /** Why tasks are not moving; empty if they are, or if there is nothing to move. */
  problems: () => Promise<string[]>;
  /** From now on it is not ready. */
  close(): void;
};

export const readinessRoutes = (problems: Readiness["problems"]): Hono =>
  new Hono().get("/readyz", async (c) => {
    const found = await problems();
    return c.json({ ready: found.length === 0, problems: found }, found.length === 0 ? 200 : 503);
  });

/** A pause is the administrator's own doing, and no problem. */
export function watchReadiness(
  { spool, scheduler }: Pick<Parts, "spool" | "scheduler">,
  destinations: () => Health[],
  { clock, notices }: Context,
): Readiness {
  const failing = new Set<Entry>();
  /** For each group with events running: since when none of its steps has succeeded. */
  let stillSince = new Map<string, number>();
  let stopping = false;
  let cancelSample: () => void;

  function sample(): void {
    const since = (group: string) => [group, stillSince.get(group) ?? clock.elapsed()] as const;
    stillSince = new Map(Array.from(scheduler.busyGroups(), since));
    cancelSample = clock.after(SAMPLE_EVERY, sample);
  }
  sample();

  spool.onChange((entry) => {
    if (entry.state === "error" && failing.size < MANY_FAILING) failing.add(entry);
    if (entry.state === "hold" || entry.state === "failed" || !spool.catalog.has(entry)) failing.delete(entry);
    if (entry.state === "waiting") failing.clear();
  });
  const stopListening = notices.listen((notice) => {
    if (notice.type === "finished") failing.clear();
    if (notice.type === "finished" || (notice.type === "step" && notice.ok)) stillSince.delete(notice.event.group);
  });

  const stalls = () =>
    [...stillSince]
      .map(([group, since]) => ({ group, ms: clock.elapsed() - since }))
      .filter(({ ms }) => ms >= STALLED_AFTER)
      .map(({ group, ms }) => ({
        group,
        since: clock.now() - ms,
        text: `group ${group} has work, but no step has succeeded for ${Math.floor(ms / 1000)} s`,
      }));
  notices.addSource(() =>
    stalls().map(({ group: about, since, text }) => {
      const remedy = "To see what runs, run: evtspool list <spool> --state xevt,retry.xevt,retry.evt";
      return { level: "problem", code: "stalled", about, since, message: `The ${text}.`, remedy };
    }),
  );

  async function problems(): Promise<string[]> {
    const found = stopping ? ["evtspool is stopping"] : [];
    try {
      if (await spool.reserve.isLow())
        found.push("the spool's disk is nearly full or short of inodes, so new tasks are refused");
    } catch {
      found.push("the spool's disk fails");
    }
    for (const { name, state } of destinations()) if (state === "down") found.push(`${name} is down`);
    found.push(...stalls().map(({ text }) => text));
    if (failing.size === MANY_FAILING)
      found.push(`${MANY_FAILING} or more events have failed since one last got through`);
    return found;
  }

  return {
    routes: readinessRoutes(problems),
    problems,
    close() {
      stopping = true;
      cancelSample();
      stopListening();
    },
  };
}
