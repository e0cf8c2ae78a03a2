// The metrics of service levels, queues and agents.
import { Gauge, Histogram, type Registry } from "prom-client";
import type { Notice } from "../base/notices.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import { receivedAt, TASK } from "../spool/names.ts";
import type { Parts } from "../workflow/parts.ts";
import type { TaskRecord } from "../workflow/task-record.ts";

const WAIT_BUCKETS = [10, 60, 300, 900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, 24 * 3600];
const REASONS = ["for-agent", "with-agent", "time", "capacity", "other"] as const;

export type TeamSources = { parts: Pick<Parts, "spool" | "groups" | "scheduler" | "clock">; router: ManagedRouter };

function reasonOf({ scheduler }: TeamSources["parts"], entry: TaskRecord): (typeof REASONS)[number] {
  const wait = scheduler.waitOf(entry)?.for;
  if (wait === "agent") return entry.closing ? "with-agent" : "for-agent";
  return wait === "time" || wait === "capacity" ? wait : "other";
}

/** `measure` comes before each scrape. */
export function teamMetrics(registry: Registry, { parts, router }: TeamSources) {
  const gauge = (name: string, help: string, ...labelNames: string[]) =>
    new Gauge({ name, help, labelNames, registers: [registry] });
  const gauges = {
    waiting: gauge("evtspool_waiting_events", "Files in .waiting, by what they wait for.", "group", "reason"),
    overdue: gauge(
      "evtspool_overdue_tasks",
      "Tasks that are past their time, and that no agent has accepted.",
      "group",
    ),
    open: gauge("evtspool_group_open", "1 during the group's open hours.", "group"),
    inQueue: gauge("evtspool_queue_waiting_tasks", "Tasks that wait in the queue.", "queue"),
    lateInQueue: gauge("evtspool_queue_overdue_tasks", "Tasks in the queue that are past their time.", "queue"),
    oldest: gauge("evtspool_queue_oldest_age_seconds", "Time since the queue's oldest task arrived.", "queue"),
    serving: gauge("evtspool_queue_ready_agents", "Ready agents with the queue's skills.", "queue"),
    ready: gauge("evtspool_agent_ready", "1 while the agent is ready.", "agent"),
    holding: gauge("evtspool_agent_tasks", "The agent's offers and accepted tasks.", "agent", "state"),
  };
  const waits = new Histogram({
    name: "evtspool_time_to_accept_seconds",
    help: "Open time until an agent first accepted a task.",
    labelNames: ["group", "queue"],
    buckets: WAIT_BUCKETS,
    registers: [registry],
  });

  function measureGroups(): void {
    const { spool, groups, clock } = parts;
    const now = clock.now();
    const byGroup = new Map<string, Record<(typeof REASONS)[number] | "overdue", number>>();
    function countsOf(group: string) {
      if (!byGroup.has(group))
        byGroup.set(group, { "for-agent": 0, "with-agent": 0, time: 0, capacity: 0, other: 0, overdue: 0 });
      return byGroup.get(group) as NonNullable<ReturnType<typeof byGroup.get>>;
    }
    groups.names.forEach(countsOf);
    for (const entry of spool.catalog.all() as Iterable<TaskRecord>) {
      const { kind, state, group, closing, id } = entry;
      if (state === "waiting") countsOf(group)[reasonOf(parts, entry)]++;
      if (kind !== TASK || closing) continue;
      const rules = groups.get(group);
      if ((entry.dueAt ?? (rules.answerWithin && rules.dueAt(receivedAt(id))) ?? Infinity) < now)
        countsOf(group).overdue++;
    }
    for (const [group, counts] of byGroup) {
      for (const reason of REASONS) gauges.waiting.set({ group, reason }, counts[reason]);
      gauges.overdue.set({ group }, counts.overdue);
      gauges.open.set({ group }, Number(groups.get(group).calendar.isOpen(now)));
    }
  }

  return {
    count(notice: Notice): void {
      // Another router's selectors come from Siebel, and can be any number.
      if (notice.type === "answered")
        waits.observe(
          { group: notice.event.group, queue: router.queueFor ? notice.queue : "" },
          notice.waitedMs / 1000,
        );
    },
    measure(): void {
      for (const each of Object.values(gauges)) each.reset();
      measureGroups();
      const { queues = [], agents = [] } = router.figures?.() ?? {};
      for (const { name: queue, waiting, overdue, oldestMs = 0, readyAgents } of queues) {
        gauges.inQueue.set({ queue }, waiting);
        gauges.lateInQueue.set({ queue }, overdue);
        gauges.oldest.set({ queue }, oldestMs / 1000);
        gauges.serving.set({ queue }, readyAgents);
      }
      for (const { id: agent, ready, offered, accepted } of agents) {
        gauges.ready.set({ agent }, Number(ready));
        for (const [state, count] of Object.entries({ offered, accepted })) gauges.holding.set({ agent, state }, count);
      }
    },
  };
}
