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
import { BULK_ACTIONS, MOST_NAMED, usuallyTakes } from "../../../operations/selection.ts";
import { capitalised, outcomeWords } from "../../../operations/words.ts";
import { api } from "../../shared/api.ts";
import { describeFilter } from "../events/filter.ts";
import { StateBadge } from "../states.tsx";
import { ActionButton } from "./actions.tsx";
import type { Plan, Report } from "./dialog.tsx";
import { Effects, type Effect } from "./effects.tsx";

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

const send = (action: BulkAction, request: BulkRequest & { reason?: string }) =>
  api<BulkResult>("POST", `api/${action}`, request);
const leftAlone = ({ counts }: BulkResult) => counts.unchanged + counts.refused + counts.missing;

function effectOf(action: BulkAction, { key, from, effect, note }: EventEffect): Effect {
  const fate = effect === "changed" ? capitalised(outcomeWords(action, true)) : "Left alone";
  const says = note ? `${fate}: ${note}` : fate;
  return { name: key, about: from && <StateBadge state={from} />, says, muted: effect !== "changed" };
}

function reportOf(action: BulkAction, result: BulkResult): Report {
  const { counts, events } = result;
  const done = outcomeWords(action, false);
  const [only] = events;
  if (only && events.length === 1) {
    const fate = only.effect !== "changed" ? "was left alone" : `${action === "cancel" ? "is" : "was"} ${done}`;
    return { text: `${only.key} ${fate}${only.note ? `: ${only.note}` : ""}.`, warning: counts.changed === 0 };
  }
  const overtaken = events.filter((each) => each.overtaken);
  const rest = leftAlone(result) > 0 ? `; ${numberText(leftAlone(result))} left alone` : "";
  const since = overtaken.length > 0 ? ` ${numberText(overtaken.length)} had changed since the dry run:` : "";
  const listed = overtaken.slice(0, MOST_NAMED).map((each) => effectOf(action, each));
  return {
    text: `${counted(counts.changed, "event")} ${done}${rest}.${since}`,
    details: <Effects label="Left alone" effects={listed} total={overtaken.length} />,
    warning: counts.refused + overtaken.length > 0,
  };
}

type Selected = { events: EventSummary[]; filter?: undefined } | { events?: undefined; filter: Filter };

const requestFor = ({ events, filter }: Selected): BulkRequest => ({ ids: events?.map(({ id }) => id), filter });

export function bulkPlan(action: BulkAction, target: Selected): Plan {
  const { verb, means, usual } = WORDS[action];
  const { events, filter } = target;
  const noun = action === "cancel" ? "task" : "event";
  const whom = events?.length === 1 ? events[0]?.key : `the selected ${noun}s`;
  return {
    title: `${verb} ${filter ? `all matching ${noun}s` : whom}?`,
    route: `POST /api/${action}`,
    destructive: action === "cancel",
    async preview() {
      const dry = await send(action, { ...requestFor(target), dryRun: true });
      const { changed } = dry.counts;
      const left = leftAlone(dry);
      const run = async (reason: string) =>
        reportOf(action, await send(action, { ...requestFor(target), upTo: dry.upTo, reason }));
      // Those left alone are usually few, and would be lost at the end.
      const effects = dry.events
        .map((each) => effectOf(action, each))
        .sort((a, b) => Number(b.muted) - Number(a.muted));
      const body = (
        <>
          <p>
            <strong>
              {changed > 0 ? counted(changed, noun) : "Nothing"} {outcomeWords(action, true)}
              {left > 0 && `, and ${numberText(left)} left alone`}.
            </strong>{" "}
            {changed > 0 && means}
          </p>
          {filter && (
            <p class="muted">
              Filter: {describeFilter(filter)}. {!filter.state && usual}
            </p>
          )}
          <Effects label="What would happen to each" effects={effects} total={changed + left} />
        </>
      );
      return { body, confirm: changed > 0 ? { label: `${verb} ${counted(changed, noun)}`, run } : undefined };
    },
  };
}

/** Only what is harmless and for one event goes without a dry run. */
export function BulkButtons({ target, small }: { target: Selected; small?: boolean }) {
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
