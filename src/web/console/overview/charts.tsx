import { useMemo } from "preact/hooks";
import { formatExactly } from "../../shared/format.ts";
import { Chart, COUNTS, DURATIONS, type ChartKind } from "./chart.tsx";
import { Choices, Panel } from "./panel.tsx";
import { pointsOf, SPANS, useSeries, type Point } from "./series.ts";

const FLOW: ChartKind<Point> = {
  curves: [
    { field: "stored", label: "Received", colour: "accent" },
    { field: "finished", label: "Finished", colour: "good" },
    { field: "errors", label: "Errors", colour: "danger" },
  ],
  ...COUNTS,
};
const DEPTH: ChartKind<Point> = { curves: [{ field: "total", label: "Events", colour: "accent" }], ...COUNTS };
const AGE: ChartKind<Point> = {
  curves: [{ field: "oldestMs", label: "Oldest", colour: "warning" }],
  format: formatExactly,
  steps: DURATIONS,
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
        <p class="note muted">
          {series ? "The charts begin about 20 seconds after the daemon's first start." : "Loading…"}
        </p>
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
