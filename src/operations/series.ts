import { z } from "zod";
import type { Context, Store } from "../base/context.ts";
import { receivedAt } from "../spool/names.ts";
import type { Sample, Series } from "./api-types.ts";
import type { View } from "./view.ts";

const STEP = 10_000;
/** Six hours. */
const KEPT = 2160;

const STORE_NAME = "series";
const SAVE_EVERY_STEPS = 6;

const number = z.number();
const stored = z.array(z.tuple([number, number, number, number, number, number])).catch([]);

/** The last run's, and steps in which nothing happened for the time since. */
function restored(saved: unknown, now: number): Sample[] {
  const rows = stored.parse(saved).filter(([at]) => at <= now && at > now - KEPT * STEP);
  for (let last = rows.at(-1); last && last[0] + STEP <= now; last = rows.at(-1))
    rows.push([last[0] + STEP, 0, 0, 0, last[4], last[4] && last[5] + STEP]);
  return rows.map(([at, stored, finished, errors, total, oldestMs]) => ({
    at: new Date(at).toISOString(),
    stored,
    finished,
    errors,
    total,
    oldestMs,
  }));
}

/** Samples throughput, depth and the oldest age. A crash loses the last minute. */
export async function recordSeries({ catalog }: View, store: Store, { clock, notices }: Context) {
  const samples = restored(await store.read(STORE_NAME).catch(() => {}), clock.now());
  let steps = 0;
  const packed = ({ at, stored, finished, errors, total, oldestMs }: Sample) => [
    Date.parse(at),
    stored,
    finished,
    errors,
    total,
    oldestMs,
  ];
  // The charts are not worth a word of a failing disk's.
  const save = async () => steps > 0 && store.write(STORE_NAME, samples.map(packed)).catch(() => {});
  const counts = { stored: 0, finished: 0, errors: 0 };
  const stopListening = notices.listen(({ type }) => {
    if (type === "stored" || type === "finished") counts[type]++;
    else if (type === "error") counts.errors++;
  });

  function sample(): void {
    cancel = clock.after(STEP, sample);
    const step = { at: new Date(clock.now()).toISOString(), ...counts };
    counts.stored = counts.finished = counts.errors = 0;
    const oldest = catalog.oldest();
    const oldestMs = oldest ? Math.max(0, clock.now() - receivedAt(oldest.id)) : 0;
    if (samples.push({ ...step, total: catalog.size, oldestMs }) > KEPT) samples.shift();
    if (++steps % SAVE_EVERY_STEPS === 0) void save();
  }
  let cancel = clock.after(STEP, sample);

  return {
    /** `after` is the `at` of the last sample that the caller has. */
    read: (after = ""): Series => ({ stepMs: STEP, samples: samples.filter(({ at }) => at > after) }),
    async close() {
      cancel();
      stopListening();
      await save();
    },
  };
}
