// The ways for an accepted task to leave a desk without being done.
import { useState } from "preact/hooks";
import type { Colleague, Desk, TaskView } from "../../routers/builtin/views.ts";
import { api, get, inTime } from "../shared/api.ts";
import { formatSubject, formatTime } from "../shared/format.ts";
import { usePoll } from "../shared/hooks.ts";
import { Banner, Button } from "../shared/parts.tsx";
import { useRequest } from "./hooks.ts";

/** A button's properties, for what it does to the card's task. */
export type Pressing = (
  action: "accept" | "reject" | "transfer" | "park" | "done" | "undo",
  body?: unknown,
) => { disabled: boolean; unsteady: boolean; onPress: () => void };

export function CancelTask({ pressing }: { pressing: Pressing }) {
  return (
    <div class="row transfer buttons">
      <span>Siebel gets 03 (canceled), and nobody else gets the task.</span>
      <Button destructive {...pressing("transfer")}>
        Cancel task
      </Button>
    </div>
  );
}

type TransferProps = { view: TaskView; queues: string[]; path: string; pressing: Pressing };

export function Transfer({ view, queues, path, pressing }: TransferProps) {
  const [chosen, choose] = useState(view.queue);
  const { data: colleagues = [] } = usePoll((signal) => get<Colleague[]>(`${path}/colleagues`, signal), {
    everyMs: 10_000,
  });
  // No queue's name has a line break.
  const agent = /^\n(.*)/.exec(chosen)?.[1];
  return (
    <div class="row transfer buttons">
      <select aria-label="Transfer to" value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        {queues.map((name) => (
          <option key={name} value={name}>
            {name === view.queue ? `Someone else in ${name}` : name}
          </option>
        ))}
        {colleagues.length > 0 && (
          <optgroup label="A colleague">
            {colleagues.map(({ id, name, ready }) => (
              <option key={id} value={`\n${id}`}>
                {ready ? name : `${name} (not ready)`}
              </option>
            ))}
          </optgroup>
        )}
      </select>
      <Button {...pressing("transfer", agent === undefined ? { queue: chosen } : { agent })}>Transfer</Button>
    </div>
  );
}

/** As a datetime-local field wants it. */
function inAnHour(): string {
  const then = new Date(Date.now() + 3_600_000);
  return new Date(then.getTime() - then.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function Park({ pressing }: { pressing: Pressing }) {
  const [until, setUntil] = useState(inAnHour);
  const time = Date.parse(until);
  const park = pressing("park", { until: time && new Date(time).toISOString() });
  return (
    <div class="row transfer buttons">
      <input
        type="datetime-local"
        aria-label="Park until"
        value={until}
        onInput={(event) => setUntil(event.currentTarget.value)}
      />
      <Button {...park} disabled={park.disabled || !time}>
        Park
      </Button>
    </div>
  );
}

export function Parked({ parked = [], path }: Pick<Desk, "parked"> & { path: string }) {
  const { busy, failure, send } = useRequest(String(parked.length));
  if (parked.length === 0) return null;
  const takeBack = (ticketId: string) => () =>
    send(() => api("POST", `${path}/tasks/${encodeURIComponent(ticketId)}/unpark`, {}, inTime()));
  return (
    <section class="stack" aria-label="Parked">
      <h2>Parked</h2>
      {failure && <Banner tone="danger">{failure}</Banner>}
      {parked.map(({ ticketId, subject, until }) => (
        <div key={ticketId} class="card row parked">
          <p>
            <bdi>{formatSubject(subject)}</bdi>
            <span class="small muted">Until {formatTime(until)}</span>
          </p>
          <Button disabled={busy} onPress={takeBack(ticketId)}>
            Take now
          </Button>
        </div>
      ))}
    </section>
  );
}
