import { useState } from "preact/hooks";
import type { TaskView } from "../../routers/builtin/views.ts";
import { useSince } from "../shared/hooks.ts";
import { Button } from "../shared/parts.tsx";
import { useOfferAlert } from "./offer-alerts.ts";
import { TaskDetails } from "./task-details.tsx";

type DeskAction = "accept" | "reject" | "transfer" | "done";
export type Act = (view: TaskView, action: DeskAction, body?: unknown) => Promise<void>;
type TaskCardProps = { view: TaskView; at: number; act: Act };

const HURRY_MS = 10_000;

function useAction({ view, act }: TaskCardProps) {
  const [busy, setBusy] = useState(false);
  const run = (action: DeskAction, body?: unknown) => {
    setBusy(true);
    void act(view, action, body).finally(() => setBusy(false));
  };
  return { busy, run };
}

function Countdown({ view: { expiresInMs = 0, offerMs }, at }: TaskCardProps) {
  const left = Math.max(0, expiresInMs - useSince(at));
  return (
    <span class={left < HURRY_MS ? "countdown hurry" : "countdown"}>
      <progress max={offerMs} value={left} aria-hidden="true" />
      <span role="timer">{Math.ceil(left / 1000)} s left</span>
    </span>
  );
}

export function Offer(props: TaskCardProps) {
  const { busy, run } = useAction(props);
  useOfferAlert(props.view.queue);
  return (
    <article class="card stack task offer">
      <TaskDetails {...props} />
      <div class="row">
        <Button primary disabled={busy} onPress={() => run("accept")}>
          Accept
        </Button>
        <Button disabled={busy} onPress={() => run("reject")}>
          Reject
        </Button>
        <Countdown {...props} />
      </div>
    </article>
  );
}

export function Accepted(props: TaskCardProps & { queues: string[] }) {
  const { view, queues } = props;
  const { busy, run } = useAction(props);
  const [choosing, setChoosing] = useState(false);
  const [queue, setQueue] = useState(view.queue);
  return (
    <article class="card stack task">
      <TaskDetails {...props} />
      <div class="row">
        {view.activityUrl && (
          <a class="button primary" href={view.activityUrl} target="_blank" rel="noreferrer">
            Open in Siebel
          </a>
        )}
        <Button primary={!view.activityUrl} disabled={busy} onPress={() => run("done")}>
          Done
        </Button>
        <button type="button" class="button" aria-expanded={choosing} onClick={() => setChoosing(!choosing)}>
          Transfer…
        </button>
      </div>
      {choosing && (
        <div class="row transfer">
          <select aria-label="Transfer to" value={queue} onChange={(event) => setQueue(event.currentTarget.value)}>
            {queues.map((name) => (
              <option key={name} value={name}>
                {name === view.queue ? `Someone else in ${name}` : name}
              </option>
            ))}
          </select>
          <Button disabled={busy} onPress={() => run("transfer", { queue })}>
            Transfer
          </Button>
        </div>
      )}
    </article>
  );
}
