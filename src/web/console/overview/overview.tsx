import "./overview.css";
import { counted } from "../../../base/counts.ts";
import type { SpoolStatus } from "../../../operations/api-types.ts";
import { QueueTable, useFloor } from "../../agent/floor.tsx";
import { useTitle } from "../../shared/hooks.ts";
import { useMay } from "../../shared/role.ts";
import { ActionButton } from "../actions/actions.tsx";
import { EVERY_GROUP, flushPlan, pausePlan } from "../actions/controls.tsx";
import { syncPlan } from "../actions/sync.tsx";
import { eventsAddress } from "../address.ts";
import { Charts } from "./charts.tsx";
import { Groups } from "./groups.tsx";
import { Panel } from "./panel.tsx";
import { Cluster, Daemon, Destinations, Kafka } from "./surroundings.tsx";
import { TroubleList } from "./trouble.tsx";

function Agents() {
  const { data } = useFloor();
  if (!data) return null;
  const { agents, queues } = data;
  const ready = agents?.filter((agent) => agent.ready).length;
  return (
    <Panel title="Agents" aside={agents && <a href="agent">{`${ready} of ${agents.length} ready`}</a>}>
      <QueueTable queues={queues} />
    </Panel>
  );
}

function QuickSearch() {
  if (!useMay("GET /api/events")) return null;
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    const text = (new FormData(event.currentTarget).get("text") as string).trim();
    location.hash = eventsAddress({ text, history: true });
  }
  return (
    <form role="search" class="quick" onSubmit={submit}>
      <input type="search" name="text" aria-label="Find an event" placeholder="Find a MediaURL, sender or subject" />
    </form>
  );
}

export function Overview({ status, params }: { status: SpoolStatus; params: URLSearchParams }) {
  const problems = status.trouble.filter(({ level }) => level === "problem").length;
  const allPaused = status.pauses.some(({ scope }) => scope === "all");
  useTitle(problems > 0 ? `(${counted(problems, "problem")}) Overview` : "Overview");
  return (
    <>
      <div class="heading">
        <div class="row">
          <h1>Overview</h1>
          {status.simulated && <span class="badge accent">Simulated</span>}
        </div>
        <div class="row">
          <QuickSearch />
          <ActionButton action={flushPlan}>Retry now</ActionButton>
          <ActionButton action={syncPlan}>Sync with Siebel</ActionButton>
          <ActionButton action={pausePlan(allPaused ? "resume" : "pause", EVERY_GROUP)}>
            {allPaused ? "Resume all" : "Pause all"}
          </ActionButton>
        </div>
      </div>
      <TroubleList status={status} />
      <Groups status={status} params={params} />
      <Charts key={status.daemon.since} params={params} />
      <div class="panels side-by-side">
        <Destinations status={status} />
        <Agents />
        {status.cluster && <Cluster cluster={status.cluster} />}
        {status.kafka && <Kafka kafka={status.kafka} />}
      </div>
      <Daemon status={status} />
    </>
  );
}
