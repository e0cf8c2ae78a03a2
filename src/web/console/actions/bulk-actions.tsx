// requeue, hold, release and cancel.
import { counted, numberText } from "../../../base/counts.ts";
import type {
  BulkAction,
  EventEffect,
  EventSummary,
  Filter,
  BulkRequest,
  BulkResult,
} from "../../../operations/api-types.ts";
import { BULK_ACTIONS, usuallyTakes } from "../../../operations/selection.ts";
import { PAST_TENSE } from "../../../operations/words.ts";
import { api } from "../../shared/api.ts";
import { describeFilter } from "../events/filter.ts";
import { StateBadge } from "../states.tsx";
import { ActionButton } from "./actions.tsx";
import type { Plan, Report } from "./dialog.tsx";

/** Of those that would change, and as many of the others. */
const MOST_LISTED = 25;

const WORDS: Record<BulkAction, { verb: string; means: string; usual: string }> = {
  requeue: {
    verb: "Requeue",
    means: "Each goes on at once from its first unfinished step, with its strikes cleared.",
    usual: "Only events in Error, Paused, Crash or Failed are taken.",
  },
  hold: {
    verb: "Hold",
    means: "Each stays where it is, and goes to no agent, until it is released.",
    usual: "",
  },
  release: {
    verb: "Release",
    means: "Each goes on from where it was held.",
    usual: "Only events on hold are taken.",
  },
  cancel: {
    verb: "Cancel",
    means: "Each is withdrawn from the router and set to 03 (canceled) in Siebel. This cannot be undone.",
    usual: "",
  },
};

const send = (action: BulkAction, request: BulkRequest) => api<BulkResult>("POST", `api/${action}`, request);
const leftAlone = ({ counts }: BulkResult) => counts.unchanged + counts.refused + counts.missing;

function reportOf(action: BulkAction, result: BulkResult): Report {
  const { counts, events } = result;
  const done = PAST_TENSE[action];
  const [only] = events;
  if (only && events.length === 1) {
    const text = `${only.key} was ${counts.changed ? "" : "not "}${done}${only.note ? `: ${only.note}` : ""}.`;
    return { text, warning: counts.changed === 0 };
  }
  const rest = leftAlone(result) > 0 ? `; ${numberText(leftAlone(result))} left alone` : "";
  return { text: `${counted(counts.changed, "event")} ${done}${rest}.`, warning: counts.refused > 0 };
}

function Effects({ action, events, total }: { action: BulkAction; events: EventEffect[]; total: number }) {
  const some = (changed: boolean) =>
    events.filter(({ effect }) => (effect === "changed") === changed).slice(0, MOST_LISTED);
  const listed = [...some(true), ...some(false)];
  return (
    <div class="effects" tabIndex={0} role="group" aria-label="What would happen to each">
      <table>
        <tbody>
          {listed.map(({ id, key, from, effect, note }) => (
            <tr key={id ?? key}>
              <th scope="row">{key}</th>
              <td>{from && <StateBadge state={from} />}</td>
              <td class={effect === "changed" ? "" : "muted"}>
                {effect === "changed" ? `Would be ${PAST_TENSE[action]}` : "Left alone"}
                {note && `: ${note}`}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {total > listed.length && <p class="muted">and {numberText(total - listed.length)} more</p>}
    </div>
  );
}

type Target = { events: EventSummary[]; filter?: undefined } | { events?: undefined; filter: Filter };

const requestFor = ({ events, filter }: Target): BulkRequest => ({ ids: events?.map(({ id }) => id), filter });

export function bulkPlan(action: BulkAction, target: Target): Plan {
  const { verb, means, usual } = WORDS[action];
  const { events, filter } = target;
  const noun = action === "cancel" ? "task" : "event";
  const whom = events?.length === 1 ? events[0]?.key : `the selected ${noun}s`;
  return {
    title: `${verb} ${filter ? `all matching ${noun}s` : whom}?`,
    destructive: action === "cancel",
    async preview() {
      const dry = await send(action, { ...requestFor(target), dryRun: true });
      const { changed } = dry.counts;
      const left = leftAlone(dry);
      const run = async () => reportOf(action, await send(action, { ...requestFor(target), upTo: dry.upTo }));
      const body = (
        <>
          <p>
            <strong>
              {changed > 0 ? counted(changed, noun) : "Nothing"} would be {PAST_TENSE[action]}
              {left > 0 && `, and ${numberText(left)} left alone`}.
            </strong>{" "}
            {changed > 0 && means}
          </p>
          {filter && (
            <p class="muted">
              Filter: {describeFilter(filter)}. {!filter.state && usual}
            </p>
          )}
          {changed + left > 0 && <Effects action={action} events={dry.events} total={changed + left} />}
        </>
      );
      return { body, confirm: changed > 0 ? { label: `${verb} ${counted(changed, noun)}`, run } : undefined };
    },
  };
}

/** Only what is harmless and for one event goes without a dry run. */
export function BulkButtons({ target, small }: { target: Target; small?: boolean }) {
  const { events, filter } = target;
  const candidates = events ?? filter.state?.map((state) => ({ state, kind: filter.kind ?? "task" }));
  return (
    <>
      {BULK_ACTIONS.map((action) => {
        const atOnce = async () => reportOf(action, await send(action, requestFor(target)));
        return (
          <ActionButton
            key={action}
            small={small}
            destructive={action === "cancel"}
            disabled={candidates?.some((each) => usuallyTakes(action, each)) === false}
            action={events?.length === 1 && action !== "cancel" ? atOnce : bulkPlan(action, target)}
          >
            {WORDS[action].verb}
          </ActionButton>
        );
      })}
    </>
  );
}
