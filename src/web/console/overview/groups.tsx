import { numberText } from "../../../base/counts.ts";
import type { Filter, SpoolStatus, Tally } from "../../../operations/api-types.ts";
import { ageText, hasColumn } from "../../../operations/words.ts";
import { formatDuration } from "../../shared/format.ts";
import { useMay } from "../../shared/role.ts";
import { PauseButton } from "../actions/controls.tsx";
import { eventsAddress } from "../address.ts";
import { SPOOL_STATES, STATES } from "../states.tsx";
import { Choices, Panel } from "./panel.tsx";

type Column = {
  label: string;
  note?: string;
  meaning?: string;
  tone?: string;
  filter: Filter;
  count(tally: Tally): number;
};

function stateColumns(status: SpoolStatus): Column[] {
  return SPOOL_STATES.filter((state) => hasColumn(status, state)).map((state) => ({
    ...STATES[state],
    note: `.${state}`,
    filter: { state: [state] },
    count: ({ states }) => states[state],
  }));
}

function ageColumns({ ageLimitsMs }: SpoolStatus): Column[] {
  // Each is a whole number of one unit, so a filter takes its text.
  const limits = ageLimitsMs.map(ageText);
  return [...limits, undefined].map((newerThan, band) => {
    const olderThan = limits[band - 1];
    const label = !olderThan ? `< ${newerThan}` : newerThan ? `${olderThan}–${newerThan}` : `> ${olderThan}`;
    return { label, filter: { olderThan, newerThan }, count: ({ ages }) => ages[band] ?? 0 };
  });
}

const TOTAL: Column = { label: "Total", filter: {}, count: ({ total }) => total };

const classOf = (column: Column, all: Tally) =>
  column === TOTAL || column.count(all) > 0 ? "number" : "number unused";

function Cells({ columns, all, tally, group }: { columns: Column[]; all: Tally; tally: Tally; group?: string }) {
  const mayList = useMay("GET /api/events");
  return (
    <>
      {columns.map((column) => {
        const count = column.count(tally);
        const { label, tone = "", filter } = column;
        return (
          <td key={label} class={classOf(column, all)}>
            {/* An empty cell stays a link, so that the focus is not lost when its count falls to 0. */}
            <a
              class={`count ${count > 0 ? tone : "none"}`}
              href={mayList ? eventsAddress({ group, ...filter }) : undefined}
              tabIndex={mayList && count > 0 ? 0 : -1}
              aria-label={`${group ?? "All groups"}, ${label}: ${numberText(count)}`}
            >
              {numberText(count)}
            </a>
          </td>
        );
      })}
      <td class="number">{tally.oldestMs === undefined ? "–" : formatDuration(tally.oldestMs)}</td>
    </>
  );
}

export function Groups({ status, params }: { status: SpoolStatus; params: URLSearchParams }) {
  const by = params.get("by") === "age" ? "age" : "state";
  const columns = [...(by === "age" ? ageColumns(status) : stateColumns(status)), TOTAL];
  const allPaused = status.pauses.some(({ scope }) => scope === "all");
  return (
    <Panel
      title="Groups"
      aside={<Choices name="by" labels={{ state: "By state", age: "By age" }} chosen={by} params={params} />}
    >
      <table class="groups">
        <thead>
          <tr>
            <th>Group</th>
            {columns.map((column) => (
              <th key={column.label} class={classOf(column, status)} title={column.meaning}>
                {column.label}
                {column.note && <code>{column.note}</code>}
              </th>
            ))}
            <th class="number">Oldest</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {status.groups.map((group) => (
            <tr key={group.name}>
              <th scope="row">
                {group.name} {group.paused && <span class="badge state warning">Paused</span>}
              </th>
              <Cells columns={columns} all={status} tally={group} group={group.name} />
              <td class="number">
                <PauseButton aim={{ scope: "group", name: group.name }} paused={group.paused} disabled={allPaused} />
              </td>
            </tr>
          ))}
        </tbody>
        {status.groups.length > 1 && (
          <tfoot>
            <tr>
              <th scope="row">All groups</th>
              <Cells columns={columns} all={status} tally={status} />
              <td />
            </tr>
          </tfoot>
        )}
      </table>
    </Panel>
  );
}
