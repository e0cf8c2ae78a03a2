import { useRef, useState } from "preact/hooks";
import type { AgentView, Desk } from "../../routers/builtin/views.ts";
import { api } from "../shared/api.ts";
import { sentence } from "../shared/format.ts";
import { useStream, useTitle } from "../shared/hooks.ts";
import { Banner } from "../shared/parts.tsx";
import { askToNotify } from "./offer-alerts.ts";
import { Accepted, Offer, type Act } from "./task-cards.tsx";

function describeCapacity({ capacity }: AgentView): string {
  const channels = Object.entries(capacity);
  const others = channels.length > 1 ? "other" : "at a time";
  return channels.map(([channel, most]) => `${most} ${channel === "*" ? others : channel}`).join(", ") || "none";
}

function Profile({ agent, setReady }: { agent: AgentView; setReady: (ready: boolean) => void }) {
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
    </section>
  );
}

export function DeskView({ agentId }: { agentId: string }) {
  const path = `api/agents/${encodeURIComponent(agentId)}`;
  const { data: desk, at, problem } = useStream<Desk>(`${path}/events`);
  const [failure, setFailure] = useState<string>();
  const offerColumn = useRef<HTMLElement>(null);
  const workColumn = useRef<HTMLElement>(null);
  const offers = desk?.tasks.filter(({ state }) => state === "offered") ?? [];
  const accepted = desk?.tasks.filter(({ state }) => state === "accepted") ?? [];
  useTitle(offers.length > 0 ? `(${offers.length}) New offer` : (desk?.agent.name ?? agentId));

  // What a request changed comes back on the stream, in order with everything else.
  async function send(method: string, tail: string, body?: unknown): Promise<void> {
    setFailure(undefined);
    await api(method, `${path}/${tail}`, body).catch((error: unknown) => setFailure(sentence(error)));
  }

  function setReady(ready: boolean): void {
    if (ready) askToNotify();
    void send("PUT", "ready", { ready });
  }

  const act: Act = ({ ticketId }, action, body) => {
    // The button is about to vanish, and the keyboard's place would go with it.
    (action === "accept" ? workColumn : offerColumn).current?.focus({ preventScroll: true });
    return send("POST", `tasks/${encodeURIComponent(ticketId)}/${action}`, body);
  };

  if (!desk) return problem ? <Banner tone="danger">{problem}</Banner> : null;
  const { agent, queues } = desk;
  return (
    <>
      <Profile agent={agent} setReady={setReady} />
      {problem && <Banner tone="danger">{problem}</Banner>}
      {failure && <Banner tone="danger">{failure}</Banner>}
      {agent.reason === "no-answer" && (
        <Banner tone="warning">You missed an offer, so you are not ready. Switch to Ready when you are back.</Banner>
      )}
      {agent.reason === "removed" && (
        <Banner tone="warning">This agent is no longer in the config. Transfer their tasks or mark them done.</Banner>
      )}
      <p class="unseen" role="status">
        {offers.length > 0 && `Offers waiting for your answer: ${offers.length}`}
      </p>
      <div class="columns">
        <section class="stack" aria-label="Offers" tabindex={-1} ref={offerColumn}>
          <h2>Offers</h2>
          {offers.map((view) => (
            <Offer key={view.ticketId} view={view} at={at} act={act} />
          ))}
          {offers.length === 0 && (
            <p class="empty">{agent.ready ? "Your next task will appear here." : "Switch to Ready to get tasks."}</p>
          )}
        </section>
        <section class="stack" aria-label="In progress" tabindex={-1} ref={workColumn}>
          <h2>In progress</h2>
          {accepted.map((view) => (
            <Accepted key={view.ticketId} view={view} at={at} act={act} queues={queues} />
          ))}
          {accepted.length === 0 && <p class="empty">Tasks that you accept stay here until you are done.</p>}
        </section>
      </div>
    </>
  );
}
