import { useRef } from "preact/hooks";
import type { AgentView, Desk } from "../../routers/builtin/views.ts";
import { agentPath, api, inTime } from "../shared/api.ts";
import { useTitle } from "../shared/hooks.ts";
import { Banner } from "../shared/parts.tsx";
import { useStream } from "../shared/stream.ts";
import { useCards } from "./cards.ts";
import { useRequest } from "./hooks.ts";
import { askToNotify } from "./offer-alerts.ts";
import { Parked } from "./pass-on.tsx";
import { Accepted, Offer, type Act } from "./task-cards.tsx";

function describeCapacity({ capacity }: AgentView): string {
  const channels = Object.entries(capacity);
  const others = channels.length > 1 ? "other" : "at a time";
  return channels.map(([channel, most]) => `${most} ${channel === "*" ? others : channel}`).join(", ") || "none";
}

function Profile({
  desk: { agent, notReadyReasons },
  path,
  connected,
}: {
  desk: Desk;
  path: string;
  connected: boolean;
}) {
  const { failure, send } = useRequest(`${connected} ${agent.ready}`);
  function setReady(ready: boolean, reason?: string): void {
    if (ready) askToNotify();
    send(() => api("PUT", `${path}/ready`, { ready, reason }, inTime()));
  }
  return (
    <section class="card row">
      <div class="profile">
        <h1>{agent.name}</h1>
        <p class="row">
          {agent.skills.map((skill) => (
            <span key={skill} class="badge">
              {skill}
            </span>
          ))}
          <span class="muted">Capacity: {describeCapacity(agent)}</span>
        </p>
      </div>
      {!agent.ready && notReadyReasons.length > 0 && (
        <select
          aria-label="Why not ready"
          value={agent.note ?? ""}
          onChange={({ currentTarget }) => setReady(false, currentTarget.value)}
        >
          <option value="" disabled>
            Give a reason…
          </option>
          {[...new Set([...notReadyReasons, agent.note ?? []].flat())].map((reason) => (
            <option key={reason}>{reason}</option>
          ))}
        </select>
      )}
      <button
        type="button"
        class="button switch"
        role="switch"
        aria-label="Ready"
        aria-checked={agent.ready}
        onClick={() => setReady(!agent.ready)}
      >
        <span class="track" />
        {agent.ready ? "Ready" : "Not ready"}
      </button>
      {failure && <Banner tone="danger">{failure}</Banner>}
    </section>
  );
}

const REASONS: Record<NonNullable<AgentView["reason"]>, string> = {
  "no-answer": "You missed an offer, so you are not ready. Switch to Ready when you are back.",
  "page-closed": "This page was closed for a minute, so you are not ready. Switch to Ready when you are back.",
  "held-too-long": "A task was with you too long, and went back to its queue. Switch to Ready when you are back.",
  removed: "This agent is no longer in the team. Transfer their tasks or mark them done.",
};

type ColumnsProps = { desk: Desk; at: number; path: string; connected: boolean };

function Columns({ desk, at, path, connected }: ColumnsProps) {
  const { agent, queues } = desk;
  const offerColumn = useRef<HTMLElement>(null);
  const workColumn = useRef<HTMLElement>(null);
  const actedOn = useRef(new Set<string>()).current;
  const offers = useCards(desk, at, "offered", actedOn);
  const accepted = useCards(desk, at, "accepted", actedOn);
  const brief = Object.values(agent.capacity).reduce((sum, most) => sum + most, 0) > 1;

  // What a request changed comes back on the stream, in order with everything else.
  const act: Act = ({ ticketId }, action, body) => {
    if (action === "undo") actedOn.delete(ticketId);
    else if (action !== "accept") actedOn.add(ticketId);
    // The button is about to vanish, and the keyboard's place would go with it. Undo is next after the work's heading.
    (action === "reject" || action === "transfer" ? offerColumn : workColumn).current?.focus({ preventScroll: true });
    return api("POST", `${path}/tasks/${encodeURIComponent(ticketId)}/${action}`, body, inTime());
  };

  return (
    <div class="columns">
      <section class="stack" aria-label="Offers" tabindex={-1} ref={offerColumn}>
        <h2>Offers {agent.offered > 1 && <span class="badge accent">{agent.offered}</span>}</h2>
        {offers.map((card) => (
          <Offer key={card.view.ticketId} {...card} act={act} connected={connected} brief={brief} />
        ))}
        {offers.length === 0 && (
          <p class="empty">{agent.ready ? "Your next task will appear here." : "Switch to Ready to get tasks."}</p>
        )}
      </section>
      <section class="stack" aria-label="In progress" tabindex={-1} ref={workColumn}>
        <h2>In progress</h2>
        {accepted.map((card) => (
          <Accepted key={card.view.ticketId} {...card} act={act} connected={connected} queues={queues} path={path} />
        ))}
        {accepted.length === 0 && <p class="empty">Tasks that you accept stay here until you are done.</p>}
        <Parked parked={desk.parked} path={path} />
      </section>
    </div>
  );
}

export function DeskView({ agentId }: { agentId: string }) {
  const path = agentPath(agentId);
  const { data: desk, at, problem } = useStream<Desk>(`${path}/events`);
  const offered = desk?.agent.offered ?? 0;
  useTitle(offered > 0 ? `(${offered}) New offer` : (desk?.agent.name ?? agentId));

  if (!desk) return problem ? <Banner tone="danger">{problem}</Banner> : null;
  const { agent } = desk;
  return (
    <>
      <Profile desk={desk} path={path} connected={!problem} />
      {problem && <Banner tone="danger">{problem}</Banner>}
      {agent.reason && <Banner tone="warning">{REASONS[agent.reason]}</Banner>}
      {desk.waitsForSiebel && !problem && (
        <Banner tone="warning">Routing waits for Siebel. New and returned tasks are offered once it is back.</Banner>
      )}
      <p class="unseen" role="status">
        {offered > 0 && `Offers waiting for your answer: ${offered}`}
      </p>
      <Columns desk={desk} at={at} path={path} connected={!problem} />
    </>
  );
}
