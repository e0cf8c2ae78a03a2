import type { Context } from "../base/context.ts";
import type { ManagedRouter } from "../routers/managed.ts";
import type { Spool } from "../spool/spool.ts";
import type { Trouble } from "./api-types.ts";

const SHOWN_FOR = 3_600_000;
/** The status shows these for as long as they last. */
const SHOWN_OTHERWISE = ["low-disk", "login-refused"];

/** Trouble that the files do not show. A notice is not told when its cause ends, so it is shown for an hour. */
export function watchTrouble(spool: Spool, router: ManagedRouter, { clock, notices }: Context) {
  const latest = new Map<string, { at: number; trouble: Trouble }>();
  const close = notices.listen((notice) => {
    if (notice.type !== "trouble" || SHOWN_OTHERWISE.includes(notice.code)) return;
    const { code, remedy } = notice;
    const message = `Within the last hour: ${notice.message}`;
    latest.set(code, { at: clock.elapsed(), trouble: { level: "notice", code, message, remedy } });
  });

  async function read(): Promise<Trouble[]> {
    const recent = [...latest.values()].filter(({ at }) => clock.elapsed() - at < SHOWN_FOR);
    const found = [...(router.problems?.() ?? []), ...recent.map(({ trouble }) => trouble)];
    if (!(await spool.reserve.isLow())) return found;
    const message = "The spool's disk is below its reserve of free space, so new tasks are refused.";
    return [{ level: "problem", code: "low-disk", message, remedy: "Free some space there." }, ...found];
  }
  return { read, close };
}
