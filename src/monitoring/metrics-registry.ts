// Every metric. No label holds a task's id, so the number of series follows the config and not the traffic.
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Clock } from "../base/clock.ts";
import type { Notice } from "../base/notices.ts";
import { VERSION } from "../base/package.ts";
import type { ClusterHealth } from "../cluster/health.ts";
import type { KafkaHealth } from "../kafka/health.ts";
import type { Catalog } from "../spool/catalog.ts";
import { receivedAt } from "../spool/names.ts";
import { realDisk } from "../spool/real-disk.ts";
import { STATES, type State } from "../spool/states.ts";
import type { Health } from "../scheduler/destination.ts";
import { teamMetrics, type TeamSources } from "./team-metrics.ts";

/** A follower has no engine, and so leaves the events to the leader's metrics. */
export type MetricSources = {
  root: string;
  engine?: TeamSources & { destinations: () => Health[]; kafkaHealth?: () => KafkaHealth };
  cluster?: () => ClusterHealth;
  problems: () => Promise<string[]>;
};

export type Metrics = { contentType: string; count: (notice: Notice) => void; scrape(): Promise<string> };

const STEP_BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120];
const LIFE_BUCKETS = [1, 10, 60, 300, 900, 3600, 4 * 3600, 86_400, 7 * 86_400];
const SETBACKS = ["error", "paused", "crash", "failed"];

type Cells = Partial<Record<State, { files: number; oldest: string }>>;

function census(catalog: Catalog, groupNames: string[]): Map<string, Cells> {
  const groups = new Map<string, Cells>(groupNames.map((name) => [name, {}]));
  for (const { id, group, state } of catalog.all()) {
    let cells = groups.get(group);
    if (!cells) groups.set(group, (cells = {}));
    const cell = (cells[state] ??= { files: 0, oldest: id });
    cell.files++;
    if (id < cell.oldest) cell.oldest = id;
  }
  return groups;
}

