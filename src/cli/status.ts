import type { Command } from "commander";
import type { ClusterStatus, DaemonStatus, KafkaStatus, SpoolStatus, Tally, Trouble } from "../operations/api-types.ts";
import { withSpool } from "../base/text.ts";
import { counted, numberText } from "../base/counts.ts";
import { VERSION } from "../base/package.ts";
import { STATES } from "../spool/states.ts";
import { needsAttention, spoolCommand, type UsualOptions } from "./shared/command.ts";
import { answer, timeText } from "./shared/output.ts";
import { ageText, copyText, hasColumn, lagByTopic } from "../operations/words.ts";
import { reachToRead } from "./shared/reach.ts";
import { table } from "./shared/table.ts";

const INDENT = " ".repeat("PROBLEM  ".length);

const count = (value: number) => (value === 0 ? "-" : numberText(value));

function daemonText({ state, pid, since = "", adminUrl }: DaemonStatus, now: string): string {
  if (state === "unknown") return "running; only its own user and root may ask how it is";
  if (state !== "running") return state === "silent" ? "does not answer" : "stopped";
  return `running for ${ageText(Date.parse(now) - Date.parse(since))}, process ${pid}, console at ${adminUrl}/`;
}

/** The first release is the only one whose daemon does not tell its version. */
const withVersion = (status: SpoolStatus): SpoolStatus =>
  status.daemon.state === "running" ? { ...status, version: status.version ?? "0.1.0" } : status;

function versionText({ version, cluster }: SpoolStatus): string {
  if (version === VERSION) return version;
  if (version === undefined) return `unknown; this command is ${VERSION}`;
  const daemon = cluster?.node ?? "the daemon";
  return `${version} is running, but this command is ${VERSION}. After an upgrade, restart ${daemon}.`;
}

function troubleLines({ level, message, remedy, since, examples = [] }: Trouble, spool: string): string[] {
  return [
    level.toUpperCase().padEnd(INDENT.length) + withSpool(message, spool),
    ...examples.map(({ key, cause }) => `${INDENT}  ${key}${cause ? `: ${cause}` : ""}`),
    ...(since ? [`${INDENT}Since ${timeText(since)}.`] : []),
    INDENT + withSpool(remedy, spool),
  ];
}

/** A row for each group, and one for them all. */
function byGroup(status: SpoolStatus, heads: string[], cells: (tally: Tally) => string[]): string[] {
  const rows = status.groups.map((group) => [group.name + (group.paused ? " (paused)" : ""), ...cells(group)]);
  return table([heads, ...rows, ...(rows.length === 1 ? [] : [["(all)", ...cells(status)]])], 1);
}

function stateLines(status: SpoolStatus): string[] {
  const states = STATES.filter((state) => hasColumn(status, state));
  return byGroup(status, ["GROUP", ...states, "total", "oldest"], (tally) => [
    ...states.map((state) => count(tally.states[state])),
    numberText(tally.total),
    tally.oldestMs === undefined ? "-" : ageText(tally.oldestMs),
  ]);
}

function ageLines(status: SpoolStatus): string[] {
  const heads = ["AGE", ...status.ageLimitsMs.map((ms) => `<${ageText(ms)}`), "older"];
  return status.total === 0 ? [] : byGroup(status, heads, ({ ages }) => ages.map(count));
}

function destinationLines({ destinations }: SpoolStatus): string[] {
  const rows = destinations.map(({ name, state, since }) => [
    name,
    since ? `${state} since ${timeText(since)}` : state,
  ]);
  return table([["DESTINATION", "STATE"], ...rows]);
}

function kafkaLines(kafka: KafkaStatus): string[] {
  const { brokers, cause } = kafka;
  const rows = lagByTopic(kafka).map(({ topic, partitions, total }) => [
    topic,
    ...[partitions.length, total, partitions[0]?.messages ?? 0].map(numberText),
  ]);
  return [
    `Kafka's brokers are ${brokers}${cause ? `: ${cause}` : "."}`,
    ...(rows.length > 0 ? table([["TOPIC", "partitions", "lag", "largest"], ...rows], 1) : []),
  ];
}

function clusterLines({ nodes, inbox }: ClusterStatus): string[] {
  const rows = nodes.map((node) => [node.name, node.role, node.version, copyText(node)]);
  const waiting = inbox > 0 ? [`The inbox has ${counted(inbox, "request")} that the leader has yet to store.`] : [];
  return [...(rows.length > 0 ? table([["NODE", "ROLE", "VERSION", "COPY"], ...rows]) : []), ...waiting];
}

export function statusLines(status: SpoolStatus, spool: string): string[] {
  const sections = [
    [
      `Spool    ${status.spool}${status.simulated ? " (simulated)" : ""}, ${numberText(status.freeMegabytes)} MB free`,
      `Daemon   ${daemonText(status.daemon, status.at)}`,
      `Version  ${versionText(status)}`,
      ...(status.cluster ? [`Node     ${status.cluster.node}`] : []),
    ],
    status.trouble.length > 0 ? status.trouble.flatMap((each) => troubleLines(each, spool)) : ["Nothing is stuck."],
    stateLines(status),
    ageLines(status),
    destinationLines(status),
    status.cluster ? clusterLines(status.cluster) : [],
    status.kafka ? kafkaLines(status.kafka) : [],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

export function addStatus(program: Command): void {
  spoolCommand(program, {
    name: "status",
    description: "Show what is stuck and what to do, groups by states and ages, and health. Exits with 3 on a problem.",
    examples: ["evtspool status spool"],
  })
    .option("--need-daemon", "exit with 3 also when the daemon is stopped")
    .action(async (spool: string, options: UsualOptions & { needDaemon?: true }) => {
      const status = withVersion(await (await reachToRead(spool)).status());
      answer(options, status, () => statusLines(status, spool));
      needsAttention(!status.healthy || (options.needDaemon === true && status.daemon.state === "stopped"));
    });
}
