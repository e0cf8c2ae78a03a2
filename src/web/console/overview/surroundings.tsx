import { counted, numberText } from "../../../base/counts.ts";
import type { ClusterStatus, DestinationStatus, KafkaStatus, SpoolStatus } from "../../../operations/api-types.ts";
import { copyText, lagByTopic } from "../../../operations/words.ts";
import { formatDuration } from "../../shared/format.ts";
import { withoutCommand } from "../../shared/parts.tsx";
import { PauseButton } from "../actions/controls.tsx";
import { Panel } from "./panel.tsx";

const HEALTH = {
  up: ["Up", "good"],
  down: ["Down", "danger"],
  paused: ["Paused", "warning"],
  unknown: ["Unknown", ""],
};

function Health({ state }: Pick<DestinationStatus, "state">) {
  const [label, tone] = HEALTH[state];
  return <span class={`badge state ${tone}`}>{label}</span>;
}

const timeSince = ({ at }: SpoolStatus, since: string) => formatDuration(Date.parse(at) - Date.parse(since));

export function Destinations({ status }: { status: SpoolStatus }) {
  return (
    <Panel title="Destinations">
      <table class="destinations">
        <tbody>
          {status.destinations.map(({ name, state, since, cause }) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>
                <Health state={state} /> {since && <span class="muted">for {timeSince(status, since)}</span>}
                {cause && <p class="muted">{withoutCommand(cause)}</p>}
              </td>
              <td class="number">
                <PauseButton aim={{ scope: "destination", name }} paused={state === "paused"} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

const ROLES = { leader: ["Leader", "accent"], follower: ["Follower", "good"], missing: ["Missing", "danger"] };

export function Cluster({ cluster: { nodes, inbox } }: { cluster: ClusterStatus }) {
  const aside = inbox > 0 && <span class="muted">{counted(inbox, "request")} in the inbox</span>;
  return (
    <Panel title="Cluster" aside={aside}>
      <table>
        <thead>
          <tr>
            {["Node", "Role", "Version", "Copy"].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {nodes.map((node) => (
            <tr key={node.name}>
              <th scope="row">{node.name}</th>
              <td>
                <span class={`badge state ${ROLES[node.role][1]}`}>{ROLES[node.role][0]}</span>
              </td>
              <td>{node.version}</td>
              <td>{copyText(node) || "–"}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Panel>
  );
}

export function Kafka({ kafka }: { kafka: KafkaStatus }) {
  const { brokers, cause } = kafka;
  const topics = lagByTopic(kafka);
  return (
    <Panel title="Kafka" aside={<Health state={brokers} />}>
      {cause && <p class="note muted">{cause}</p>}
      {topics.length === 0 ? (
        <p class="note muted">No partition is being read.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Topic</th>
              <th class="number">Partitions</th>
              <th class="number">Lag</th>
              <th class="number">Furthest behind</th>
            </tr>
          </thead>
          <tbody>
            {topics.map(({ topic, total, partitions: [worst], partitions }) => (
              <tr key={topic}>
                <th scope="row">{topic}</th>
                <td class="number">{partitions.length}</td>
                <td class="number">{counted(total, "message")}</td>
                <td class="number">
                  {worst?.messages ? `partition ${worst.partition}, by ${numberText(worst.messages)}` : "–"}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

export function Daemon({ status }: { status: SpoolStatus }) {
  const { daemon, spool, freeMegabytes } = status;
  const free =
    freeMegabytes < 10_240 ? `${numberText(freeMegabytes)} MiB` : `${numberText(Math.floor(freeMegabytes / 1024))} GiB`;
  return (
    <p class="daemon muted">
      Process {daemon.pid}
      {daemon.since && `, up for ${timeSince(status, daemon.since)}`} · <code>{"<spool>"}</code> is <code>{spool}</code>{" "}
      · {free} free
    </p>
  );
}
