import { useRef } from "preact/hooks";
import type { Sample, Series } from "../../../operations/api-types.ts";
import { get } from "../../shared/api.ts";
import { usePoll } from "../../shared/hooks.ts";
import { queryOf } from "../address.ts";

export const SPANS: Record<string, number> = { "15m": 900_000, "1h": 3_600_000, "6h": 21_600_000 };
const MOST_POINTS = 120;

/** The three rates are per minute; `at` is in seconds. */
export type Point = Omit<Sample, "at"> & { at: number };

/** Asks only for the samples that it lacks. */
export function useSeries(): Series | undefined {
  const known = useRef<Sample[]>([]);
  async function read(signal: AbortSignal): Promise<Series> {
    const before = known.current;
    const { stepMs, samples } = await get<Series>(`api/series${queryOf({ after: before.at(-1)?.at })}`, signal);
    if (samples.length > 0) known.current = [...before, ...samples].slice(-Math.max(...Object.values(SPANS)) / stepMs);
    return { stepMs, samples: known.current };
  }
  return usePoll(read, { everyMs: 3000 }).data;
}

/** Over a long span, a point is the mean of its samples' rates and the peak of their levels. */
export function pointsOf({ stepMs, samples }: Series, spanMs: number): Point[] {
  const shown = samples.slice(-spanMs / stepMs);
  const size = Math.ceil(shown.length / MOST_POINTS);
  const points: Point[] = [];
  for (let end = shown.length; end > 0; end -= size) {
    const part = shown.slice(Math.max(0, end - size), end);
    const rate = (name: "stored" | "finished" | "errors") =>
      (part.reduce((sum, sample) => sum + sample[name], 0) * 60_000) / (part.length * stepMs);
    const peak = (name: "total" | "oldestMs") => Math.max(...part.map((sample) => sample[name]));
    const at = Math.max(...part.map((sample) => Date.parse(sample.at))) / 1000;
    points.unshift({
      at,
      stored: rate("stored"),
      finished: rate("finished"),
      errors: rate("errors"),
      total: peak("total"),
      oldestMs: peak("oldestMs"),
    });
  }
  return points;
}
