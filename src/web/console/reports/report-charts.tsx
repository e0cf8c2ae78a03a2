import { useMemo } from "preact/hooks";
import { FORMATS } from "../../../reports/columns.ts";
import type { ReportRow } from "../../../reports/shapes.ts";
import { Chart, COUNTS, DURATIONS, type ChartKind } from "../overview/chart.tsx";

type DayPoint = Omit<ReportRow, "name"> & { at: number };

const VOLUME: ChartKind<DayPoint> = {
  curves: [
    { field: "received", label: "Received", colour: "accent" },
    { field: "answered", label: "Answered", colour: "good" },
  ],
  ...COUNTS,
  daily: true,
};
const LEVEL: ChartKind<DayPoint> = {
  curves: [{ field: "serviceLevel", label: "In time", colour: "good" }],
  format: FORMATS.share,
  steps: [0.25],
  daily: true,
};
const WAIT: ChartKind<DayPoint> = {
  curves: [
    { field: "waitMedianMs", label: "Median", colour: "accent" },
    { field: "waitP90Ms", label: "90%", colour: "warning" },
  ],
  format: FORMATS.time,
  steps: DURATIONS,
  daily: true,
};

/** From a report by day. */
export function ReportCharts({ days }: { days: ReportRow[] }) {
  const points = useMemo(() => days.map((day) => ({ ...day, at: Date.parse(day.name) / 1000 })), [days]);
  return (
    <div class="charts">
      <Chart title="Tasks a day" kind={VOLUME} points={points} />
      <Chart title="Service level" kind={LEVEL} points={points} />
      <Chart title="Wait" kind={WAIT} points={points} />
    </div>
  );
}
