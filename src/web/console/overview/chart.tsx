import "uplot/dist/uPlot.min.css";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { useBrowserValue } from "../../shared/hooks.ts";
import type { Point } from "./series.ts";

export type ChartKind = {
  /** A colour is the name of one in tokens.css. */
  curves: { field: keyof Point; label: string; colour: string }[];
  format: (value: number) => string;
  /** The distances that the grid's lines may have, smallest first. */
  steps: number[];
};

const HEIGHT = 140;
const MOST_GRID_LINES = 4;
const TIME_STEPS = [10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400];
const DARK = matchMedia("(prefers-color-scheme: dark)");

const clock = (seconds: number, timeStyle: "short" | "medium") =>
  new Date(seconds * 1000).toLocaleTimeString(undefined, { timeStyle });

/** From 0 to a round value at or above `highest`. */
function gridOf({ steps }: ChartKind, highest: number): number[] {
  const step = steps.find((each) => each * MOST_GRID_LINES >= highest) ?? highest;
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => index * step);
}

function optionsOf(kind: ChartKind, box: HTMLElement, point: (index: number | undefined) => void): uPlot.Options {
  const style = getComputedStyle(box);
  const token = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const axis = { stroke: token("text-muted"), font: `11px ${token("font")}`, ticks: { show: false } };
  return {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _lowest, highest) => [0, gridOf(kind, highest).at(-1) ?? 1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: (_plot, _axis, from, to) => (to - from < 180 ? 90 : 60),
        incrs: TIME_STEPS,
        grid: { show: false },
        values: (_plot, times, _axis, _space, step) => times.map((time) => clock(time, step < 60 ? "medium" : "short")),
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
        points: { show: false },
      })),
    ],
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? undefined)] },
  };
}

/** The legend has the values under the pointer, or else the latest, as text. */
export function Chart({ title, kind, points }: { title: string; kind: ChartKind; points: Point[] }) {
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
      ...kind.curves.map(({ field }) => points.map((point) => point[field])),
    ]);
  }, [kind, dark, points]);

  const point = points.at(pointedAt ?? -1);
  return (
    <figure class="chart">
      <figcaption>
        <h3>
          {title} {point && pointedAt !== undefined && <span class="muted">at {clock(point.at, "medium")}</span>}
        </h3>
        <p class="legend">
          {kind.curves.map(({ field, label, colour }) => (
            <span key={field}>
              <i class={colour} />
              {label} <strong>{point && kind.format(point[field])}</strong>
            </span>
          ))}
        </p>
      </figcaption>
      <div ref={box} class="plot" aria-hidden="true" />
    </figure>
  );
}
