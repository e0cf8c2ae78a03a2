import { SingleBar } from "cli-progress";

/** Quick work shows no bar. */
const SHOWN_AFTER = 500;
const REDRAW_EVERY = 100;

export type ReportProgress = (done: number, total: number) => void;

/** Shows a bar on standard error while `work` runs, if that is a terminal. Until it has a total, it counts seconds. */
export async function withProgress<T>(label: string, work: (progress: ReportProgress) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(() => {});
  const began = performance.now();
  let [done, total] = [0, 0];
  let bar: SingleBar | undefined;
  function draw(): void {
    const ms = performance.now() - began;
    if (ms < SHOWN_AFTER) return;
    if (!bar) {
      const format = `${label} ${total > 0 ? "[{bar}] {percentage}% " : ""}{seconds}s`;
      // With linewrap off, a Ctrl-C would leave the terminal so.
      bar = new SingleBar({ format, barsize: 30, clearOnComplete: true, linewrap: true });
      bar.start(1, 0, { seconds: 0 });
    }
    bar.update(total > 0 ? done / total : 0, { seconds: Math.round(ms / 1000) });
  }
  const timer = setInterval(draw, REDRAW_EVERY);
  try {
    return await work((nowDone, nowTotal) => {
      if (total === 0 && nowTotal > 0) bar = void bar?.stop();
      [done, total] = [nowDone, nowTotal];
      draw();
    });
  } finally {
    clearInterval(timer);
    bar?.stop();
  }
}

const BATCH = 1000;

/** Hands a long list over in parts, so that there is progress to show. */
export function inBatches<T>(label: string, items: T[], send: (batch: T[]) => Promise<void>): Promise<void> {
  return withProgress(label, async (progress) => {
    for (let at = 0; at < items.length; at += BATCH) {
      progress(at, items.length);
      await send(items.slice(at, at + BATCH));
    }
  });
}
