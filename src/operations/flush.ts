import type { FlushResult } from "./api-types.ts";
import type { View } from "./view.ts";

/** Tries now whatever waits for a backoff. A daemon that starts does that anyway, so without one nothing changes. */
export async function flush({ catalog, live }: View, dryRun: boolean): Promise<FlushResult> {
  const down = live?.destinations().filter(({ state }) => state === "down") ?? [];
  let events = 0;
  const testing = dryRun ? [] : down.map(async ({ name }) => live?.test(name));
  await catalog.walk((entry) => {
    if (entry.state !== "error" && entry.state !== "paused") return;
    events++;
    if (!dryRun) live?.look(entry);
  });
  const tests = (await Promise.all(testing)).filter((test) => test !== undefined);
  return { events, destinations: down.map(({ name }) => name), tests, running: live !== undefined };
}
