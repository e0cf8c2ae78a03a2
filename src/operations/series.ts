import type { Context } from "../base/context.ts";
import { receivedAt } from "../spool/names.ts";
import type { Sample, Series } from "./api-types.ts";
import type { View } from "./view.ts";

const STEP = 10_000;
/** Six hours. */
const KEPT = 2160;

/** Samples throughput, depth and the oldest age, in memory alone. */
export function recordSeries({ catalog }: View, { clock, notices }: Context) {
  const samples: Sample[] = [];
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
  }
  let cancel = clock.after(STEP, sample);

  return {
    /** `after` is the `at` of the last sample that the caller has. */
    read: (after = ""): Series => ({ stepMs: STEP, samples: samples.filter(({ at }) => at > after) }),
    close() {
      cancel();
      stopListening();
    },
  };
}
