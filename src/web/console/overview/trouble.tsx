import type { ComponentChildren } from "preact";
import type { Filter, Pause, SpoolStatus, Trouble } from "../../../operations/api-types.ts";
import { ActionButton, useActions } from "../actions/actions.tsx";
import { flushPlan, pausePlan, PauseButton, syncPlan } from "../actions/controls.tsx";
import { bulkPlan } from "../actions/bulk-actions.tsx";
import { eventAddress, eventsAddress } from "../address.ts";
import { Remedy } from "../../shared/parts.tsx";

function eventsOf({ code, state }: Trouble, pause: Pause | undefined): Filter | undefined {
  if (state) return { state: [state] };
  if (pause?.scope === "group") return { group: pause.name };
  if (pause || code === "outage" || code === "login-refused") return { state: ["evt", "paused"] };
  return ["no-agent", "bouncing"].includes(code) || code.startsWith("cisco-") ? { state: ["waiting"] } : undefined;
}

/** The remedy as a button, where it is a command. */
function cureOf({ code, state }: Trouble, pause: Pause | undefined): ComponentChildren {
  if (pause) return <PauseButton aim={pause} paused />;
  const button = (text: string, plan: typeof flushPlan) => (
    <ActionButton small action={plan}>
      {text}
    </ActionButton>
  );
  // After a refused login nothing tests Siebel, lest the account be locked, until it is resumed.
  if (code === "login-refused") {
    return button("Log in again", pausePlan("resume", { scope: "destination", name: "siebel" }));
  }
  if (code === "outage" || state === "error") return button("Retry now", flushPlan);
  if (state) {
    const held = state === "hold";
    return button(held ? "Release" : "Requeue", bulkPlan(held ? "release" : "requeue", { filter: { state: [state] } }));
  }
  return code === "snapshot-failed" || code === "odd-records" ? button("Sync", syncPlan) : undefined;
}

function Item({ trouble, pause }: { trouble: Trouble; pause: Pause | undefined }) {
  const { level, message, remedy, examples = [] } = trouble;
  const filter = eventsOf(trouble, pause);
  return (
    <li class={`card trouble ${level}`}>
      <span class={`badge state ${level === "problem" ? "danger" : "warning"}`}>
        {level === "problem" ? "Problem" : "Notice"}
      </span>
      <div class="words">
        <strong>
          <Remedy text={message} />
        </strong>
        <p class="muted">
          <Remedy text={remedy} />
        </p>
        {examples.map(
          ({ id, key, cause }) =>
            cause && (
              <p key={id} class="example">
                <a href={eventAddress(id)}>{key}</a> {cause}
              </p>
            ),
        )}
      </div>
      <div class="row">
        {filter && (
          <a class="button small" href={eventsAddress(filter)}>
            Show events
          </a>
        )}
        {cureOf(trouble, pause)}
      </div>
    </li>
  );
}

export function TroubleList({ status: { trouble, pauses } }: { status: SpoolStatus }) {
  const { reachable } = useActions();
  if (trouble.length === 0)
    return reachable ? <p class="banner good">All is well: nothing is stuck, down or paused.</p> : null;
  // The status has a notice for each pause, in the same order.
  const ofPauses = trouble.filter(({ code }) => code === "pause");
  return (
    <ul class="troubles" aria-label="Trouble">
      {trouble.map((each) => {
        const place = trouble.filter(({ code }) => code === each.code).indexOf(each);
        return <Item key={`${each.code} ${place}`} trouble={each} pause={pauses[ofPauses.indexOf(each)]} />;
      })}
    </ul>
  );
}
