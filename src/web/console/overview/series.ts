import { useRef } from "preact/hooks";
import type { Sample, Series } from "../../../operations/api-types.ts";
import { get } from "../../shared/api.ts";
import { usePoll } from "../../shared/hooks.ts";
import { queryOf } from "../address.ts";

export const SPANS: Record<string, number> = { "15m": 900_000, "1h": 3_600_000, "6h": 21_600_000 };
const MOST_POINTS = 120;

/** The three counts are of the minutes that end `at`, which is in seconds. */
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

/** A point counts what happened in the whole `minutes` before it, and has the peak of the levels since the last point. */
export function pointsOf({ stepMs, samples }: Series, spanMs: number): { points: Point[]; minutes: number } {
  const first = Math.max(0, samples.length - spanMs / stepMs);
  const size = Math.max(1, Math.ceil((samples.length - first) / MOST_POINTS));
  const minutes = Math.ceil((size * stepMs) / 60_000);
  const points: Point[] = [];
  for (let end = samples.length; end > first; end -= size) {
    const last = (count: number) => samples.slice(Math.max(0, end - count), end);
    const count = (name: "stored" | "finished" | "errors") =>
      last((minutes * 60_000) / stepMs).reduce((sum, sample) => sum + sample[name], 0);
    const peak = (name: "total" | "oldestMs") => Math.max(...last(size).map((sample) => sample[name]));
    points.unshift({
      at: Date.parse(samples[end - 1]?.at ?? "") / 1000,
      stored: count("stored"),
      finished: count("finished"),
      errors: count("errors"),
      total: peak("total"),
      oldestMs: peak("oldestMs"),
    });
  }
  return { points, minutes };
}
