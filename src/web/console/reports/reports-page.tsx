import { capitalised } from "../../../operations/words.ts";
import { cellText, columnsOf, periodText } from "../../../reports/columns.ts";
import type { ReportRow, TeamReport } from "../../../reports/shapes.ts";
import { get } from "../../shared/api.ts";
import { sentence } from "../../shared/format.ts";
import { usePoll, useTitle } from "../../shared/hooks.ts";
import { Banner } from "../../shared/parts.tsx";
import { queryOf, reportsAddress } from "../address.ts";
import { Choices, Panel } from "../overview/panel.tsx";
import { ReportCharts } from "./report-charts.tsx";

const EVERY_MS = 60_000;
const FEWEST_DAYS_CHARTED = 14;
const BY = { group: "Group", queue: "Queue", agent: "Agent", day: "Day" };
/** Where the decimal mark is a comma, a spreadsheet expects semicolons. */
const SEPARATOR = (1.5).toLocaleString().includes(",") ? ";" : "";

const daysBefore = (day: string, days: number) =>
  new Date(Date.parse(day) - days * 86_400_000).toISOString().slice(0, 10);

async function readReports(query: Record<string, string>, signal: AbortSignal) {
  const read = (values: Record<string, string>) => get<TeamReport>(`api/report${queryOf(values)}`, signal);
  const report = await read(query);
  const [from = ""] = [report.from, daysBefore(report.to, FEWEST_DAYS_CHARTED - 1)].sort();
  return { report, daily: await read({ by: "day", from, to: report.to }) };
}

function Period({ params, report }: { params: URLSearchParams; report: TeamReport | undefined }) {
  const by = params.get("by") ?? "";
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    location.hash = reportsAddress({ by, ...(Object.fromEntries(new FormData(event.currentTarget)) as object) });
  }
  return (
    <form key={`${report?.from} ${report?.to}`} class="card row period" aria-label="Period" onSubmit={submit}>
      {(["from", "to"] as const).map((name) => (
        <label key={name} class="field">
          {capitalised(name)}
          <input name={name} type="date" required defaultValue={report?.[name] ?? params.get(name) ?? ""} />
        </label>
      ))}
      <button class="button primary">Show</button>
      <a class="button" href={reportsAddress({ by })}>
        Today
      </a>
      <a class="button" href={reportsAddress({ by, to: "yesterday" })}>
        Yesterday
      </a>
    </form>
  );
}

function ReportTable({ report }: { report: TeamReport }) {
  const columns = columnsOf(report);
  const line = (row: ReportRow) => (
    <tr key={row.name}>
      <th scope="row">
        <bdi>{row.name}</bdi>
      </th>
      {columns.map((column) => (
        <td key={column.field} class="number">
          {cellText(row, column)}
        </td>
      ))}
    </tr>
  );
  if (report.rows.length === 0) return <p class="note muted">Nothing happened in this period.</p>;
  return (
    <table class="figures" aria-label="Report">
      <thead>
        <tr>
          <th>{BY[report.by]}</th>
          {columns.map(({ field, label }) => (
            <th key={field} class="number">
              {label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{report.rows.map(line)}</tbody>
      <tfoot>{line(report.total)}</tfoot>
    </table>
  );
}

export function ReportsPage({ params }: { params: URLSearchParams }) {
  const query = Object.fromEntries(["by", "from", "to"].map((name) => [name, params.get(name) ?? ""]));
  const { data, error } = usePoll((signal) => readReports(query, signal), { everyMs: EVERY_MS }, [String(params)]);
  const { report, daily } = (error === undefined && data) || {};
  useTitle("Reports");
  return (
    <>
      <div class="heading">
        <h1>Reports</h1>
        {report && (
          <a class="button" href={`api/report.csv${queryOf({ ...query, separator: SEPARATOR })}`} download>
            Download CSV
          </a>
        )}
      </div>
      <Period params={params} report={report} />
      {error !== undefined && <Banner tone="danger">{sentence(error)}</Banner>}
      {!data && error === undefined && <p class="muted">Loading…</p>}
      {report && daily && (
        <>
          <Panel
            title={periodText(report)}
            aside={<Choices name="by" labels={BY} chosen={report.by} params={params} address={reportsAddress} />}
          >
            <ReportTable report={report} />
          </Panel>
          <Panel title="Day by day" aside={<span class="muted">{`${daily.from} to ${daily.to}`}</span>}>
            <ReportCharts days={daily.rows} />
          </Panel>
        </>
      )}
    </>
  );
}
