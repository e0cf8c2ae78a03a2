import { setTimeout } from "node:timers/promises";

/** Polls until `check` gives something truthy, and gives that. The limit only ends a test that has already failed. */
export async function until(check, what = String(check), limitMs = 40_000) {
  const end = Date.now() + limitMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > end) throw new Error(`gave up waiting for ${typeof what === "function" ? what() : what}`);
    await setTimeout(15);
  }
}
