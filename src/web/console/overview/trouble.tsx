import type { ComponentChildren } from "preact";
import type { Filter, Pause, SpoolStatus, Trouble } from "../../../operations/api-types.ts";
import { formatDuration, formatTime } from "../../shared/format.ts";
import { Remedy, withoutCommand } from "../../shared/parts.tsx";
import { useMay } from "../../shared/role.ts";
import { ActionButton, useActions } from "../actions/actions.tsx";
import { bulkPlan } from "../actions/bulk-actions.tsx";
import { IN_DOUBT, TasksInDoubt } from "../actions/cisco.tsx";
import { flushPlan, logInPlan, PauseButton } from "../actions/controls.tsx";
import { FloodButtons } from "../actions/flood.tsx";
import { syncPlan } from "../actions/sync.tsx";
import { eventAddress, eventsAddress, FLOOR_ADDRESS } from "../address.ts";

function eventsOf({ code, state, about }: Trouble, pause: Pause | undefined): Filter | undefined {
  if (state) return { state: [state] };
  if (pause?.scope === "group") return { group: pause.name };
  if (pause || code === "outage" || code === "login-refused") return { state: ["evt", "paused"] };
  if (code === "stalled") return { group: about, state: ["xevt", "retry.xevt", "retry.evt"] };
  if (code === "bouncing" || code === "cisco-maybe-doubled") return { text: about };
  if (code === IN_DOUBT) return undefined;
  return code === "no-agent" || code.startsWith("cisco-") ? { state: ["waiting"] } : undefined;
}

/** The remedy as a button, where it is a command. */
function cureOf({ code, state, about }: Trouble, pause: Pause | undefined, mayAct: boolean): ComponentChildren {
  if (code === "flood") return mayAct && about && <FloodButtons task={about} />;
  if (code === "held-too-long")
    return (
      mayAct && (
        <a class="button small" href={FLOOR_ADDRESS}>
          Show the floor
        </a>
      )
    );
  if (pause) return <PauseButton aim={pause} paused />;
  const button = (text: string, plan: typeof flushPlan) => (
    <ActionButton small action={plan}>
      {text}
    </ActionButton>
  );
  if (code === "login-refused") return button("Log in again", logInPlan);
  if (code === "outage" || state === "error") return button("Retry now", flushPlan);
  if (state) {
    const held = state === "hold";
    return button(held ? "Release" : "Requeue", bulkPlan(held ? "release" : "requeue", { filter: { state: [state] } }));
  }
  return ["snapshot-failed", "odd-records", "other-adapter"].includes(code) ? button("Sync", syncPlan) : undefined;
}

function Item({ trouble, pause, status }: { trouble: Trouble; pause: Pause | undefined; status: SpoolStatus }) {
  const { level, code, since, examples = [] } = trouble;
  const maySeeEvents = useMay("GET /api/events");
  const [events, cure] = [eventsOf(trouble, pause), cureOf(trouble, pause, maySeeEvents)];
  const filter = maySeeEvents && events;
  const shown = (text: string) => (cure || events ? withoutCommand(text) : text);
  return (
    <li class={`card trouble ${level}`}>
      <span class={`badge state ${level === "problem" ? "danger" : "warning"}`}>
        {level === "problem" ? "Problem" : "Notice"}
      </span>
      <div class="words">
        <strong>
          <Remedy text={shown(trouble.message)} />
        </strong>
        <p class="muted">
          {since && (
            <time dateTime={since}>
              Since {formatTime(since)} ({formatDuration(Date.parse(status.at) - Date.parse(since))}).{" "}
            </time>
          )}
          <Remedy text={shown(trouble.remedy)} />
        </p>
        {examples.map(
          ({ id, key, cause }) =>
            cause && (
              <p key={id} class="example">
                <a href={eventAddress(id)}>{key}</a> {cause}
              </p>
            ),
        )}
        {code === IN_DOUBT && <TasksInDoubt status={status} />}
      </div>
      <div class="row">
        {filter && (
          <a class="button small" href={eventsAddress(filter)}>
            Show events
          </a>
        )}
        {cure}
      </div>
    </li>
  );
}

export function TroubleList({ status }: { status: SpoolStatus }) {
  const { trouble, pauses } = status;
  const { reachable } = useActions();
  if (trouble.length === 0)
    return reachable ? <p class="banner good">All is well: nothing is stuck, down or paused.</p> : null;
  // The status has a notice for each pause, in the same order.
  const ofPauses = trouble.filter(({ code }) => code === "pause");
  return (
    <ul class="troubles" aria-label="Trouble">
      {trouble.map((each) => {
        const place = trouble.filter(({ code }) => code === each.code).indexOf(each);
        return (
          <Item key={`${each.code} ${place}`} trouble={each} pause={pauses[ofPauses.indexOf(each)]} status={status} />
        );
      })}
    </ul>
  );
}
