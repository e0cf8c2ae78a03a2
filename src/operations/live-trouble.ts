import type { Context } from "../base/context.ts";
import { counted } from "../base/counts.ts";
import type { Engine } from "../engine.ts";
import { BuiltinRouter } from "../routers/builtin/router.ts";
import { CiscoRouter } from "../routers/cisco/router.ts";
import type { Router } from "../routers/router.ts";
import type { Trouble } from "./api-types.ts";

const SHOWN_FOR = 3_600_000;
/** The status shows these for as long as they last. */
const SHOWN_OTHERWISE = ["low-disk", "login-refused"];

function ofRouter(router: Router): Trouble[] {
  if (router instanceof BuiltinRouter) {
    const unserved = router.queues().filter(({ waiting, readyAgents }) => waiting > 0 && readyAgents === 0);
    return unserved.map(({ name, waiting }) => ({
      level: "notice",
      code: "no-agent",
      message: `No agent is ready for the queue ${name}, which has ${counted(waiting, "task")}.`,
      remedy: "Have an agent with its skills go ready, or add one to router.agents.",
    }));
  }
  const inDoubt = router instanceof CiscoRouter ? router.tasks().filter(({ doubt }) => doubt).length : 0;
  if (inDoubt === 0) return [];
  const message = `Cisco does not say what became of ${counted(inDoubt, "task")}.`;
  const remedy = "Find them in GET /api/cisco/tasks, and settle each as handled or dropped (docs/cisco.md).";
  return [{ level: "problem", code: "cisco-doubt", message, remedy }];
}

/** Trouble that the files do not show. A notice is not told when its cause ends, so it is shown for an hour. */
export function watchTrouble({ parts, workflow }: Engine, { clock, notices }: Context) {
  const latest = new Map<string, { at: number; trouble: Trouble }>();
  const close = notices.listen((notice) => {
    if (notice.type !== "trouble" || SHOWN_OTHERWISE.includes(notice.code)) return;
    const { code, remedy } = notice;
    const message = `Within the last hour: ${notice.message}`;
    latest.set(code, { at: clock.elapsed(), trouble: { level: "notice", code, message, remedy } });
  });

  async function read(): Promise<Trouble[]> {
    const recent = [...latest.values()].filter(({ at }) => clock.elapsed() - at < SHOWN_FOR);
    const found = [...ofRouter(workflow.router), ...recent.map(({ trouble }) => trouble)];
    if (!(await parts.spool.reserve.isLow())) return found;
    const message = "The spool's disk is below its reserve of free space, so new tasks are refused.";
    return [{ level: "problem", code: "low-disk", message, remedy: "Free some space there." }, ...found];
  }
  return { read, close };
}
