import "uplot/dist/uPlot.min.css";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { numberText } from "../../../base/counts.ts";
import { useBrowserValue } from "../../shared/hooks.ts";

/** `at` is in seconds. */
type Plotted = { at: number } & Record<string, number | string | undefined>;

export type ChartKind<P> = {
  /** A colour is the name of one in tokens.css. */
  curves: { field: keyof P; label: string; colour: string }[];
  format: (value: number) => string;
  /** The distances that the grid's lines may have, smallest first. */
  steps: number[];
  /** Each point is a date, at midnight in UTC. */
  daily?: boolean;
};

export const COUNTS = {
  format: numberText,
  steps: [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((power) => [power, 2 * power, 5 * power]),
};
const times = (unit: number, counts: number[]) => counts.map((count) => count * unit);
export const DURATIONS = [
  ...times(1000, [1, 2, 5, 10, 20]),
  ...times(60_000, [1, 2, 5, 10, 30]),
  ...times(3_600_000, [1, 2, 6, 12]),
  ...times(86_400_000, [1, 2, 5, 10, 30, 100, 1000, 10_000]),
];

const HEIGHT = 140;
const MOST_GRID_LINES = 4;
const TIME_STEPS = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400];
const DAY_STEPS = times(86_400, [1, 2, 7, 14, 28, 56, 112, 224]);
const DARK = matchMedia("(prefers-color-scheme: dark)");

const clock = (seconds: number, timeStyle: "short" | "medium") =>
  new Date(seconds * 1000).toLocaleTimeString(undefined, { timeStyle });

const date = (seconds: number) =>
  new Date(seconds * 1000).toLocaleDateString(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

/** From 0 to a round value at or above `highest`. */
function gridOf({ steps }: { steps: number[] }, highest: number): number[] {
  const step = steps.find((each) => each * MOST_GRID_LINES >= highest) ?? highest;
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

function optionsOf<P>(kind: ChartKind<P>, box: HTMLElement, point: (index: number | undefined) => void): uPlot.Options {
  const style = getComputedStyle(box);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const axis = { stroke: token("text-muted"), font: `11px ${token("font")}`, ticks: { show: false } };
  return {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { time: !kind.daily },
      y: { range: (_plot, _lowest, highest) => [0, gridOf(kind, highest).at(-1) ?? 1] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: (_plot, _axis, from, to) => (to - from < 180 ? 90 : 60),
        incrs: kind.daily ? DAY_STEPS : TIME_STEPS,
        grid: { show: false },
        values: (_plot, marks, _axis, _space, step) =>
          marks.map((time) => (kind.daily ? date(time) : clock(time, step < 60 ? "medium" : "short"))),
      },
      {
        ...axis,
        size: (_plot, labels) => 14 + 7 * Math.max(2, ...(labels ?? []).map(({ length }) => length)),
        grid: { stroke: token("border"), width: 1 },
        splits: (_plot, _axis, _lowest, highest) => gridOf(kind, highest),
        values: (_plot, values) => values.map(kind.format),
      },
    ],
    series: [
      {},
      ...kind.curves.map(({ colour }) => ({
        stroke: token(colour),
        fill: kind.curves.length === 1 ? token(`${colour}-soft`) : undefined,
        width: 1.75,
        points: kind.daily ? { fill: token(colour), size: 4 } : { show: false },
      })),
    ],
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? undefined)] },
  };
}

/** The legend has the values under the pointer, or else the latest, as text. */
export function Chart<P extends Plotted>({ title, kind, points }: { title: string; kind: ChartKind<P>; points: P[] }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointedAt, setPointedAt] = useState<number>();
  // A canvas keeps the colours that it was drawn in.
  const dark = useBrowserValue(DARK, "change", () => DARK.matches);

  useEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const made = new uPlot(optionsOf(kind, element, setPointedAt), undefined, element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [kind, dark]);

  useEffect(() => {
    plot.current?.setData([
      points.map(({ at }) => at),
      ...kind.curves.map(({ field }) => points.map((point) => (point[field] as number | undefined) ?? null)),
    ]);
  }, [kind, dark, points]);

  const point = points.at(pointedAt ?? -1);
  const when =
    point && (kind.daily ? `on ${date(point.at)}` : pointedAt !== undefined && `at ${clock(point.at, "medium")}`);
  const shown = (value: unknown) => (typeof value === "number" ? kind.format(value) : "–");
  return (
    <figure class="chart">
      <figcaption>
        <h3>
          {title} {when && <span class="muted">{when}</span>}
        </h3>
        <p class="legend">
          {kind.curves.map(({ field, label, colour }) => (
            <span key={label}>
              <i class={colour} />
              {label} <strong>{point && shown(point[field])}</strong>
            </span>
          ))}
        </p>
      </figcaption>
      <div ref={box} class="plot" aria-hidden="true" />
    </figure>
  );
}