function declare(registry: Registry) {
  const about = (name: string, help: string, labelNames: string[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(about(name, help, labels));
  const counter = (name: string, help: string, ...labels: string[]) => new Counter(about(name, help, labels));
  const histogram = (name: string, help: string, buckets: number[], ...labels: string[]) =>
    new Histogram({ ...about(name, help, labels), buckets });
  return {
    counted: {
      stored: counter("evtspool_stored_total", "Events written to the spool.", "group"),
      finished: counter("evtspool_finished_total", "Events that have ended.", "group", "result"),
      retries: counter("evtspool_errors_total", "Moves to .error, .paused, .crash or .failed.", "group", "state"),
      outages: counter("evtspool_outages_total", "Outages that have begun.", "destination"),
      troubles: counter("evtspool_troubles_total", "Other trouble, such as a refused login.", "code"),
      steps: histogram("evtspool_step_duration_seconds", "How long steps take.", STEP_BUCKETS, "step", "outcome"),
      lives: histogram("evtspool_event_duration_seconds", "From an event's arrival to its end.", LIFE_BUCKETS, "group"),
    },
    measured: {
      files: gauge("evtspool_events", "Files in the spool.", "group", "state"),
      oldest: gauge("evtspool_oldest_age_seconds", "Time since the oldest of those files arrived.", "group", "state"),
      up: gauge("evtspool_destination_up", "0 while a destination is down.", "destination"),
      paused: gauge("evtspool_destination_paused", "1 while an administrator has it paused.", "destination"),
      lag: gauge("evtspool_kafka_lag_messages", "Messages that are not yet in the spool.", "topic", "partition"),
      ready: gauge("evtspool_ready", "1 while /readyz answers 200."),
      build: gauge("evtspool_build_info", "1, with the version as a label.", "version"),
      free: gauge("evtspool_disk_free_bytes", "Free space on the spool's disk."),
      memory: gauge("process_resident_memory_bytes", "Resident memory size in bytes."),
      started: gauge("process_start_time_seconds", "Start time of the process since unix epoch in seconds."),
      cpu: counter("process_cpu_seconds_total", "Total user and system CPU time spent in seconds."),
    },
  };
}

function measureCluster(registry: Registry, health: () => ClusterHealth): void {
  function gauge(name: string, help: string, labelNames: string[], read: (now: ClusterHealth) => [object, number][]) {
    function collect(this: Gauge) {
      this.reset();
      for (const [labels, value] of read(health())) this.set(labels, value);
    }
    registry.registerMetric(new Gauge({ name, help, labelNames, registers: [], collect }));
  }
  gauge("evtspool_cluster_leader", "1 on the node that leads.", [], (now) => [[{}, Number(now.leader === now.node)]]);
  gauge("evtspool_cluster_database_up", "0 while the database does not answer this node.", [], (now) => [
    [{}, Number(now.database === "up")],
  ]);
  gauge("evtspool_cluster_inbox_requests", "Requests that the leader has yet to store.", [], (now) => [
    [{}, now.inbox],
  ]);
  gauge("evtspool_cluster_node_up", "0 while a node is missing.", ["node", "version"], ({ nodes }) =>
    nodes.map(({ name: node, version, role }) => [{ node, version }, Number(role !== "missing")]),
  );
  gauge("evtspool_cluster_behind_seconds", "How far a node's copy is behind.", ["node"], ({ nodes }) =>
    nodes.map(({ name: node, behindMs = Infinity }) => [{ node }, behindMs / 1000]),
  );
}

type Declared = ReturnType<typeof declare>;

function count({ stored, finished, retries, outages, troubles, steps, lives }: Declared["counted"], notice: Notice) {
  switch (notice.type) {
    case "stored":
      return stored.inc({ group: notice.event.group });
    case "step":
      return steps.observe({ step: notice.step, outcome: notice.ok ? "ok" : "error" }, notice.ms / 1000);
    case "finished":
      finished.inc({ group: notice.event.group, result: notice.result });
      return lives.observe({ group: notice.event.group }, Math.max(0, notice.ageMs) / 1000);
    case "error":
    case "paused":
    case "crash":
    case "failed":
      return retries.inc({ group: notice.event.group, state: notice.type });
    case "outage":
      return outages.inc({ destination: notice.destination });
    case "trouble":
      return troubles.inc({ code: notice.code });
    case "recovered":
    case "answered":
    case "erased":
    case "by-hand":
    case "pauses":
  }
}

/** Counters start at 0 here, since Prometheus sees no increase in a series that begins at 1. */
function measureEngine({ counted, measured }: Declared, sources: NonNullable<MetricSources["engine"]>, clock: Clock) {
  const { spool, groups } = sources.parts;
  for (const [group, cells] of census(spool.catalog, groups.names)) {
    for (const state of STATES) {
      const cell = cells[state];
      measured.files.set({ group, state }, cell?.files ?? 0);
      measured.oldest.set({ group, state }, cell ? Math.max(0, clock.now() - receivedAt(cell.oldest)) / 1000 : 0);
    }
    counted.stored.inc({ group }, 0);
    for (const state of SETBACKS) counted.retries.inc({ group, state }, 0);
  }
  for (const { name: destination, state, cause } of sources.destinations()) {
    measured.up.set({ destination }, state === "down" || (state === "paused" && cause !== undefined) ? 0 : 1);
    measured.paused.set({ destination }, state === "paused" ? 1 : 0);
    counted.outages.inc({ destination }, 0);
  }
  for (const { messages, topic, partition } of sources.kafkaHealth?.().lag ?? []) {
    measured.lag.set({ topic, partition }, messages);
  }
}

async function measure(declared: Declared, sources: MetricSources, clock: Clock): Promise<void> {
  const { measured } = declared;
  const [problems, free] = await Promise.all([sources.problems(), realDisk.freeBytes(sources.root).catch(() => 0)]);
  for (const metric of Object.values(measured)) metric.reset();
  if (sources.engine) measureEngine(declared, sources.engine, clock);
  measured.ready.set(problems.length === 0 ? 1 : 0);
  measured.free.set(free);
  measured.build.set({ version: VERSION }, 1);
  const { user, system } = process.cpuUsage();
  measured.cpu.inc((user + system) / 1e6);
  measured.memory.set(process.memoryUsage.rss());
  measured.started.set(Math.round(performance.timeOrigin / 1000));
}

export function createMetrics(sources: MetricSources, clock: Clock): Metrics {
  const registry = new Registry();
  const declared = declare(registry);
  if (sources.cluster) measureCluster(registry, sources.cluster);
  const team = sources.engine && teamMetrics(registry, sources.engine);
  return {
    contentType: registry.contentType,
    count(notice) {
      count(declared.counted, notice);
      team?.count(notice);
    },
    async scrape() {
      await measure(declared, sources, clock);
      team?.measure();
      return registry.metrics();
    },
  };
}
