// Open hours. A moment is open if a clock on the wall then shows a time within them, whatever daylight saving does.
import { LRUCache } from "lru-cache";
import { IANAZone } from "luxon";

export const MINUTE = 60_000;
export const DAY = 86_400_000;
/** No search goes further, since holidays can close any number of days. */
const FURTHEST_DAYS = 3660;
const DAYS_KEPT = 2000;

/** From a time up to, and not including, another. */
export type Span = [from: number, to: number];

export type CalendarSettings = {
  timeZone: string;
  /** For each day from Sunday, in minutes from its midnight. One may end on the next day. */
  hours: Span[][];
  /** In wall time: as if the zone were UTC. */
  closed: Span[];
};

export type Calendar = {
  isOpen(time: number): boolean;
  /** The open time between two moments; 0 if the second is the earlier. */
  between(from: number, to: number): number;
  /** The first moment by which that much open time has passed. */
  add(from: number, ms: number): number;
};

export const ALWAYS_OPEN: Calendar = {
  isOpen: () => true,
  between: (from, to) => Math.max(0, to - from),
  add: (from, ms) => from + ms,
};

const within = (spans: Span[], [from, to]: Span): Span[] =>
  spans.map(([a, b]): Span => [Math.max(a, from), Math.min(b, to)]).filter(([a, b]) => a < b);

const shifted = (spans: Span[], by: number): Span[] => spans.map(([from, to]) => [from + by, to + by]);

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [from, to] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

/** The open parts of up to a day of wall time. */
function openOnTheWall({ hours, closed }: CalendarSettings, span: Span): Span[] {
  const first = Math.floor(span[0] / DAY);
  const ranges = [first - 1, first, first + 1].flatMap((day) =>
    (hours[new Date(day * DAY).getUTCDay()] ?? []).map(([from, to]): Span => [
      day * DAY + from * MINUTE,
      day * DAY + to * MINUTE,
    ]),
  );
  const without = (open: Span[], [from, to]: Span) => [
    ...within(open, [-Infinity, from]),
    ...within(open, [to, Infinity]),
  ];
  return merged(within(closed, span).reduce(without, within(ranges, span)));
}

/** A day of UTC, in its one or two parts that each have one offset. */
function partsOf(day: number, zone: IANAZone): { span: Span; offset: number }[] {
  const [start, end] = [day * DAY, (day + 1) * DAY];
  const offsetAt = (time: number) => Math.round(zone.offset(time) * MINUTE);
  const [before, after] = [offsetAt(start), offsetAt(end)];
  if (before === after) return [{ span: [start, end], offset: before }];
  let [low, high] = [start / 1000, end / 1000];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (offsetAt(middle * 1000) === before) low = middle;
    else high = middle;
  }
  return [
    { span: [start, high * 1000], offset: before },
    { span: [high * 1000, end], offset: after },
  ];
}

export function createCalendar(settings: CalendarSettings): Calendar {
  const zone = IANAZone.create(settings.timeZone);
  const memoMethod = (day: number) =>
    partsOf(day, zone).flatMap(({ span: [from, to], offset }) =>
      shifted(openOnTheWall(settings, [from + offset, to + offset]), -offset),
    );
  const days = new LRUCache<number, Span[]>({ max: DAYS_KEPT, memoMethod });
  const dayOf = (time: number) => Math.floor(time / DAY);

  return {
    isOpen: (time) => days.memo(dayOf(time)).some(([from, to]) => from <= time && time < to),
    between(from, to) {
      let open = 0;
      for (let day = Math.max(dayOf(from), dayOf(to) - FURTHEST_DAYS); day <= dayOf(to); day++)
        for (const [a, b] of days.memo(day)) open += Math.max(0, Math.min(b, to) - Math.max(a, from));
      return open;
    },
    add(from, ms) {
      let left = ms;
      for (let day = dayOf(from); left > 0 && day < dayOf(from) + FURTHEST_DAYS; day++) {
        for (const [a, b] of days.memo(day)) {
          const start = Math.max(a, from);
          if (b - start >= left) return start + left;
          left -= Math.max(0, b - start);
        }
      }
      return left > 0 ? from + FURTHEST_DAYS * DAY : from;
    },
  };
}
