// Which node raises which alert, so that each is raised once.
import { sleep } from "../base/clock.ts";
import type { Context } from "../base/context.ts";
import type { TroubleNotice } from "../base/notices.ts";
import { DATABASE } from "../spool/replica.ts";
import type { Database, PeerAddress } from "./database.ts";
import { databaseTrouble, MISSING_AFTER_LEASES, missingTrouble } from "./health.ts";
import type { Member } from "./member.ts";

const LOOK_EVERY = 500;

type AnnouncerParts = Context & {
  name: string;
  member: Member;
  database: Database;
  leaseMs: number;
  answers(address: PeerAddress): Promise<boolean>;
};

export async function announceTrouble(parts: AnnouncerParts, signal: AbortSignal): Promise<void> {
  const { name, member, database, leaseMs, clock, log, notices } = parts;
  const { pulse } = member;
  let [announcedTerm, lastLeader] = ["", ""];
  let outage: { since: number; isOurs: boolean } | undefined;

  function raise(trouble: TroubleNotice): void {
    log.warn(trouble.message);
    notices.emit({ type: "trouble", ...trouble });
  }

  /** The last leader speaks for all, and if it is gone too, the first by name that is not. */
  async function isSpeaker(): Promise<boolean> {
    const nodes = (pulse.state?.nodes ?? []).toSorted(
      (a, b) => Number(b.name === lastLeader) - Number(a.name === lastLeader),
    );
    const ahead = nodes.slice(
      0,
      Math.max(
        0,
        nodes.findIndex((node) => node.name === name),
      ),
    );
    return !(await Promise.all(ahead.map(({ address }) => parts.answers(address)))).includes(true);
  }

  async function lookAtOutage(): Promise<void> {
    const now = pulse.outage;
    if (outage && outage.since !== now?.since) {
      if (outage.isOurs) notices.emit({ type: "recovered", destination: DATABASE, downMs: clock.now() - outage.since });
      outage = undefined;
    }
    if (!now || outage || clock.now() - now.since < leaseMs) return;
    outage = { since: now.since, isOurs: await isSpeaker() };
    if (outage.isOurs) raise(databaseTrouble(name, now.cause));
  }

  async function lookAsLeader(term: string): Promise<void> {
    if (announcedTerm !== term) {
      const before = await database.announceLeader(name);
      announcedTerm = term;
      const remedy = "Work goes on. If it was not planned, read that node's log, and run: evtspool status <spool>";
      const message = `The node ${name} has taken over from ${before}.`;
      if (before !== undefined && before !== name) raise({ code: "leader-changed", message, remedy });
    }
    // After an outage of the database, every node has been silent.
    const silentMs = MISSING_AFTER_LEASES * leaseMs;
    if (clock.elapsed() - pulse.upSince < silentMs || !pulse.state?.nodes.some((node) => node.silentMs >= silentMs))
      return;
    for (const missing of await database.announceMissing(silentMs)) raise(missingTrouble(missing));
  }

  for (; !signal.aborted; await sleep(clock, LOOK_EVERY, signal)) {
    const leader = pulse.state?.leader;
    lastLeader = leader?.name ?? lastLeader;
    await lookAtOutage();
    if (member.isLeading && leader?.name === name && !pulse.outage) await lookAsLeader(leader.term).catch(() => {});
  }
}
