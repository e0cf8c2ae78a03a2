import { useMemo } from "preact/hooks";
import { numberText } from "../../../base/counts.ts";
import { formatExactly } from "../../shared/format.ts";
import { Chart, type ChartKind } from "./chart.tsx";
import { Choices, Panel } from "./panel.tsx";
import { pointsOf, SPANS, useSeries } from "./series.ts";

const COUNTS = {
  format: numberText,
  steps: [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((power) => [power, 2 * power, 5 * power]),
};
const seconds = (unit: number, counts: number[]) => counts.map((count) => count * unit * 1000);

const FLOW: ChartKind = {
  curves: [
    { field: "stored", label: "Received", colour: "accent" },
    { field: "finished", label: "Finished", colour: "good" },
    { field: "errors", label: "Errors", colour: "danger" },
  ],
  ...COUNTS,
};
const DEPTH: ChartKind = { curves: [{ field: "total", label: "Events", colour: "accent" }], ...COUNTS };
const AGE: ChartKind = {
  curves: [{ field: "oldestMs", label: "Oldest", colour: "warning" }],
  format: formatExactly,
  steps: [
    ...seconds(1, [1, 2, 5, 10, 20]),
    ...seconds(60, [1, 2, 5, 10, 30]),
    ...seconds(3600, [1, 2, 6, 12]),
    ...seconds(86_400, [1, 2, 5, 10, 30, 100, 1000, 10_000]),
  ],
};

export function Charts({ params }: { params: URLSearchParams }) {
  const labels = { "15m": "15 min", "1h": "1 h", "6h": "6 h" };
  const span = Object.keys(SPANS).find((each) => each === params.get("span")) ?? "15m";
  const series = useSeries();
  const { points = [], minutes } =
    useMemo(() => series && pointsOf(series, SPANS[span] ?? 0), [series?.samples, span]) ?? {};
  return (
    <Panel title="Activity" aside={<Choices name="span" labels={labels} chosen={span} params={params} />}>
      {points.length < 2 ? (
        <p class="note muted">{series ? "The charts begin about 20 seconds after the daemon's start." : "Loading…"}</p>
      ) : (
        <div class="charts">
          <Chart
            title={minutes === 1 ? "Events a minute" : `Events in ${minutes} minutes`}
            kind={FLOW}
            points={points}
          />
          <Chart title="Events in the spool" kind={DEPTH} points={points} />
          <Chart title="Age of the oldest event" kind={AGE} points={points} />
        </div>
      )}
    </Panel>
  );
}
